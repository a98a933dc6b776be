/* clock: the time, for the thin shells round the state machines, which are told it. */
#pragma once

#include <stdint.h>

uint64_t clock_monotonic_us(void);
uint64_t clock_monotonic_ms(void);
uint64_t clock_unix_ms(void);
