/* replayer: runs a campaign's inputs on a coverage build, and gives the profile of any stretch of them. */
#pragma once

#include <stdatomic.h>

#include "analyzer/target/program.h"
#include "cli/coverage/llvm.h"
#include "coordinator/store/store.h"

/* Everything is borrowed. */
struct replayer_parts {
    struct store *store;
    const uint64_t *inputs;
    size_t count;
    struct program *program; /* its environment is changed */
    const struct llvm *llvm;
    const atomic_bool *cancel;
};

struct replay_counts {
    size_t crashed, hung, skipped; /* none of these leaves a profile */
};

struct replayer;

struct replayer *replayer_create(const struct replayer_parts *parts, struct err *err); /* NULL on failure */
void replayer_destroy(struct replayer *replayer);                                      /* accepts NULL */

/* Runs every input, showing progress, and merges their profiles. Call it first. */
bool replayer_run_all(struct replayer *replayer, struct replay_counts *counts, struct err *err);
/* Merges the profiles of the inputs from `first` up to `end`, unless they have none. */
bool replayer_merge(struct replayer *replayer, size_t first, size_t end, bool *has_profile, struct err *err);
/* A place near the middle of a stretch of two or more, at which it is cheap to cut it. */
size_t replayer_middle(const struct replayer *replayer, size_t first, size_t end);
