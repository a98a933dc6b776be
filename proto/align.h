/* align: finds the stretches that two inputs share, in order, in time linear in their sizes. */
#pragma once

#include "proto/bytes.h"

enum { MAX_MATCHES = 512, ALIGN_INDEX_SLOTS = 1 << 14 };

struct match {
    uint32_t from, to, size; /* from[from, from + size) equals to[to, to + size) */
};

/* About 70 KiB: keep it off the stack. */
struct alignment {
    struct match matches[MAX_MATCHES]; /* rising and disjoint in both inputs */
    size_t match_count;
    uint32_t from_size, to_size;
    uint32_t index[ALIGN_INDEX_SLOTS]; /* working space */
};

void align(struct alignment *alignment, struct bytes from, struct bytes to);
/* Where the boundary at `pos` of the first input lies in the second: counted on from the shared stretch
 * before it, or back from the one after it. The two differ only beside an edit, where either may be outside
 * the second input. */
int64_t align_from_left(const struct alignment *alignment, uint32_t pos);
int64_t align_from_right(const struct alignment *alignment, uint32_t pos);
