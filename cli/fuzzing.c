#include "cli/fuzzing.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/afl_settings.h"
#include "cli/engine_roles.h"
#include "cli/inputs/new_seeds.h"
#include "cli/inputs/unpack.h"
#include "cli/inputs/zip.h"
#include "cli/role_builds.h"
#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/stop_signals.h"
#include "worker/fuzzers/workplace.h"
#include "worker/local/layout.h"

const struct option_spec out_options[] = {
    {.name = "out",
     .letter = 'o',
     .type = OPTION_TEXT,
     .offset = offsetof(struct worker_settings, out),
     .argument = "OUT",
     .help = "the AFL++ output folder, which holds a folder for each instance",
     .required = true},
    {0},
};

#define SEED_TIMEOUT_MS "1000" /* what afl-fuzz allows a seed, unless it is given -t */
#define SEEDS_FIX "name a folder of small inputs that the target accepts: -i SEEDS"

static enum exit_status choose_seeds(struct fuzzing *fuzzing, bool is_in_fleet, struct err *err)
{
    const char *seeds = fuzzing->settings->fuzzers.seeds;
    bool is_given = seeds && strcmp(seeds, "-") != 0;
    if (fuzzers_can_resume(&fuzzing->recipe)) {
        fuzzing->seeds_of_resume = is_given ? seeds : NULL;
        return EXIT_DONE;
    }
    if (!is_given && (is_in_fleet || workplace_out_has_inputs(fuzzing->recipe.out)))
        return EXIT_DONE; /* the coordinator picks them */
    if (!is_given) {
        err_record(err, 0, "no seeds are given, and there is no queue in %s to go on from",
                   fuzzing->recipe.out);
        err_add_fix(err, SEEDS_FIX);
        return EXIT_WRONG_CALL;
    }
    if (zip_is_named(seeds)) {
        fuzzing->seeds = fuzzing->unpacked_seeds =
            must_format("%s/" LOCAL_FOLDER "/unpacked-seeds", fuzzing->recipe.out);
        return unpack_zip(seeds, fuzzing->unpacked_seeds, err) ? EXIT_DONE : EXIT_FAILED;
    }
    struct name_list list;
    if (!folder_list(seeds, &list, err)) {
        err_add_context(err, "no seeds");
        err_add_fix(err, SEEDS_FIX);
        return EXIT_FAILED;
    }
    if (list.count > 0 || !is_in_fleet)
        fuzzing->seeds = seeds;
    name_list_free(&list);
    return EXIT_DONE;
}

/* With -f, all would write their inputs to the one file, and each would test the others'. */
static bool count_fuzzers(struct fuzzing *fuzzing, unsigned default_count, struct err *err)
{
    struct recipe *recipe = &fuzzing->recipe;
    unsigned in_sections = fuzzing->sections.fuzzers + recipe->engines.fuzzers,
             given = (unsigned)fuzzing->settings->fuzzers.count;
    unsigned most = given ? given : MAX_FUZZERS;
    if (in_sections > most) {
        err_record(err, 0,
                   "the [" ROLE_SECTION_PREFIX "NAME] sections ask for %u fuzzers, and at most %u may run",
                   in_sections, most);
        return err_fix(err, "lower their counts, or raise --fuzzers");
    }
    const char *file = fuzzing->description.input_file;
    recipe->count = (given         ? given
                     : in_sections ? in_sections
                     : file        ? 1
                                   : default_count) -
                    recipe->engines.fuzzers;
    if (!engine_roles_add_libfuzzer(recipe, fuzzing->sections.fuzzers, given > 0, err))
        return false;
    if (!file || recipe->count <= 1)
        return true;
    err_record(err, 0, "%u fuzzers cannot share -f %s: each would overwrite the others' inputs",
               recipe->count, file);
    return err_fix(err,
                   "use --fuzzers 1; or leave out -f, and name the file with @@ and its extension with -e");
}

static bool try_target(struct fuzzing *fuzzing, struct err *err)
{
    const struct target_description *target = &fuzzing->description;
    const char *obstacle = afl_settings_obstacle(target);
    struct program program = {0};
    struct runner *runner = NULL;
    struct err why = {0};
    struct target_settings settings = fuzzing->target;
    settings.timeout = settings.timeout ? settings.timeout : SEED_TIMEOUT_MS; /* a -t in --afl-args wins */
    if (!obstacle && program_load(&program, target->command.items, &settings, &why))
        runner = runner_create(&program, NULL, &why);
    bool is_ready = true;
    if (runner) {
        fuzzing->is_analyzable = true;
        fuzzing->is_persistent = program.persistent;
        if (program.target.memory_bytes)
            target_limit_memory(&fuzzing->description);
        is_ready = !fuzzing->seeds || seeds_try(&fuzzing->trial, fuzzing->seeds, &program, runner, err);
    } else if (obstacle || afl_settings_spare_fork_server(target)) {
        log_warning("fuzzing without analysis, and without replays of crashes: %s",
                    obstacle ? obstacle : why.message);
    } else {
        *err = why;
        is_ready = false;
    }
    runner_destroy(runner);
    program_free(&program);
    return is_ready;
}

