#include "cli/doctor/checklist.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/target/scratch.h"
#include "analyzer/target/solo.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/memory.h"
#include "worker/census/afl_files.h"
#include "worker/fuzzers/console.h"
#include "worker/supervisor/child.h"

#define OLDEST_TESTED "4.04c"
#define NEWEST_TESTED "5.02c"
#define TRIAL_FLAG "-E200" /* runs: enough for it to load the mutator and calibrate the seed */

enum { USAGE_MS = 10 * 1000, TRIAL_MS = 5 * 1000, STOP_MS = 10 * 1000, LOOK_EVERY_US = 10 * 1000 };

static bool ask_version(const struct checklist *list, char *afl_fuzz, char *version, size_t capacity,
                        struct err *err)
{
    static const char banner[] = "afl-fuzz++";
    struct program program;
    struct solo_result result = {0};
    struct solo_plan plan = {.program = &program, .limit_ms = USAGE_MS, .cancel = list->cancel};
    bool ran = program_load(&program, (char *[]){afl_fuzz, "-h", NULL}, &(struct target_settings){0}, err) &&
               solo_run(&plan, &result, err);
    const char *found = ran ? strstr(result.output, banner) : NULL;
    if (found) {
        found += strlen(banner);
        snprintf(version, capacity, "%.*s", (int)strcspn(found, " \n\033"), found);
    } else if (ran) {
        err_set(err, "%s is not AFL++'s afl-fuzz", afl_fuzz);
        err_add_fix(err, "install AFL++ (apt install afl++), or name its afl-fuzz with --afl-fuzz PATH");
    }
    free(result.output);
    program_free(&program);
    return found != NULL;
}

bool check_afl(struct checklist *list, struct recipe *recipe)
{
    checklist_heading(list, "AFL++");
    struct err err;
    char version[24];
    if (!recipe_find_programs(recipe, &err) ||
        !ask_version(list, recipe->afl_fuzz, version, sizeof version, &err)) {
        checklist_flag_err(list, GRADE_FAILURE, &err);
        return false;
    }
    if (strverscmp(version, OLDEST_TESTED) < 0 || strverscmp(version, NEWEST_TESTED) > 0)
        checklist_flag(list, GRADE_WARNING,
                       "if anything fails, use a version from " OLDEST_TESTED " to " NEWEST_TESTED,
                       "afl-fuzz %s (%s) is untested with shiftwork", version, recipe->afl_fuzz);
    else
        checklist_pass(list, "afl-fuzz %s (%s)%s", version, recipe->afl_fuzz,
                       afl_has_frameshift(version) ? "; shiftwork takes the place of its own FrameShift"
                                                   : "");
    checklist_pass(list, "the mutator is %s", recipe->mutator.path);
    return true;
}

/* Returns its wait status. A slow target need not finish the trial: to be stopped while fuzzing is as good.
 */
static int await_trial(const struct checklist *list, pid_t pid)
{
    uint64_t due_ms = clock_monotonic_ms() + TRIAL_MS;
    int status = 0;
    for (bool asked = false; waitpid(pid, &status, WNOHANG) == 0; usleep(LOOK_EVERY_US)) {
        if (clock_monotonic_ms() < due_ms && (asked || !*list->cancel))
            continue;
        kill(pid, asked ? SIGKILL : SIGINT);
        asked = true;
        due_ms = clock_monotonic_ms() + STOP_MS;
    }
    return status;
}

static bool run_trial(const struct checklist *list, const struct recipe *recipe, const char *seeds,
                      struct console *console, struct err *err)
{
    console_begin(console);
    struct fuzzer_role role = role_create(PLAIN_ROLE, recipe->target);
    struct child_command command = {.program = recipe->afl_fuzz,
                                    .arguments = recipe_arguments(recipe, &role, 0, "trial", seeds),
                                    .environment = recipe_environment(recipe, &role),
                                    .output_fd = console->fd};
    role_free(&role);
    child_set_variable(&command.environment, "AFL_NO_AFFINITY", "1");
    child_set_variable(&command.environment, "AFL_TMPDIR", recipe->out); /* not that of a running campaign */
    pid_t pid;
    bool started = child_start(&command, &pid, err);
    words_free(&command.arguments);
    words_free(&command.environment);
    if (!started || await_trial(list, pid) == 0)
        return started;
    char *last_words = console_last_words(console), *reason = console_reason(last_words);
    err_set(err, "afl-fuzz refuses to fuzz it:\n%s", reason);
    free(reason);
    free(last_words);
    return err_fix(
        err, "do as it says, and make sure that afl-fuzz and the target's afl-clang-fast are of one version");
}

static bool copy_seed(const char *seed, const char *folder, struct err *err)
{
    uint8_t *data = NULL;
    size_t size;
    char *copy = must_format("%s/seed", folder);
    bool copied = input_read(seed, &data, &size, err) && folder_create(folder, 0700, err) &&
                  file_replace(copy, (struct bytes){data, size}, 0600, WRITE_CACHED, err);
    free(copy);
    free(data);
    return copied;
}

void check_afl_trial(struct checklist *list, struct recipe recipe, const char *seed)
{
    struct err err;
    struct scratch *scratch = scratch_create(false, &err);
    if (!scratch) {
        checklist_flag_err(list, GRADE_FAILURE, &err);
        return;
    }
    struct target_description brief = *recipe.target; /* it borrows all but its flags */
    brief.flags = (struct words){0};
    for (size_t i = 0; i < recipe.target->flags.count; i++)
        words_add(&brief.flags, must_format("%s", recipe.target->flags.items[i]));
    words_add(&brief.flags, must_format(TRIAL_FLAG));
    recipe.target = &brief;
    recipe.out = scratch_workdir(scratch);
    char *seeds = must_format("%s/.seeds", recipe.out);
    struct console console = {.path = must_format("%s/.log", recipe.out), .fd = -1};
    if (copy_seed(seed, seeds, &err) && run_trial(list, &recipe, seeds, &console, &err))
        checklist_pass(list, "afl-fuzz fuzzes it, with the mutator loaded");
    else
        checklist_flag_err(list, GRADE_FAILURE, &err);
    console_close(&console);
    words_free(&brief.flags);
    free(seeds);
    scratch_destroy(scratch);
}
