/* channel: the two pipes to a fork server, which carry 32-bit words. */
#pragma once

#include <stdatomic.h>

#include "common/err.h"
#include "proto/bytes.h"

/* No wait is longer than this, so that a request to stop is soon noticed. */
enum { MAX_WAIT_US = 100 * 1000 };

struct channel {
    int control[2]; /* we keep the reading end too, so that a dead server cannot raise SIGPIPE */
    int status[2];
    const atomic_bool *cancel; /* may be NULL */
    uint8_t buffer[256];       /* a child's pid and its status often come in one read */
    size_t buffered, taken;
};

enum wait_result { WAIT_DONE, WAIT_TIMED_OUT, WAIT_CLOSED, WAIT_CANCELLED };

bool channel_open(struct channel *channel, const atomic_bool *cancel, struct err *err);
/* Call once the server has its ends. */
void channel_hand_over(struct channel *channel);
void channel_close(struct channel *channel);
bool channel_is_cancelled(const struct channel *channel);
/* Whether the server has gone, without waiting. */
bool channel_is_closed(const struct channel *channel);
bool channel_send(struct channel *channel, uint32_t word);
/* Waits at most `wait_us` for each piece of `size` bytes. */
enum wait_result channel_receive(struct channel *channel, void *data, size_t size, uint64_t wait_us);
