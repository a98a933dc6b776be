/* role_builds: checks the other builds of the target that the mix of roles is to use. */
#pragma once

#include "worker/fuzzers/recipe.h"
#include "worker/fuzzers/roles/roster.h"

/* Fills in `mix`, which borrows from the recipe. Free its sanitizer_builds whatever the result.
 * `is_persistent` is the target's. A sanitizer build that afl-fuzz could not run is left to the analyzers. */
bool role_builds_choose(struct mix_plan *mix, const struct recipe *recipe, bool is_persistent,
                        const struct target_settings *settings, struct err *err);
/* Warns of a laf-intel build that no fuzzer will run. Analyzers use the other kinds. */
void role_builds_check_use(const struct roster_plan *plan, const struct roster *roster);
