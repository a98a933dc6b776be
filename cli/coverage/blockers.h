/* blockers: the branches that are reached but never taken, by how much unreached code lies behind them. */
#pragma once

#include "cli/coverage/calls.h"

enum { MAX_NAMED_FUNCTIONS = 50 };
#define NO_INPUT SIZE_MAX

struct blocker {
    size_t function; /* in the mapping */
    const struct mapped_file *file;
    position at;    /* of the branch, or of the use of a macro that holds it */
    position probe; /* code that runs for every input that gets there */
    bool never_true;
    uint64_t reached;
    size_t lines, function_count;       /* behind it */
    size_t behind[MAX_NAMED_FUNCTIONS]; /* the nearest of those functions */
    size_t input;                       /* left to the caller; NO_INPUT at first */
};

/* The worst first. The mapping has its sources and its readable names. The caller frees the result. */
struct blocker *blockers_rank(const struct mapping *mapping, size_t *count);
