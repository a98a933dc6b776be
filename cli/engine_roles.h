/* engine_roles: the fuzzers that are not afl-fuzz, from --libfuzzer-build and from a config file's sections.
 */
#pragma once

#include "worker/fuzzers/recipe.h"

/* As typed. */
struct engine_choice {
    const char *name, *build;
    enum engine engine;
    unsigned count;
    struct option_list arguments, variables;
};

bool engine_roles_add_choice(struct engine_roles *roles, const struct engine_choice *choice, struct err *err);
/* Turns a share of the recipe's afl-fuzz into libFuzzers, if there is a --libfuzzer-build. `kept` of them
 * must stay. Unless `is_count_given`, it adds a fuzzer rather than fail. */
bool engine_roles_add_libfuzzer(struct recipe *recipe, unsigned kept, bool is_count_given, struct err *err);
/* Those of the roles' programs that have ASan or MSan, whose crashes the target itself may not show. */
struct words engine_roles_sanitizer_builds(const struct recipe *recipe,
                                           const struct target_settings *settings);
