#include "cli/fuzzing.h"
#include "common/cpus.h"
#include "common/heartbeat.h"
#include "common/log.h"

enum { STOP_LIMIT_MS = 13000 }; /* a preempted pod has 15 s from the signal to its end */

static bool check_call(const struct fuzzing_settings *settings, char *const *target, struct err *err)
{
    const struct fuzzer_settings *fuzzers = &settings->fuzzers;
    if (target || !(fuzzers->seeds || fuzzers->count || fuzzers->afl_args.count || fuzzers->libfuzzer_build))
        return true;
    err_record(
        err, 0,
        "-i, --fuzzers, --afl-args and --libfuzzer-build are for starting fuzzers, but no target is given");
    return err_fix(err, "add -- TARGET, or leave them out to serve fuzzers that you start yourself");
}

static enum exit_status run_worker(const void *untyped, const struct arguments *arguments, struct err *err)
{
    const struct fuzzing_settings *settings = untyped;
    if (!check_call(settings, arguments->target, err))
        return EXIT_WRONG_CALL;
    struct fuzzing fuzzing;
    struct fuzzing_plan plan = {.target = arguments->target,
                                .config = arguments->config,
                                .default_count = cpus_available(),
                                .is_in_fleet = true};
    enum exit_status status = fuzzing_open(&fuzzing, settings, plan, err);
    if (status != EXIT_DONE)
        return status;
    unsigned count = recipe_count_all(&fuzzing.recipe);
    if (count > 0)
        log_info("running %u fuzzer%s in %s", count, count == 1 ? "" : "s", settings->worker.out);
    else
        log_info("serving the fuzzers in %s", settings->worker.out);
    struct heartbeat *heartbeat = heartbeat_start(&fuzzing.loop, &settings->heartbeat);
    bool has_run = fuzzing_run(&fuzzing, err);
    heartbeat_stop(heartbeat);
    fuzzing_stop_fuzzers(&fuzzing);
    if (has_run)
        fuzzing_drain(&fuzzing, STOP_LIMIT_MS);
    fuzzing_close(&fuzzing);
    return has_run ? EXIT_DONE : EXIT_FAILED;
}

const struct command worker_command = {
    .name = "worker",
    .synopsis = "--connect ENDPOINT [--key FILE] -o OUT [-i SEEDS --fuzzers N ... -- TARGET [ARG...]]",
    .summary =
        "Join this host's fuzzers to a campaign; given a target, also start them and keep them running.",
    .groups = (const struct option_group[]){{link_options, offsetof(struct fuzzing_settings, worker.link)},
                                            {out_options, offsetof(struct fuzzing_settings, worker)},
                                            {fuzzer_options, offsetof(struct fuzzing_settings, fuzzers)},
                                            {target_options, offsetof(struct fuzzing_settings, target)},
                                            {heartbeat_options, offsetof(struct fuzzing_settings, heartbeat)},
                                            {0}},
    .settings_size = sizeof(struct fuzzing_settings),
    .target = OPTIONAL,
    .run = run_worker,
};
