#include "common/target/description.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/afl_flags.h"
#include "common/memory.h"
#include "common/target/fuzzer_setup.h"
#include "common/target/variables.h"

#define OUR_MUTATOR "libshiftwork-mutator.so"

enum { MAX_TIMEOUT_MS = 3600 * 1000, MIN_MEMORY_BYTES = 5 << 20 };

static char *path_from(const char *folder, const char *path)
{
    if (path[0] == '/' || !folder)
        return must_format("%s", path);
    return must_format("%s/%s", strcmp(folder, "/") ? folder : "", strncmp(path, "./", 2) ? path : path + 2);
}

char *target_path(const struct target_description *target, const char *path)
{
    return path_from(target->folder, path);
}

char *absolute_path(const char *path)
{
    char *here = getcwd(NULL, 0), *absolute = path_from(here, path);
    free(here);
    return absolute;
}

unsigned afl_version_number(const char *text)
{
    char *dot, *end;
    text += strspn(text, "+v");
    unsigned long major = strtoul(text, &dot, 10);
    if (!isdigit((unsigned char)*text) || *dot != '.' || !isdigit((unsigned char)dot[1]))
        return 0;
    unsigned long minor = strtoul(dot + 1, &end, 10);
    return major < 100 && end == dot + 3 ? (unsigned)(100 * major + minor) : 0;
}

bool target_has_switch(const struct target_description *target, const char *name)
{
    const char *value = variables_get(&target->environment, name);
    return value && *value;
}

/* --- Gathering flags and variables --- */

static void take_setup(struct target_description *target, const struct fuzzer_setup *setup,
                       bool wants_command)
{
    struct afl_flags flags = {.words = setup->arguments.items};
    while (afl_flags_next(&flags))
        continue;
    char *const *rest = flags.words;
    words_add_copies(&target->flags, setup->arguments.items, (size_t)(rest - setup->arguments.items));
    if (wants_command)
        words_add_copies(&target->command, rest + (*rest && strcmp(*rest, "--") == 0), SIZE_MAX);
    /* Its folder tells only of AFL++'s variables, so ours must stand in for the others. */
    for (char **entry = environ; !setup->is_running && *entry; entry++)
        if (strncmp(*entry, "AFL_", strlen("AFL_")) != 0)
            words_add(&target->environment, must_format("%s", *entry));
    variables_put_all(&target->environment, &setup->environment);
    target->afl_version = afl_version_number(setup->version);
    if (setup->folder) {
        free(target->folder);
        target->folder = must_format("%s", setup->folder);
    }
}

static bool take_instance(struct target_description *target, const char *instance, char *const *command,
                          struct err *err)
{
    struct fuzzer_setup setup;
    bool is_read = fuzzer_setup_read(&setup, instance, err);
    if (is_read)
        take_setup(target, &setup, !command);
    fuzzer_setup_free(&setup);
    if (command && strchr(command[0], '/')) { /* it was typed here, not there */
        free(target->command.items[0]);
        target->command.items[0] = absolute_path(command[0]);
    }
    return is_read;
}

static void add_flag(struct words *flags, const char *flag, const char *value)
{
    if (!value)
        return;
    words_add(flags, must_format("%s", flag));
    words_add(flags, must_format("%s", value));
}

static bool split_afl_args(const struct option_list *afl_args, struct words *words, struct err *err)
{
    for (size_t i = 0; i < afl_args->count; i++) {
        if (!words_add_split(words, afl_args->items[i])) {
            err_record(err, 0, "--afl-args cannot be split into words: %s", afl_args->items[i]);
            return err_fix(err, "close every quote, and put quotes round any of | & ; < > ( ) { } ` $");
        }
    }
    return true;
}

static bool take_settings(struct target_description *target, const struct target_settings *settings,
                          struct err *err)
{
    for (size_t i = 0; i < settings->variables.count; i++) {
        const char *entry = settings->variables.items[i];
        if (*entry == '=' || !strchr(entry, '=')) {
            err_set(err, "--env '%s' sets no variable", entry);
            return err_fix(err, "write NAME=VALUE, as in --env AFL_CRASH_EXITCODE=3");
        }
        variables_put(&target->given_env, must_format("%s", entry));
    }
    variables_put_all(&target->environment, &target->given_env);
    if (settings->afl_version && !(target->afl_version = afl_version_number(settings->afl_version))) {
        err_set(err, "--afl-version '%s' is not a version of AFL++", settings->afl_version);
        return err_fix(err, "write it as afl-fuzz -h does, as in 4.21c");
    }
    add_flag(&target->flags, "-t", settings->timeout);
    add_flag(&target->flags, "-m", settings->memory);
    return split_afl_args(&settings->afl_args, &target->flags, err);
}

