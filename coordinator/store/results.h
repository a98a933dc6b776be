/* results: the latest analysis of each input. */
#pragma once

#include "coordinator/store/store.h"

struct result_row {
    uint64_t generation; /* of the build that gave it; 0 for an imported one */
    uint64_t job;
    enum outcome outcome;
    bool complete;
    uint64_t rounds;                   /* how many searches on that build went into it */
    uint64_t executions, microseconds; /* of the last of them */
    uint64_t relation_count;
    struct bytes relations;
};

/* False if the input has no result. */
bool results_get(struct store *store, uint64_t input, struct result_row *result);
struct bytes results_edges(struct store *store, uint64_t input);
struct bytes results_memo(struct store *store, uint64_t input);
/* Whether it is from the campaign's current build. */
bool result_is_current(const struct store *store, const struct result_row *result);

/* Adds or replaces a result. Returns whether that is news to a worker that had the one before. */
bool results_put(struct store *store, uint64_t input, const struct result_row *result, struct bytes edges,
                 struct bytes memo);
/* The first input from `input` on that has relations, or 0. */
uint64_t results_next_with_relations(struct store *store, uint64_t input);