static bool plan_roles(struct fuzzing *fuzzing, struct err *err)
{
    const struct recipe *recipe = &fuzzing->recipe;
    fuzzing->roles = (struct roster_plan){.out = recipe->out,
                                          .count = recipe->count,
                                          .has_main = recipe_has_main(recipe),
                                          .is_in_fleet = recipe->is_in_fleet,
                                          .sections = fuzzing->sections.items,
                                          .section_count = fuzzing->sections.count};
    if (!role_builds_choose(&fuzzing->roles.mix, recipe, fuzzing->is_persistent, &fuzzing->target, err))
        return false;
    role_sections_limit_memory(&fuzzing->sections, recipe->target);
    fuzzing->roster = roster_load(&fuzzing->roles);
    role_builds_check_use(&fuzzing->roles, fuzzing->roster);
    fuzzing->worker_settings.seats = roster_request(fuzzing->roster);
    return true;
}

static enum exit_status prepare_fuzzers(struct fuzzing *fuzzing, struct fuzzing_plan plan, struct err *err)
{
    const struct fuzzing_settings *settings = fuzzing->settings;
    struct target_description *target = &fuzzing->description;
    struct recipe *recipe = &fuzzing->recipe;
    *recipe = (struct recipe){.settings = &settings->fuzzers,
                              .target = target,
                              .out = settings->worker.out,
                              .is_in_fleet = plan.is_in_fleet,
                              .has_build_id = plan.has_build_id};
    struct err missing; /* a wrong call is reported first */
    bool has_programs = recipe_find_programs(recipe, &missing);
    fuzzing->target = settings->target;
    fuzzing->target.afl_args = settings->fuzzers.afl_args;
    fuzzing->target.afl_version = *recipe->afl_version ? recipe->afl_version : NULL;
    enum exit_status status = afl_settings_describe(target, &fuzzing->target, plan.target, err);
    if (status != EXIT_DONE)
        return status;
    if (!role_sections_read(&fuzzing->sections, &recipe->engines, &plan.config, &fuzzing->target, target,
                            err) ||
        !count_fuzzers(fuzzing, plan.default_count, err))
        return EXIT_WRONG_CALL;
    status = choose_seeds(fuzzing, plan.is_in_fleet, err);
    if (status != EXIT_DONE)
        return status;
    if (!has_programs) {
        *err = missing;
        return EXIT_FAILED;
    }
    if (recipe->engines.fuzzers && !recipe_find_front(recipe, err))
        return EXIT_FAILED;
    afl_settings_remark(target);
    return try_target(fuzzing, err) && plan_roles(fuzzing, err) ? EXIT_DONE : EXIT_FAILED;
}

/* Only once the worker holds the output folder. */
static bool set_bad_seeds_aside(struct fuzzing *fuzzing, struct err *err)
{
    if (!seeds_set_aside(&fuzzing->trial, fuzzing->recipe.out, err))
        return false;
    if (fuzzing->trial.good_folder)
        fuzzing->seeds = fuzzing->trial.good_folder;
    return true;
}

static void free_preparations(struct fuzzing *fuzzing)
{
    roster_destroy(fuzzing->roster);
    words_free(&fuzzing->roles.mix.sanitizer_builds);
    role_sections_free(&fuzzing->sections);
    recipe_free(&fuzzing->recipe);
    seeds_free(&fuzzing->trial);
    free(fuzzing->unpacked_seeds);
    target_description_free(&fuzzing->description);
}

void fuzzing_ask_to_stop(struct fuzzing *fuzzing)
{
    if (!fuzzing->stop_asked_ms)
        fuzzing->stop_asked_ms = uv_now(&fuzzing->loop);
    uv_stop(&fuzzing->loop);
}

static void on_stop_asked(void *context, bool is_repeated)
{
    struct fuzzing *fuzzing = context;
    fuzzing->is_hurried = is_repeated;
    fuzzing_ask_to_stop(fuzzing);
}

static void on_time_limit(uv_timer_t *timer)
{
    fuzzing_ask_to_stop(timer->data);
}

static void on_service_ended(void *context)
{
    uv_stop(&((struct fuzzing *)context)->loop);
}

static void watch_for_stop(struct fuzzing *fuzzing)
{
    stop_signals_watch(&fuzzing->loop, on_stop_asked, fuzzing);
    uv_timer_init(&fuzzing->loop, &fuzzing->time_limit);
    fuzzing->time_limit.data = fuzzing;
    uint64_t time_s = fuzzing->settings->fuzzers.time_s;
    if (time_s)
        uv_timer_start(&fuzzing->time_limit, on_time_limit, time_s * 1000, 0);
}