/* --- Reading them --- */

static bool parse_timeout(const char *text, uint64_t *timeout_ms, struct err *err)
{
    char *rest;
    *timeout_ms = strtoull(text, &rest, 10);
    if (isdigit((unsigned char)*text) && (!*rest || !strcmp(rest, "+")) && *timeout_ms > 0 &&
        *timeout_ms <= MAX_TIMEOUT_MS)
        return true;
    err_set(err, "-t '%s' is not a time from 1 to %d milliseconds", text, MAX_TIMEOUT_MS);
    return err_fix(err, "give a whole number, as in -t 500");
}

static bool parse_memory(const char *text, uint64_t *bytes, struct err *err)
{
    static const char units[] = "kMGT";
    *bytes = 0;
    if (!strcmp(text, "none") || !strcmp(text, "0"))
        return true;
    char *rest;
    uint64_t count = strtoull(text, &rest, 10);
    const char *unit = strchr(units, *rest ? *rest : 'M');
    if (isdigit((unsigned char)*text) && unit && strlen(rest) <= 1 &&
        !__builtin_mul_overflow(count, UINT64_C(1024) << (10 * (unit - units)), bytes) &&
        *bytes >= MIN_MEMORY_BYTES)
        return true;
    err_set(err, "-m '%s' is not a memory size of 5 megabytes or more", text);
    return err_fix(err, "give megabytes or a unit, as in -m 512 or -m 2G, or -m none");
}

static bool parse_length(const char *name, const char *text, uint64_t *length, struct err *err)
{
    if (!text || !*text)
        return true;
    char *rest;
    *length = strtoull(text, &rest, 10);
    if (isdigit((unsigned char)*text) && !*rest)
        return true;
    err_set(err, "%s '%s' is not a length", name, text);
    return err_fix(err, "give a whole number of bytes, as in 4096");
}

static void replace_text(char **member, const char *text)
{
    free(*member);
    *member = must_format("%s", text);
}

static bool read_flag(struct target_description *target, char letter, const char *value, struct err *err)
{
    if (strchr("AnOQUWXY", letter))
        target->mode = letter;
    if (!*value && strchr("tmgGefw", letter)) {
        err_set(err, "afl-fuzz's -%c needs a value", letter);
        return err_fix(err, "put it inside the same quotes, as in --afl-args '-%c VALUE'", letter);
    }
    switch (letter) {
    case 't':
        return parse_timeout(value, &target->timeout_ms, err);
    case 'm':
        return parse_memory(value, &target->memory_bytes, err);
    case 'g':
        return parse_length("-g", value, &target->min_length, err);
    case 'G':
        return parse_length("-G", value, &target->max_length, err);
    case 'e':
        replace_text(&target->extension, value);
        return !strchr(value, '/') || err_set(err, "-e '%s' is not a file name's extension", value);
    case 'f':
        replace_text(&target->input_file, value);
        return *basename(value) || err_set(err, "-f '%s' names no file", value);
    case 'w':
        words_add(&target->sanitizer_builds, must_format("%s", value));
        return true;
    default:
        return true;
    }
}

static bool read_flags(struct target_description *target, struct err *err)
{
    struct afl_flags flags = {.words = target->flags.items};
    while (afl_flags_next(&flags))
        if (!read_flag(target, flags.letter, flags.value, err))
            return false;
    if (flags.words && *flags.words) {
        err_set(err, "--afl-args holds '%s', which is no flag", *flags.words);
        return err_fix(err, "give only afl-fuzz's flags there; the target goes after shiftwork's own --");
    }
    if (target->max_length > MAX_INPUT_BYTES)
        target->max_length = MAX_INPUT_BYTES;
    if (target->max_length && target->min_length <= target->max_length)
        return true;
    err_set(err, "no input can have from %ju to %ju bytes", (uintmax_t)target->min_length,
            (uintmax_t)target->max_length);
    return err_fix(err, "check -g and -G, and AFL_INPUT_LEN_MIN and AFL_INPUT_LEN_MAX");
}

static bool may_have(const struct target_description *target, unsigned version)
{
    return !target->afl_version || target->afl_version >= version;
}

