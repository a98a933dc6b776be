/* calls: which functions that never ran lie behind a piece of code. A build's profile has no call graph, so
 * this follows the names in the source, through macros and tables of functions too. */
#pragma once

#include "cli/coverage/mapping.h"

struct calls;

/* Borrows the mapping, which has its sources and its readable names. */
struct calls *calls_create(const struct mapping *mapping);
void calls_destroy(struct calls *calls);

/* Forgets what has been followed. */
void calls_begin(struct calls *calls);
void calls_follow(struct calls *calls, const struct mapped_function *function,
                  const struct code_region *region);

struct reached_function {
    size_t index; /* in the mapping */
    size_t lines;
};

/* Those that the regions since calls_begin() lead to, nearest first. Borrowed until the next call. */
const struct reached_function *calls_finish(struct calls *calls, size_t *count);

/* What code calls a function by: "parse" for "std::vector<int> ns::Reader<T>::parse<int>(char) const". */
struct bytes calls_short_name(const char *name);
