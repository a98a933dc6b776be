/* engine_role: a program that is its own fuzzer, such as a libFuzzer build, and how it is started. */
#pragma once

#include "common/words.h"
#include "proto/wire/report.h"

/* It owns everything in it. Its instances are OUT/NAME-0, OUT/NAME-1 and so on. */
struct engine_role {
    char *name, *program;
    enum engine engine;
    unsigned count;
    struct words arguments, variables; /* the user's */
};

/* All zeros is none. */
struct engine_roles {
    struct engine_role *items;
    size_t count, capacity;
    unsigned fuzzers; /* over all of them */
};

/* Takes over the role. */
void engine_roles_add(struct engine_roles *roles, struct engine_role role);
void engine_roles_free(struct engine_roles *roles);

struct recipe;

/* The caller frees these. `folder` is the instance's. */
struct words engine_arguments(const struct engine_role *role, const struct recipe *recipe,
                              const char *folder);
struct words engine_environment(const struct engine_role *role, const struct recipe *recipe,
                                const char *folder);
/* The last -max_len among the arguments, or 0. */
size_t engine_max_length(const struct words *arguments);
