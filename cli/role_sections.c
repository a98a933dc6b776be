#include "cli/role_sections.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/target/program.h"
#include "cli/afl_settings.h"
#include "cli/engine_roles.h"
#include "common/afl_flags.h"
#include "common/executable.h"
#include "common/memory.h"
#include "common/option_value.h"
#include "common/spelling.h"
#include "common/target/variables.h"
#include "proto/wire/triage.h"
#include "worker/fuzzers/settings.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-."
#define REPEATABLE_FLAGS "xwF"

enum { MAX_NAME_SIZE = 32 };

/* As typed. */
struct section {
    uint64_t count;
    const char *build, *cmplog_build;
    int engine; /* an enum engine */
    struct option_list afl_args, arguments, variables;
};

#define MEMBER(name) offsetof(struct section, name)

static const char *const engine_names[ENGINE_COUNT + 1] = {"afl++", "libfuzzer", "libafl"};

static const struct option_spec keys[] = {
    {.name = "count", .type = OPTION_NUMBER, .offset = MEMBER(count), .max = MAX_FUZZERS},
    {.name = "build", .type = OPTION_TEXT, .offset = MEMBER(build), .check = role_build_check},
    {.name = "cmplog-build", .type = OPTION_TEXT, .offset = MEMBER(cmplog_build), .check = role_build_check},
    {.name = "afl-args", .type = OPTION_LIST, .offset = MEMBER(afl_args)},
    {.name = "engine", .type = OPTION_CHOICE, .offset = MEMBER(engine), .choices = engine_names},
    {.name = "args", .type = OPTION_LIST, .offset = MEMBER(arguments)},
    {.name = "env", .type = OPTION_LIST, .offset = MEMBER(variables)},
};

bool role_build_check(const char *path, struct err *err)
{
    char *found = executable_locate(path);
    bool exists = found && executable_exists(found);
    free(found);
    if (exists)
        return true;
    err_record(err, 0, "there is no program at %s", path);
    return err_fix(err, "give the path of an executable; one in this folder is ./NAME");
}

/* `lines` has, for each key, the line that last gave it. */
static bool read_entry(struct section *section, const struct ini_entry *entry, unsigned *lines,
                       struct err *err)
{
    struct spelling spelling = {.typed = entry->key};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct option_spec *key = &keys[i];
        spelling_offer(&spelling, key->name);
        if (strcmp(entry->key, key->name) != 0)
            continue;
        if (!*entry->value)
            return true;
        if (lines[i] && key->type != OPTION_LIST) {
            err_set(err, "\"%s\" is already set on line %u", key->name, lines[i]);
            return err_fix(err, "remove one of the two");
        }
        lines[i] = entry->line;
        return ((!key->check || key->check(entry->value, err)) &&
                option_value_store(key, entry->value, (char *)section + key->offset, err)) ||
               err_wrap(err, "%s", key->name);
    }
    err_set(err, "unknown key \"%s\" in [%s]", entry->key, entry->section);
    return err_fix(
        err, "did you mean \"%s\"? A role has count, build, cmplog-build, afl-args, engine, args and env",
        spelling.nearest);
}

static bool read_entries(struct section *section, const struct config_file *config, const char *heading,
                         struct err *err)
{
    unsigned lines[COUNT_OF(keys)] = {0};
    for (size_t i = 0; i < config->content.count; i++) {
        const struct ini_entry *entry = &config->content.entries[i];
        if (strcmp(entry->section, heading) == 0 && !read_entry(section, entry, lines, err))
            return err_wrap(err, "%s:%u", config->path, entry->line);
    }
    return true;
}

/* The role's own flags replace the shared ones of the same letter. */
static void take_own(struct fuzzer_role *role, const struct section *section,
                     const struct target_description *own)
{
    for (struct afl_flags flags = {.words = own->flags.items}; afl_flags_next(&flags);) {
        if (!strchr(REPEATABLE_FLAGS, flags.letter))
            role_remove_flag(role, flags.letter);
        role_add_flag(role, flags.letter, flags.has_value ? flags.value : NULL);
    }
    if (section->cmplog_build) {
        role_remove_flag(role, 'c');
        role_add_flag(role, 'c', section->cmplog_build);
    }
    role->program = section->build ? must_format("%s", section->build) : NULL;
    variables_put_all(&role->variables, &own->given_env);
    words_free(&role->mutators);
    role->mutators = words_copy(&own->mutators);
}

static bool check_name(const char *name, struct err *err)
{
    if (*name && strlen(name) <= MAX_NAME_SIZE && strspn(name, NAME_LETTERS) == strlen(name))
        return true;
    err_record(err, 0, "a role's name has 1 to %d letters, digits, dots and dashes", MAX_NAME_SIZE);
    return err_fix(err, "write the heading as [" ROLE_SECTION_PREFIX "NAME]");
}

