#include "worker/fuzzers/recipe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cpus.h"
#include "common/executable.h"
#include "common/memory.h"
#include "worker/supervisor/child.h"

#define MUTATOR_FILE "libshiftwork-mutator.so"
#define MUTATOR_VARIABLE "AFL_CUSTOM_MUTATOR_LIBRARY"
#define LIBRARY_SEPARATORS ";:,"

static bool find_afl_fuzz(struct recipe *recipe, struct err *err)
{
    const char *name = recipe->settings->afl_fuzz;
    bool is_path = strchr(name, '/') != NULL;
    recipe->afl_fuzz = is_path ? must_format("%s", name) : executable_on_path(name);
    if (recipe->afl_fuzz && executable_exists(recipe->afl_fuzz))
        return true;
    err_record(err, 0, is_path ? "there is no afl-fuzz at %s" : "%s is not in PATH", name);
    return err_fix(err, "install AFL++ (apt install afl++), or name its afl-fuzz with --afl-fuzz PATH");
}

static char *find_beside_executable(void)
{
    static const char *const folders[] = {".", SHIFTWORK_MUTATOR_DIR};
    char *executable = realpath("/proc/self/exe", NULL), *found = NULL;
    char *slash = executable ? strrchr(executable, '/') : NULL;
    for (size_t i = 0; slash && !found && i < COUNT_OF(folders); i++) {
        char *path = must_format("%.*s/%s/" MUTATOR_FILE, (int)(slash - executable), executable, folders[i]);
        found = realpath(path, NULL);
        free(path);
    }
    free(executable);
    return found;
}

static bool find_mutator(struct recipe *recipe, struct err *err)
{
    const char *given = recipe->settings->mutator;
    recipe->mutator = given ? realpath(given, NULL) : find_beside_executable();
    if (!recipe->mutator) {
        if (given)
            err_record(err, errno, "find the mutator %s", given);
        else
            err_record(err, 0, MUTATOR_FILE " is neither beside shiftwork nor in %s", SHIFTWORK_MUTATOR_DIR);
        return err_fix(err, "build or install all of shiftwork, or name the library with --mutator FILE");
    }
    if (!strpbrk(recipe->mutator, LIBRARY_SEPARATORS))
        return true;
    /* afl-fuzz would cut this path in two. */
    recipe->mutator_fd = open(recipe->mutator, O_RDONLY | O_CLOEXEC);
    if (recipe->mutator_fd < 0)
        return err_errno(err, errno, "open %s", recipe->mutator);
    free(recipe->mutator);
    recipe->mutator = must_format("/proc/%d/fd/%d", (int)getpid(), recipe->mutator_fd);
    return true;
}

bool recipe_find_programs(struct recipe *recipe, struct err *err)
{
    recipe->mutator_fd = -1;
    return find_afl_fuzz(recipe, err) && find_mutator(recipe, err);
}

void recipe_free(struct recipe *recipe)
{
    if (recipe->mutator && recipe->mutator_fd >= 0)
        close(recipe->mutator_fd);
    free(recipe->afl_fuzz);
    free(recipe->mutator);
    words_free(&recipe->extra_arguments);
}

static void add_flag(struct words *words, const char *flag, const char *value)
{
    if (!value)
        return;
    words_add(words, must_format("%s", flag));
    words_add(words, must_format("%s", value));
}

struct words recipe_arguments(const struct recipe *recipe, unsigned index, const char *name,
                              const char *input)
{
    const struct words *extra = &recipe->extra_arguments;
    /* A main never trims, so a lone fuzzer is better off as a secondary, unless it needs -F. */
    bool is_main = index == 0 && (recipe->count > 1 || fuzzer_flag_value(extra, 'F'));
    struct words words = {0};
    words_add(&words, must_format("%s", recipe->afl_fuzz));
    add_flag(&words, is_main ? "-M" : "-S", name);
    add_flag(&words, "-i", input);
    add_flag(&words, "-o", recipe->out);
    add_flag(&words, "-t", fuzzer_flag_value(extra, 't') ? NULL : recipe->timeout);
    add_flag(&words, "-m", fuzzer_flag_value(extra, 'm') ? NULL : recipe->memory);
    for (size_t i = 0; i < recipe->settings->dictionaries.count; i++)
        add_flag(&words, "-x", recipe->settings->dictionaries.items[i]);
    for (size_t i = 0; i < extra->count;) {
        size_t main_only = is_main ? 0 : fuzzer_flag_words(extra, i, 'F');
        if (main_only > 0)
            i += main_only;
        else
            words_add(&words, must_format("%s", extra->items[i++]));
    }
    words_add(&words, must_format("--"));
    for (char *const *word = recipe->target; *word; word++)
        words_add(&words, must_format("%s", *word));
    return words;
}

/* The user's own mutators, then ours. Any copy of ours among them is left out: it would run twice. */
static char *list_mutators(const char *ours)
{
    const char *given = getenv(MUTATOR_VARIABLE);
    char *theirs = must_format("%s", given ? given : ""), *rest = theirs, *list = must_format("%s", "");
    for (const char *library; (library = strsep(&rest, LIBRARY_SEPARATORS));) {
        if (*library == '\0' || strcmp(basename(library), MUTATOR_FILE) == 0)
            continue;
        char *longer = must_format("%s%s;", list, library);
        free(list);
        list = longer;
    }
    char *whole = must_format("%s%s", list, ours);
    free(list);
    free(theirs);
    return whole;
}

static void set_affinity(const struct recipe *recipe, struct words *environment)
{
    if (getenv("AFL_NO_AFFINITY") || fuzzer_flag_value(&recipe->extra_arguments, 'b'))
        return;
    /* Confined to one CPU, afl-fuzz would take that for another's claim, and move out. Otherwise it takes a
     * free core as usual, but goes on without one if there is none. */
    child_set_variable(environment, cpus_in_affinity_mask() == 1 ? "AFL_NO_AFFINITY" : "AFL_TRY_AFFINITY",
                       "1");
}

struct words recipe_environment(const struct recipe *recipe)
{
    struct words environment = child_environment();
    char *mutators = list_mutators(recipe->mutator);
    child_set_variable(&environment, MUTATOR_VARIABLE, mutators);
    free(mutators);
    /* The built-in FrameShift would overwrite our mutants. Versions without it only warn of a typo. */
    child_set_variable(&environment, "AFL_FRAMESHIFT_DISABLE", "1");
    if (recipe->shares_corpus && !getenv("AFL_SYNC_TIME")) /* in minutes; by default 20 or 30 */
        child_set_variable(&environment, "AFL_SYNC_TIME", "1");
    if (!getenv("AFL_FUZZER_STATS_UPDATE_INTERVAL")) /* in seconds; by default its first minute is silent */
        child_set_variable(&environment, "AFL_FUZZER_STATS_UPDATE_INTERVAL", "4");
    if (recipe->takes_any_seeds)
        child_set_variable(&environment, "AFL_IGNORE_SEED_PROBLEMS", "1");
    set_affinity(recipe, &environment);
    return environment;
}
