/* recipe: the command line and environment of each afl-fuzz. Beyond its role and our mutator, afl-fuzz runs
 * as it would by default. */
#pragma once

#include "worker/fuzzers/settings.h"

/* The caller fills in the members down to extra_arguments, and recipe_find_programs() the rest. */
struct recipe {
    const struct fuzzer_settings *settings;
    const char *out;
    char *const *target;
    const char *timeout, *memory; /* afl-fuzz's -t and -m, or NULL */
    unsigned count;
    bool shares_corpus;           /* with other hosts */
    bool takes_any_seeds;         /* they come from the campaign, so nobody here can mend one that is slow */
    struct words extra_arguments; /* owned; the others are borrowed */

    char *afl_fuzz;
    char *mutator;
    int mutator_fd; /* keeps a path in /proc valid; or -1 */
};

/* Finds afl-fuzz and the mutator. Call recipe_free() whatever the result. */
bool recipe_find_programs(struct recipe *recipe, struct err *err);
void recipe_free(struct recipe *recipe);

/* The caller frees both. `input` is a folder of seeds, or "-" to resume. */
struct words recipe_arguments(const struct recipe *recipe, unsigned index, const char *name,
                              const char *input);
struct words recipe_environment(const struct recipe *recipe);
