/* cover: chooses few of many inputs, so that together they reach the same edges. */
#pragma once

#include "proto/bytes.h"

struct cover_candidate {
    uint64_t id;
    size_t size;
    struct bytes edges; /* edges_pack() */
    bool is_chosen;
};

/* Sets `is_chosen`, which is false at first. Edges from `map_size` on are ignored. No chosen one is needless.
 */
void cover_choose(struct cover_candidate *candidates, size_t count, size_t map_size);
