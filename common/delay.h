/* delay: how long to wait before trying again what keeps failing. */
#pragma once

#include <stdint.h>

/* Twice the last, up to the longest. `last_ms` is 0 after a success. */
static inline uint64_t next_delay_ms(uint64_t last_ms, uint64_t first_ms, uint64_t longest_ms)
{
    uint64_t delay_ms = last_ms ? 2 * last_ms : first_ms;
    return delay_ms < longest_ms ? delay_ms : longest_ms;
}
