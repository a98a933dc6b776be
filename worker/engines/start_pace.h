/* start_pace: when to start an engine again. It ends at every crash, so a crash is no failure and costs no
 * wait. But one that a shallow bug ends at once, each time, must not fill the disk with that bug. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LEAST_START_GAP_MS = 250, LONGEST_START_GAP_MS = 32000 };

/* All zeros is due at once. */
struct start_pace {
    uint64_t started_ms;
    uint64_t gap_ms; /* from one start to the next */
};

static inline uint64_t start_pace_due_ms(const struct start_pace *pace)
{
    return pace->started_ms + pace->gap_ms;
}

/* `is_cured`: what ended it has been taken out of its corpus. */
static inline void start_pace_note_end(struct start_pace *pace, bool is_cured, uint64_t now_ms)
{
    if (is_cured || now_ms - pace->started_ms >= LONGEST_START_GAP_MS)
        pace->gap_ms = 0;
    else if (pace->gap_ms < LONGEST_START_GAP_MS)
        pace->gap_ms = pace->gap_ms ? 2 * pace->gap_ms : LEAST_START_GAP_MS;
}
