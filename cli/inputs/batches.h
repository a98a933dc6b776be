/* batches: turns files, folders and zips into the arguments of "add" requests. */
#pragma once

#include <jansson.h>

#include "common/err.h"
#include "common/options.h"
#include "proto/digest.h"

struct batches_plan {
    struct option_list paths;
    bool opens_zips; /* those that are named; never one in a folder */
    /* May be NULL. Inputs for which it is true are left out. */
    bool (*is_known)(void *context, const struct digest *input);
    void *context;
};

struct batch_counts {
    uint64_t read;              /* inputs, known or not */
    uint64_t unfit, unreadable; /* files that are empty or too large, and those that gave an error */
};

struct batches;

/* Lists the folders and checks the zips, so that a bad argument stops everything. NULL on failure. */
struct batches *batches_open(const struct batches_plan *plan, struct err *err);
void batches_close(struct batches *batches); /* accepts NULL */
/* The caller owns the result, which may hold no inputs. Each file that is skipped is logged. */
json_t *batches_next(struct batches *batches);
bool batches_are_done(const struct batches *batches);
struct batch_counts batches_counts(const struct batches *batches);
