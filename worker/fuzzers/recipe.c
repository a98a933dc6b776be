#include "worker/fuzzers/recipe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/afl_flags.h"
#include "common/cpus.h"
#include "common/executable.h"
#include "common/files.h"
#include "common/memory.h"
#include "common/target/variables.h"
#include "worker/supervisor/child.h"

#define MUTATOR_FILE "libshiftwork-mutator.so"
#define FRONT_FILE "libshiftwork-libfuzzer.so"
#define MUTATOR_VARIABLE "AFL_CUSTOM_MUTATOR_LIBRARY"
#define LIBRARY_SEPARATORS ";:,"

enum { MAX_AFL_FUZZ_BYTES = 64 << 20 }; /* a build with debug information has about 3 MiB */

/* From the banner in the file, as to run a user's wrapper once more might not be harmless. */
static void read_afl_version(struct recipe *recipe)
{
    static const char banner[] = "afl-fuzz++";
    uint8_t *data;
    size_t size;
    struct err ignored;
    if (!file_read(recipe->afl_fuzz, MAX_AFL_FUZZ_BYTES, &data, &size, &ignored))
        return;
    const char *end = (const char *)data + size, *at = (const char *)data;
    while (!*recipe->afl_version && (at = memmem(at, (size_t)(end - at), banner, strlen(banner)))) {
        at += strlen(banner);
        if (afl_version_number(at))
            snprintf(recipe->afl_version, sizeof recipe->afl_version, "%.*s", (int)strcspn(at, " \n\033"),
                     at);
    }
    free(data);
}

static bool find_afl_fuzz(struct recipe *recipe, struct err *err)
{
    const char *name = recipe->settings->afl_fuzz;
    bool is_path = strchr(name, '/') != NULL;
    recipe->afl_fuzz = executable_locate(name);
    if (recipe->afl_fuzz && executable_exists(recipe->afl_fuzz)) {
        read_afl_version(recipe);
        return true;
    }
    err_record(err, 0, is_path ? "there is no afl-fuzz at %s" : "%s is not in PATH", name);
    return err_fix(err, "install AFL++ (apt install afl++), or name its afl-fuzz with --afl-fuzz PATH");
}

static char *find_beside_executable(const char *name)
{
    static const char *const folders[] = {".", SHIFTWORK_MUTATOR_DIR};
    char *executable = realpath("/proc/self/exe", NULL), *found = NULL;
    char *slash = executable ? strrchr(executable, '/') : NULL;
    for (size_t i = 0; slash && !found && i < COUNT_OF(folders); i++) {
        char *path = must_format("%.*s/%s/%s", (int)(slash - executable), executable, folders[i], name);
        found = realpath(path, NULL);
        free(path);
    }
    free(executable);
    return found;
}

/* afl-fuzz and the loader would each cut some paths in two. */
static bool make_listable(struct library *library, const char *separators, struct err *err)
{
    library->fd = -1;
    if (!strpbrk(library->path, separators))
        return true;
    library->fd = open(library->path, O_RDONLY | O_CLOEXEC);
    if (library->fd < 0)
        return err_errno(err, errno, "open %s", library->path);
    free(library->path);
    library->path = must_format("/proc/%d/fd/%d", (int)getpid(), library->fd);
    return true;
}

static bool find_mutator(struct recipe *recipe, struct err *err)
{
    const char *given = recipe->settings->mutator;
    recipe->mutator.path = given ? realpath(given, NULL) : find_beside_executable(MUTATOR_FILE);
    if (recipe->mutator.path)
        return make_listable(&recipe->mutator, LIBRARY_SEPARATORS, err);
    if (given)
        err_record(err, errno, "find the mutator %s", given);
    else
        err_record(err, 0, MUTATOR_FILE " is neither beside shiftwork nor in %s", SHIFTWORK_MUTATOR_DIR);
    return err_fix(err, "build or install all of shiftwork, or name the library with --mutator FILE");
}

bool recipe_find_programs(struct recipe *recipe, struct err *err)
{
    return find_afl_fuzz(recipe, err) && find_mutator(recipe, err);
}

bool recipe_find_front(struct recipe *recipe, struct err *err)
{
    if ((recipe->front.path = find_beside_executable(FRONT_FILE)))
        return make_listable(&recipe->front, ": ", err);
    err_record(err, 0, FRONT_FILE " is neither beside shiftwork nor in %s", SHIFTWORK_MUTATOR_DIR);
    return err_fix(err, "build or install all of shiftwork");
}

static void free_library(struct library *library)
{
    if (library->path && library->fd >= 0)
        close(library->fd);
    free(library->path);
}