static bool check_flags(const struct target_description *own, struct err *err)
{
    if (!own->input_file && !own->mode && !afl_flag_value(own->flags.items, 'C'))
        return true;
    err_record(err, 0,
               "-f, -C and the modes such as -Q change how the target runs, so they cannot be one role's");
    return err_fix(err, "give them to every fuzzer, with --afl-args");
}

static bool add_role(struct role_sections *sections, const char *name, const struct section *section,
                     const struct target_settings *settings, const struct target_description *target,
                     struct err *err)
{
    struct target_settings own_settings = {
        .afl_args = section->afl_args, .variables = section->variables, .afl_version = settings->afl_version};
    struct target_description own;
    bool ok = afl_settings_describe(&own, &own_settings, target->command.items, err) == EXIT_DONE &&
              check_flags(&own, err) && check_name(name, err);
    if (ok) {
        sections->items =
            must_reserve(sections->items, &sections->capacity, sections->count + 1, sizeof *sections->items);
        struct section_role *added = &sections->items[sections->count++];
        *added = (struct section_role){role_create(name, target), (unsigned)section->count};
        take_own(&added->role, section, &own);
        sections->fuzzers += added->count;
    }
    target_description_free(&own);
    return ok;
}

static bool check_keys(const struct section *section, struct err *err)
{
    if (section->engine == ENGINE_AFL && section->arguments.count)
        err_record(err, 0, "args is for another engine than AFL++");
    else if (section->engine != ENGINE_AFL && (section->afl_args.count || section->cmplog_build))
        err_record(err, 0, "afl-args and cmplog-build are for AFL++ alone");
    else if (section->engine != ENGINE_AFL && !section->build)
        err_record(err, 0, "it names no build to run");
    else
        return true;
    return err_fix(err, "a role of another engine has engine, build, and perhaps count, args and env");
}

static bool add_engine(struct engine_roles *engines, const char *name, const struct section *section,
                       struct err *err)
{
    struct engine_choice choice = {name,
                                   section->build,
                                   (enum engine)section->engine,
                                   (unsigned)section->count,
                                   section->arguments,
                                   section->variables};
    return check_name(name, err) && engine_roles_add_choice(engines, &choice, err);
}

static bool begins_its_section(const struct ini_file *file, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(file->entries[i].section, file->entries[index].section) == 0)
            return false;
    return true;
}

bool role_sections_read(struct role_sections *sections, struct engine_roles *engines,
                        const struct config_file *config, const struct target_settings *settings,
                        const struct target_description *target, struct err *err)
{
    *sections = (struct role_sections){0};
    bool ok = true;
    for (size_t i = 0; ok && i < config->content.count; i++) {
        const char *heading = config->content.entries[i].section;
        size_t prefix = strlen(ROLE_SECTION_PREFIX);
        if (strncmp(heading, ROLE_SECTION_PREFIX, prefix) != 0 || !begins_its_section(&config->content, i))
            continue;
        struct section section = {.count = 1};
        ok = read_entries(&section, config, heading, err) &&
             ((check_keys(&section, err) &&
               (section.engine == ENGINE_AFL
                    ? add_role(sections, heading + prefix, &section, settings, target, err)
                    : add_engine(engines, heading + prefix, &section, err))) ||
              err_wrap(err, "%s: [%s]", config->path, heading));
        free(section.afl_args.items);
        free(section.arguments.items);
        free(section.variables.items);
    }
    return ok;
}

void role_sections_limit_memory(struct role_sections *sections, const struct target_description *target)
{
    const char *limit = afl_flag_value(target->flags.items, 'm');
    for (size_t i = 0; limit && i < sections->count; i++) {
        struct fuzzer_role *role = &sections->items[i].role;
        if (!role->program && !afl_flag_value(role->flags.items, 'w'))
            role_offer_flag(role, 'm', limit);
    }
}

static bool holds_sanitizer(const char *path, const struct target_settings *settings,
                            const struct target_description *target)
{
    struct program program;
    bool holds =
        program_load_sanitizer_build(&program, path, target->command.items, settings, &(struct err){0}) &&
        program_sanitizers(&program) != SANITIZER_OTHER;
    program_free(&program);
    return holds;
}

void role_sections_list_sanitizer_builds(const struct role_sections *sections,
                                         const struct target_settings *settings,
                                         const struct target_description *target, struct words *paths)
{
    for (size_t i = 0; i < sections->count; i++) {
        const struct fuzzer_role *role = &sections->items[i].role;
        if (role->program && holds_sanitizer(role->program, settings, target))
            words_add(paths, must_format("%s", role->program));
        for (struct afl_flags flags = {.words = role->flags.items}; afl_flags_next(&flags);)
            if (flags.letter == 'w' && holds_sanitizer(flags.value, settings, target))
                words_add(paths, must_format("%s", flags.value));
    }
}

void role_sections_free(struct role_sections *sections)
{
    for (size_t i = 0; i < sections->count; i++)
        role_free(&sections->items[i].role);
    free(sections->items);
}
