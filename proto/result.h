/* result: all that an analysis learned about one input. */
#pragma once

#include "proto/relation.h"

enum { MAX_MEMO_BYTES = 64 << 10 };

/* How a run of the target ended. These values are stored and sent: add at the end. */
enum outcome { OUTCOME_OK, OUTCOME_CRASH, OUTCOME_HANG };

/* Owns its three arrays. All zeros is an empty result. */
struct result {
    enum outcome outcome; /* of the input itself; one that crashes or hangs is not searched */
    bool complete;        /* false when the budget cut the search short: it can go on from this result */
    struct relation *relations; /* by position */
    size_t relation_count;
    uint32_t *edges; /* rising */
    size_t edge_count;
    uint8_t *memo; /* opaque and versioned, for the search's own use */
    size_t memo_size;
    uint64_t executions;
    uint64_t microseconds;
};

/* Frees the arrays, and leaves an empty result. */
void result_clear(struct result *result);
