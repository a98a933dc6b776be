/* relatives: the inputs that one command has analyzed, kept so that a later one can start from the nearest.
 * It holds at most 256 MiB, and forgets the oldest first. */
#pragma once

#include "analyzer/search/search.h"
#include "proto/sketch.h"

struct relatives;

struct relative {
    size_t index;
    struct annotated annotated;
    struct bytes memo;
    struct sketch sketch;
};

/* For inputs numbered from 0 to below `count`, added in rising order. */
struct relatives *relatives_create(size_t count);
void relatives_destroy(struct relatives *relatives); /* accepts NULL */
/* Copies what it needs. */
void relatives_add(struct relatives *relatives, size_t index, struct bytes input,
                   const struct result *result);
/* The parent if it is known, or else the most similar input; NULL if none is similar enough.
 * Borrowed until the next addition. */
const struct relative *relatives_nearest(const struct relatives *relatives, struct bytes input,
                                         size_t parent);