static void read_mutators(struct target_description *target)
{
    const char *list = variables_get(&target->environment, "AFL_CUSTOM_MUTATOR_LIBRARY");
    char *copy = must_format("%s", list ? list : ""), *rest = copy;
    for (const char *library; (library = strsep(&rest, ";:,"));)
        if (*library && strcmp(basename(library), OUR_MUTATOR) != 0)
            words_add(&target->mutators, must_format("%s", library));
    free(copy);
    if (target_has_switch(target, "AFL_PYTHON_MODULE"))
        replace_text(&target->python_mutator, variables_get(&target->environment, "AFL_PYTHON_MODULE"));
    target->keeps_originals =
        target_has_switch(target, "AFL_POST_PROCESS_KEEP_ORIGINAL") && may_have(target, AFL_KEEPS_ORIGINALS);
    target->only_users_mutants = target_has_switch(target, "AFL_CUSTOM_MUTATOR_ONLY") &&
                                 (target->mutators.count || target->python_mutator);
}

static bool read_variables(struct target_description *target, struct err *err)
{
    const struct words *environment = &target->environment;
    read_mutators(target);
    bool has_own =
        target_has_switch(target, "AFL_INPUT_PLACEHOLDER") && may_have(target, AFL_HAS_PLACEHOLDER);
    replace_text(&target->placeholder, has_own ? variables_get(environment, "AFL_INPUT_PLACEHOLDER") : "@@");
    if (target_has_switch(target, "AFL_CRASH_EXITCODE"))
        target->crash_exit = (uint8_t)strtol(variables_get(environment, "AFL_CRASH_EXITCODE"), NULL, 10);
    const char *target_env = variables_get(environment, "AFL_TARGET_ENV");
    if (target_env && !variables_parse(&target->target_env, target_env, err)) {
        err_add_context(err, "AFL_TARGET_ENV");
        return err_fix(err, "write it as in AFL_TARGET_ENV=\"A=1 B='x y'\"");
    }
    const char *min = "AFL_INPUT_LEN_MIN", *max = "AFL_INPUT_LEN_MAX";
    return parse_length(min, variables_get(environment, min), &target->min_length, err) &&
           parse_length(max, variables_get(environment, max), &target->max_length, err);
}

static bool read_default_memory(struct target_description *target, const char *text, struct err *err)
{
    if (text && !parse_memory(text, &target->default_memory_bytes, err))
        return err_wrap(err, "--default-memory");
    if (afl_flag_value(target->flags.items, 'm') || target->sanitizer_builds.count)
        target->default_memory_bytes = 0;
    return true;
}

void target_limit_memory(struct target_description *target)
{
    if (!target->default_memory_bytes)
        return;
    target->memory_bytes = target->default_memory_bytes;
    words_add(&target->flags, must_format("-m%juk", (uintmax_t)target->memory_bytes >> 10));
}

bool target_describe(struct target_description *target, const struct target_settings *settings,
                     char *const *command, struct err *err)
{
    *target = (struct target_description){
        .folder = getcwd(NULL, 0), .max_length = MAX_INPUT_BYTES, .crash_exit = -1};
    if (!target->folder) /* ours was removed, so no relative path names anything */
        target->folder = must_format("/");
    if (command)
        words_add_copies(&target->command, command, SIZE_MAX);
    if (!settings->instance)
        words_add_copies(&target->environment, environ, SIZE_MAX);
    return (!settings->instance || take_instance(target, settings->instance, command, err)) &&
           take_settings(target, settings, err) && read_variables(target, err) && read_flags(target, err) &&
           read_default_memory(target, settings->default_memory, err);
}

void target_description_free(struct target_description *target)
{
    free(target->folder);
    words_free(&target->command);
    words_free(&target->flags);
    words_free(&target->environment);
    words_free(&target->given_env);
    words_free(&target->target_env);
    free(target->placeholder);
    free(target->extension);
    free(target->input_file);
    words_free(&target->sanitizer_builds);
    words_free(&target->mutators);
    free(target->python_mutator);
    *target = (struct target_description){0};
}

bool target_settings_check(const struct target_settings *settings, struct err *err)
{
    struct target_description target;
    bool is_described = target_describe(&target, settings, NULL, err);
    target_description_free(&target);
    return is_described;
}

bool target_call_check(const struct target_settings *settings, char *const *command, struct err *err)
{
    if (command || settings->instance)
        return target_settings_check(settings, err);
    err_set(err, "no target is given: it goes after --");
    return err_fix(err, "add -- TARGET [ARG...], or name the folder of a fuzzer with --instance DIR");
}