void recipe_free(struct recipe *recipe)
{
    free_library(&recipe->mutator);
    free_library(&recipe->front);
    engine_roles_free(&recipe->engines);
    free(recipe->afl_fuzz);
}

static void add_flag(struct words *words, const char *flag, const char *value)
{
    if (!value)
        return;
    words_add(words, must_format("%s", flag));
    words_add(words, must_format("%s", value));
}

/* afl-fuzz takes only one -t and one -m, and -F only as the main. */
static void add_users_flags(struct words *words, char *const *given, bool is_main)
{
    for (struct afl_flags flags = {.words = given}; afl_flags_next(&flags);) {
        if (strchr(is_main ? "tm" : "tmF", flags.letter))
            continue;
        bool is_joined = flags.letter == 'L'; /* the one spelling that every version takes */
        words_add(words, must_format("-%c%s", flags.letter, is_joined ? flags.value : ""));
        if (flags.has_value && !is_joined)
            words_add(words, must_format("%s", flags.value));
    }
}

/* A main never trims, so a lone fuzzer is better off as a secondary, unless it needs -F. */
bool recipe_has_main(const struct recipe *recipe)
{
    return recipe->count > 1 || afl_flag_value(recipe->target->flags.items, 'F');
}

struct words recipe_arguments(const struct recipe *recipe, const struct fuzzer_role *role, unsigned index,
                              const char *name, const char *input)
{
    char *const *flags = role->flags.items;
    bool is_main = index == 0 && recipe_has_main(recipe);
    struct words words = {0};
    words_add(&words, must_format("%s", recipe->afl_fuzz));
    add_flag(&words, is_main ? "-M" : "-S", name);
    add_flag(&words, "-i", input);
    add_flag(&words, "-o", recipe->out);
    add_flag(&words, "-t", afl_flag_value(flags, 't'));
    add_flag(&words, "-m", afl_flag_value(flags, 'm'));
    for (size_t i = 0; i < recipe->settings->dictionaries.count; i++)
        add_flag(&words, "-x", recipe->settings->dictionaries.items[i]);
    add_users_flags(&words, flags, is_main);
    words_add(&words, must_format("--"));
    for (size_t i = 0; i < recipe->target->command.count; i++)
        words_add(&words, must_format("%s", i == 0 && role->program ? role->program
                                                                    : recipe->target->command.items[i]));
    return words;
}

/* The user's own mutators, then ours. */
static char *list_mutators(const struct recipe *recipe, const struct words *theirs)
{
    char *list = must_format("%s", recipe->mutator.path);
    for (size_t i = theirs->count; i-- > 0;) {
        char *longer = must_format("%s;%s", theirs->items[i], list);
        free(list);
        list = longer;
    }
    return list;
}

static void set_default(struct words *environment, const char *name, const char *value)
{
    if (!variables_get(environment, name))
        child_set_variable(environment, name, value);
}

static void set_affinity(const struct fuzzer_role *role, struct words *environment)
{
    if (variables_get(environment, "AFL_NO_AFFINITY") || afl_flag_value(role->flags.items, 'b'))
        return;
    /* Confined to one CPU, afl-fuzz would take that for another's claim, and move out. Otherwise it takes a
     * free core as usual, but goes on without one if there is none. */
    child_set_variable(environment, cpus_in_affinity_mask() == 1 ? "AFL_NO_AFFINITY" : "AFL_TRY_AFFINITY",
                       "1");
}

struct words recipe_environment(const struct recipe *recipe, const struct fuzzer_role *role)
{
    struct words environment = child_environment();
    variables_put_all(&environment, &role->variables);
    char *mutators = list_mutators(recipe, &role->mutators);
    child_set_variable(&environment, MUTATOR_VARIABLE, mutators);
    free(mutators);
    /* The built-in FrameShift would overwrite our mutants. Versions without it only warn of a typo. */
    child_set_variable(&environment, "AFL_FRAMESHIFT_DISABLE", "1");
    /* In minutes; by default 20 or 30. Roles are of use only if their finds soon reach each other. */
    if (recipe->is_in_fleet || recipe->engines.fuzzers ||
        (recipe->count > 1 && strcmp(role->name, PLAIN_ROLE) != 0))
        set_default(&environment, "AFL_SYNC_TIME", "1");
    /* In seconds; by default its first minute is silent. */
    set_default(&environment, "AFL_FUZZER_STATS_UPDATE_INTERVAL", "4");
    if (!target_has_switch(recipe->target, "AFL_EXIT_ON_SEED_ISSUES")) /* skip a seed that hangs */
        child_set_variable(&environment, "AFL_IGNORE_SEED_PROBLEMS", "1");
    set_affinity(role, &environment);
    return environment;
}
