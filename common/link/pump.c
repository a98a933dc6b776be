#include "common/link/pump.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "proto/wire/message.h"

enum { MAX_SOCKETS = 4, KEEPALIVE_IDLE_S = 60 };

struct watch {
    uv_poll_t poll;
    void *socket;
};

struct pump {
    struct pump_owner owner;
    uv_prepare_t before_wait;
    uv_timer_t timer;
    unsigned open_handles;
    bool closing;
    struct watch *watches[MAX_SOCKETS];
};

/* Waking the loop is all that these two are for. */
static void on_signal(uv_poll_t *poll, int status, int events)
{
    (void)poll, (void)status, (void)events;
}

static void on_timer(uv_timer_t *timer)
{
    (void)timer;
}

/* Asking also clears the descriptor's signal, so every socket is asked. */
static bool has_input(const struct pump *pump)
{
    bool any = false;
    for (size_t i = 0; i < MAX_SOCKETS; i++) {
        int events = 0;
        size_t size = sizeof events;
        if (pump->watches[i])
            zmq_getsockopt(pump->watches[i]->socket, ZMQ_EVENTS, &events, &size);
        any |= events & ZMQ_POLLIN;
    }
    return any;
}

static void before_wait(uv_prepare_t *prepare)
{
    struct pump *pump = prepare->data;
    uint64_t due_ms = pump->owner.turn(pump->owner.context);
    if (pump->closing)
        return;
    uv_update_time(prepare->loop);
    uint64_t now_ms = clock_monotonic_ms();
    uv_timer_start(&pump->timer, on_timer, has_input(pump) || due_ms <= now_ms ? 0 : due_ms - now_ms, 0);
}

struct pump *pump_create(uv_loop_t *loop, struct pump_owner owner)
{
    struct pump *pump = must_alloc(1, sizeof *pump);
    pump->owner = owner;
    uv_prepare_init(loop, &pump->before_wait);
    uv_timer_init(loop, &pump->timer);
    pump->before_wait.data = pump->timer.data = pump;
    pump->open_handles = 2;
    uv_prepare_start(&pump->before_wait, before_wait);
    /* Created during another handle's turn, it would otherwise get its first only after a wait. */
    uv_timer_start(&pump->timer, on_timer, 0, 0);
    return pump;
}

void *pump_open_socket(struct pump *pump, void *zmq_context, int type)
{
    void *socket = zmq_socket(zmq_context, type);
    if (!socket)
        return NULL;
    socket_set_number(socket, ZMQ_LINGER, 0);
    int fd = -1;
    size_t size = sizeof fd;
    zmq_getsockopt(socket, ZMQ_FD, &fd, &size);
    struct watch *watch = must_alloc(1, sizeof *watch);
    int status = uv_poll_init(pump->timer.loop, &watch->poll, fd);
    if (status != 0) {
        zmq_close(socket);
        free(watch);
        errno = -status;
        return NULL;
    }
    watch->socket = socket;
    uv_poll_start(&watch->poll, UV_READABLE, on_signal);
    size_t slot = 0;
    while (slot < MAX_SOCKETS && pump->watches[slot])
        slot++;
    assert(slot < MAX_SOCKETS);
    pump->watches[slot] = watch;
    return socket;
}

void *pump_open_monitor(struct pump *pump, void *zmq_context, void *socket, int events)
{
    /* An address is given up only some time after its socket closes, so each monitor has its own. */
    static _Atomic unsigned monitors;
    char address[32];
    snprintf(address, sizeof address, "inproc://monitor-%u", monitors++);
    if (zmq_socket_monitor(socket, address, events) != 0)
        return NULL;
    void *monitor = pump_open_socket(pump, zmq_context, ZMQ_PAIR);
    if (!monitor) {
        zmq_socket_monitor(socket, NULL, 0);
        return NULL;
    }
    /* ZeroMQ's own thread would block on a full monitor. */
    socket_set_number(monitor, ZMQ_RCVHWM, 0);
    zmq_connect(monitor, address);
    return monitor;
}

static void free_watch(uv_handle_t *poll)
{
    free(poll);
}

void pump_close_socket(struct pump *pump, void *socket)
{
    for (size_t i = 0; i < MAX_SOCKETS; i++) {
        if (pump->watches[i] && pump->watches[i]->socket == socket) {
            uv_close((uv_handle_t *)&pump->watches[i]->poll, free_watch);
            pump->watches[i] = NULL;
            zmq_socket_monitor(socket, NULL, 0);
            zmq_close(socket);
        }
    }
}

static void on_closed(uv_handle_t *handle)
{
    struct pump *pump = handle->data;
    if (--pump->open_handles > 0)
        return;
    pump->owner.closed(pump->owner.context);
    free(pump);
}

void pump_close(struct pump *pump)
{
    pump->closing = true;
    uv_close((uv_handle_t *)&pump->before_wait, on_closed);
    uv_close((uv_handle_t *)&pump->timer, on_closed);
}

void socket_set_number(void *socket, int option, int value)
{
    zmq_setsockopt(socket, option, &value, sizeof value);
}

void socket_set_link_options(void *socket)
{
    /* A frame past this limit drops its connection unseen. One somewhat too large is seen, and counted. */
    int64_t max_frame_bytes = 4 * MAX_MESSAGE_BYTES;
    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &max_frame_bytes, sizeof max_frame_bytes);
    socket_set_number(socket, ZMQ_TCP_KEEPALIVE, 1);
    socket_set_number(socket, ZMQ_TCP_KEEPALIVE_IDLE, KEEPALIVE_IDLE_S);
}

bool monitor_next_event(void *monitor, unsigned *event)
{
    uint16_t code;
    if (zmq_recv(monitor, &code, sizeof code, ZMQ_DONTWAIT) < 0)
        return false;
    char address;
    zmq_recv(monitor, &address, sizeof address, 0);
    *event = code;
    return true;
}
