/* recipe: the command line and environment of each afl-fuzz. Beyond its role and our mutator, afl-fuzz runs
 * as it would by default. */
#pragma once

#include "worker/engines/engine_role.h"
#include "worker/fuzzers/roles/role.h"
#include "worker/fuzzers/settings.h"

struct library {
    char *path;
    int fd; /* keeps a path in /proc valid; or -1 */
};

/* The caller fills in the first members, which are borrowed, and recipe_find_programs() the rest. */
struct recipe {
    const struct fuzzer_settings *settings;
    const struct target_description *target;
    const char *out;
    unsigned count;              /* of afl-fuzz */
    struct engine_roles engines; /* owned */
    bool is_in_fleet;
    bool has_build_id; /* the executable does not tell which build of the target this is */

    char *afl_fuzz;
    char afl_version[16];          /* "4.21c"; empty if the file does not tell, as when it is a script */
    struct library mutator, front; /* for afl-fuzz, and for the other engines */
};

/* Finds afl-fuzz and the mutator. Call recipe_free() whatever the result. */
bool recipe_find_programs(struct recipe *recipe, struct err *err);
/* Finds the library that the other engines preload. */
bool recipe_find_front(struct recipe *recipe, struct err *err);
void recipe_free(struct recipe *recipe);

static inline unsigned recipe_count_all(const struct recipe *recipe)
{
    return recipe->count + recipe->engines.fuzzers;
}

/* Whether the first fuzzer runs with -M. */
bool recipe_has_main(const struct recipe *recipe);

/* The caller frees both. `input` is a folder of seeds, or "-" to resume. */
struct words recipe_arguments(const struct recipe *recipe, const struct fuzzer_role *role, unsigned index,
                              const char *name, const char *input);
struct words recipe_environment(const struct recipe *recipe, const struct fuzzer_role *role);
