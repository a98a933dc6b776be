/* guards: finds, for the code of a function that never ran, the branch that kept it from running. */
#pragma once

#include "cli/coverage/mapping.h"

/* Borrowed from the function. */
struct guarded {
    const struct code_region *unreached; /* it lies in no other such region */
    const struct code_branch *guard;
    const struct code_region *around; /* the innermost that holds both, and has run */
};

/* For a function that has run. The caller frees the result. Code with no guard is left out. */
struct guarded *guards_find(const struct mapped_function *function, size_t *count);
/* Whether the branch is a label of a switch. It needs the source. */
bool guards_is_case(const struct mapped_function *function, const struct code_branch *branch);
