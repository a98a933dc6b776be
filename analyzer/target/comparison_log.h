/* comparison_log: reads the shared memory in which a CmpLog build notes what it compares. No I/O. */
#pragma once

#include "analyzer/search/comparison.h"

enum {
    COMPARISON_LOG_BYTES = 160 << 20, /* enough for every layout; a run touches a page or two for each site */
    MAX_COMPARISONS = 1 << 14,        /* of one run */
};

/* Where a version of AFL++ puts things. */
struct log_layout;

/* The layout of a log that was all zeros before its last run. NULL if it is empty, or fits none that we know.
 */
const struct log_layout *comparison_log_layout(const uint8_t *log);
/* Copies the last run's comparisons into room for MAX_COMPARISONS, and readies the log for the next run.
 * Returns how many. The log may hold anything, as the target can write all over it. */
size_t comparison_log_take(uint8_t *log, const struct log_layout *layout, struct comparison *comparisons);
