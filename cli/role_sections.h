/* role_sections: reads the [fuzzer.NAME] sections of a config file, each of which gives one role. */
#pragma once

#include "worker/engines/engine_role.h"
#include "worker/fuzzers/roles/roster.h"

struct role_sections {
    struct section_role *items; /* in the file's order */
    size_t count, capacity;
    unsigned fuzzers; /* over all of them */
};

/* Each starts from `target`, which `settings` described. Those of other engines go to `engines`.
 * Call role_sections_free() whatever the result. */
bool role_sections_read(struct role_sections *sections, struct engine_roles *engines,
                        const struct config_file *config, const struct target_settings *settings,
                        const struct target_description *target, struct err *err);
/* Passes on an -m that the target was given later, by --default-memory. Another build may not start under it.
 */
void role_sections_limit_memory(struct role_sections *sections, const struct target_description *target);
/* Adds to `paths` those that the roles run. A crash that one of them finds may show on no other build. */
void role_sections_list_sanitizer_builds(const struct role_sections *sections,
                                         const struct target_settings *settings,
                                         const struct target_description *target, struct words *paths);
void role_sections_free(struct role_sections *sections);

/* Whether there is a program at `path`, or else in PATH. It suits an option's `check`. */
bool role_build_check(const char *path, struct err *err);
