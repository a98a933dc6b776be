/* executor: all that the search knows of a target: "run these bytes, give me the edges". */
#pragma once

#include <stdatomic.h>

#include "analyzer/search/comparison.h"
#include "common/err.h"
#include "proto/result.h"

/* What one run did. The arrays are borrowed until the next run. */
struct trace {
    enum outcome outcome;
    const uint32_t *edges; /* rising, without map byte 0 */
    const uint8_t *hits;   /* the raw count of each of those edges */
    size_t edge_count;
    bool is_find; /* the executor has kept the input, as no other had these edges */
};

struct executor {
    /* False only when the target can no longer be run, or the caller wants the search to stop.
     * The same input gives the same trace whether or not it is the first that a child runs. */
    bool (*run)(void *context, struct bytes input, struct trace *trace, struct err *err);
    /* Every run of the target so far, those that `run` added by itself included. */
    uint64_t (*executions)(const void *context);
    void *context;
    size_t map_size;           /* every edge is below this */
    const atomic_bool *cancel; /* may be NULL; once it is set, `run` fails */
    /* What the target compares when it runs this input; nothing if that cannot be told. May be NULL. */
    struct comparisons (*compare)(void *context, struct bytes input);
};
