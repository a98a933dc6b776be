/* pump: ZeroMQ sockets on a libuv loop. A socket's descriptor signals changes rather than levels, and a send
 * can swallow the signal, so the owner gets a turn before every wait, and there is no wait while a socket has
 * input. */
#pragma once

#include <uv.h>
#include <zmq.h>

#include "proto/bytes.h"

struct pump_owner {
    void *context;
    /* Reads what it likes. Returns when it wants its next turn at the latest, by clock_monotonic_ms(). */
    uint64_t (*turn)(void *context);
    void (*closed)(void *context);
};

struct pump;

struct pump *pump_create(uv_loop_t *loop, struct pump_owner owner);
/* A socket with no linger, watched until pump_close_socket(). NULL, with errno set, on failure. */
void *pump_open_socket(struct pump *pump, void *zmq_context, int type);
/* A watched socket that reports these events of `socket`. Close `socket` first. */
void *pump_open_monitor(struct pump *pump, void *zmq_context, void *socket, int events);
void pump_close_socket(struct pump *pump, void *socket); /* accepts NULL */
/* No more turns. When the loop has run on, `closed` comes, by whose end the owner has closed every socket. */
void pump_close(struct pump *pump);

void socket_set_number(void *socket, int option, int value);
/* The limits and keep-alives that both ends of a link share. */
void socket_set_link_options(void *socket);
/* False when there is no event. */
bool monitor_next_event(void *monitor, unsigned *event);

static inline struct bytes frame_bytes(zmq_msg_t *frame)
{
    return (struct bytes){zmq_msg_data(frame), zmq_msg_size(frame)};
}