enum exit_status fuzzing_open(struct fuzzing *fuzzing, const struct fuzzing_settings *settings,
                              struct fuzzing_plan plan, struct err *err)
{
    *fuzzing = (struct fuzzing){.settings = settings, .worker_settings = settings->worker};
    enum exit_status status = plan.target ? prepare_fuzzers(fuzzing, plan, err) : EXIT_DONE;
    int code = status == EXIT_DONE ? uv_loop_init(&fuzzing->loop) : 0;
    if (code != 0) {
        err_record(err, -code, "start an event loop");
        status = EXIT_FAILED;
    }
    if (status != EXIT_DONE) {
        free_preparations(fuzzing);
        return status;
    }
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is one more way for a disk to be full */
    watch_for_stop(fuzzing);
    fuzzing->worker = worker_start(&fuzzing->loop, &fuzzing->worker_settings, err);
    if (!fuzzing->worker || !set_bad_seeds_aside(fuzzing, err)) {
        fuzzing_close(fuzzing);
        return EXIT_FAILED;
    }
    if (plan.target)
        fuzzing->supervisor = supervisor_create(&fuzzing->loop, on_service_ended, fuzzing);
    return EXIT_DONE;
}

void fuzzing_wait(struct fuzzing *fuzzing, bool (*is_done)(const void *context), const void *context)
{
    while (!is_done(context) && !fuzzing->is_hurried)
        uv_run(&fuzzing->loop, UV_RUN_DEFAULT);
}

static bool have_fuzzers_ended(const void *fuzzers)
{
    return fuzzers_have_ended(fuzzers);
}

static bool is_over(const void *context)
{
    const struct fuzzing *fuzzing = context;
    return fuzzing->stop_asked_ms ||
           (fuzzing->fuzzers && (fuzzers_refusal(fuzzing->fuzzers) || fuzzers_have_ended(fuzzing->fuzzers)));
}

bool fuzzing_run(struct fuzzing *fuzzing, struct err *err)
{
    if (fuzzing->supervisor) {
        fuzzing->fuzzers =
            fuzzers_create(fuzzing->supervisor, &fuzzing->recipe, fuzzing->roster, fuzzing->seeds);
        worker_adopt(fuzzing->worker, fuzzing->fuzzers);
    }
    struct new_seeds *new_seeds = NULL;
    if (fuzzing->seeds_of_resume)
        new_seeds = new_seeds_start(&fuzzing->loop, fuzzing->seeds_of_resume, fuzzing->worker,
                                    &fuzzing->worker_settings.link);
    fuzzing_wait(fuzzing, is_over, fuzzing);
    new_seeds_stop(new_seeds);
    if (!fuzzing->stop_asked_ms)
        fuzzing->stop_asked_ms = uv_now(&fuzzing->loop);
    const struct err *refusal = fuzzing->fuzzers ? fuzzers_refusal(fuzzing->fuzzers) : NULL;
    if (refusal)
        *err = *refusal;
    return !refusal;
}

void fuzzing_stop_fuzzers(struct fuzzing *fuzzing)
{
    if (!fuzzing->fuzzers)
        return;
    fuzzers_stop(fuzzing->fuzzers);
    fuzzing_wait(fuzzing, have_fuzzers_ended, fuzzing->fuzzers);
}

static void on_drained(void *context)
{
    struct fuzzing *fuzzing = context;
    fuzzing->is_drained = true;
    uv_stop(&fuzzing->loop);
}

static bool is_drained(const void *context)
{
    return ((const struct fuzzing *)context)->is_drained;
}

void fuzzing_drain(struct fuzzing *fuzzing, uint64_t limit_ms)
{
    uint64_t spent_ms = uv_now(&fuzzing->loop) - fuzzing->stop_asked_ms;
    worker_drain(fuzzing->worker, spent_ms < limit_ms ? limit_ms - spent_ms : 0, on_drained, fuzzing);
    fuzzing_wait(fuzzing, is_drained, fuzzing);
}

void fuzzing_stop_worker(struct fuzzing *fuzzing)
{
    worker_stop(fuzzing->worker);
    fuzzing->worker = NULL;
}

void fuzzing_close(struct fuzzing *fuzzing)
{
    fuzzing_stop_worker(fuzzing);
    supervisor_close(fuzzing->supervisor);
    fuzzers_destroy(fuzzing->fuzzers);
    free_preparations(fuzzing);
    uv_close((uv_handle_t *)&fuzzing->time_limit, NULL);
    stop_signals_unwatch();
    while (uv_run(&fuzzing->loop, UV_RUN_DEFAULT) != 0) /* a pending uv_stop() ends one run early */
        continue;
    uv_loop_close(&fuzzing->loop);
}
