#include "cli/engine_roles.h"

#include <math.h>
#include <stdlib.h>

#include "analyzer/target/program.h"
#include "cli/role_sections.h"
#include "common/executable.h"
#include "common/memory.h"

#define LIBFUZZER_ROLE "libfuzzer"

static bool check_name(const struct engine_roles *roles, const char *name, struct err *err)
{
    bool is_taken = strcmp(name, "fuzzer") == 0 || *name == '.';
    for (size_t i = 0; i < roles->count; i++)
        is_taken |= strcmp(roles->items[i].name, name) == 0;
    if (!is_taken)
        return true;
    err_set(err, "the role \"%s\" cannot have folders of its own under that name", name);
    return err_fix(err, "give its section another name");
}

bool engine_roles_add_choice(struct engine_roles *roles, const struct engine_choice *choice, struct err *err)
{
    struct engine_role role = {.name = must_format("%s", choice->name),
                               .program = executable_locate(choice->build),
                               .engine = choice->engine,
                               .count = choice->count};
    bool ok = check_name(roles, role.name, err);
    for (size_t i = 0; ok && i < choice->arguments.count; i++)
        ok = words_add_split(&role.arguments, choice->arguments.items[i]) ||
             err_set(err, "these arguments cannot be split into words: %s", choice->arguments.items[i]);
    for (size_t i = 0; ok && i < choice->variables.count; i++) {
        const char *entry = choice->variables.items[i];
        ok = (*entry != '=' && strchr(entry, '=')) || err_set(err, "\"%s\" is not NAME=VALUE", entry);
        words_add(&role.variables, must_format("%s", entry));
    }
    engine_roles_add(roles, role);
    return ok;
}

/* A wrapper cannot be told from outside, but the usual slip can. */
static bool check_build(const struct recipe *recipe, struct err *err)
{
    const char *path = recipe->settings->libfuzzer_build;
    if (!role_build_check(path, err))
        return err_wrap(err, "--libfuzzer-build");
    struct program program = {0};
    bool is_for_afl = program_load(&program, (char *[]){(char *)path, NULL}, &(struct target_settings){0},
                                   &(struct err){0}) &&
                      program.instrumented;
    program_free(&program);
    if (!is_for_afl)
        return true;
    err_set(err, "--libfuzzer-build: %s was built for AFL++, and has no libFuzzer in it", path);
    return err_fix(err, "build the harness again with plain clang -fsanitize=fuzzer");
}

bool engine_roles_add_libfuzzer(struct recipe *recipe, unsigned kept, bool is_count_given, struct err *err)
{
    const struct fuzzer_settings *settings = recipe->settings;
    if (!settings->libfuzzer_build)
        return true;
    unsigned least = kept ? kept : 1, all = recipe->count + recipe->engines.fuzzers;
    if (recipe->count <= least && is_count_given) {
        err_set(err, "--libfuzzer-build needs a fuzzer of its own beside AFL++, and --fuzzers %u leaves none",
                all);
        return err_fix(err, "give --fuzzers %u or more", least + recipe->engines.fuzzers + 1);
    }
    unsigned spare = recipe->count > least ? recipe->count - least : 1;
    unsigned wanted = (unsigned)lround(all * settings->libfuzzer_share);
    unsigned count = wanted < 1 ? 1 : wanted < spare ? wanted : spare;
    recipe->count = least + spare - count;
    struct engine_choice choice = {LIBFUZZER_ROLE, settings->libfuzzer_build, ENGINE_LIBFUZZER,
                                   count,          settings->libfuzzer_args,  {0}};
    return check_build(recipe, err) && engine_roles_add_choice(&recipe->engines, &choice, err);
}

struct words engine_roles_sanitizer_builds(const struct recipe *recipe,
                                           const struct target_settings *settings)
{
    struct words paths = {0};
    for (size_t i = 0; i < recipe->engines.count; i++) {
        const char *path = recipe->engines.items[i].program;
        bool is_listed = false;
        for (size_t j = 0; j < recipe->settings->sanitizer_builds.count; j++)
            is_listed |= strcmp(recipe->settings->sanitizer_builds.items[j], path) == 0;
        struct program program = {0};
        if (!is_listed &&
            program_load_sanitizer_build(&program, path, recipe->target->command.items, settings,
                                         &(struct err){0}) &&
            program.libfuzzer_style && (program.has_asan || program.has_msan))
            words_add(&paths, must_format("%s", path));
        program_free(&program);
    }
    return paths;
}
