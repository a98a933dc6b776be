/* handshake: a fork server's greeting, in the old protocol (AFL++ 4.04c) or the new one (4.21c and later). */
#pragma once

#include "analyzer/target/channel.h"

struct handshake {
    bool new_protocol;
    bool shared_input;   /* it takes its input from shared memory */
    bool futex;          /* a persistent child is driven through a shared word, not the pipes */
    size_t map_size;     /* all that it writes to; 0 if it did not say */
    size_t trailer_size; /* the end of the map that holds other data than edges */
};

enum greeting {
    GREETING_DONE,
    GREETING_NONE,    /* the pipe closed first */
    GREETING_SILENCE, /* nothing came in time */
    GREETING_WANTS_LARGER_MAP,
    GREETING_FAILED, /* only this one sets *err */
};

enum greeting handshake_perform(struct channel *channel, uint64_t wait_us, struct handshake *handshake,
                                struct err *err);
/* Whether `word` is a runtime's report of an error, which can also come in place of a pid. If so, sets *err.
 */
bool handshake_is_error(uint32_t word, struct err *err);
