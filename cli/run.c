#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/engine_roles.h"
#include "cli/run/cores.h"
#include "cli/run/daemon.h"
#include "cli/run/finish.h"
#include "cli/run/forward.h"
#include "cli/run/gate.h"
#include "cli/run/harness_files.h"
#include "cli/run/plateau.h"
#include "cli/run/progress.h"
#include "cli/run/same_program.h"
#include "cli/run/settings.h"
#include "common/afl_flags.h"
#include "common/clock.h"
#include "common/cpus.h"
#include "common/link/endpoint.h"
#include "common/link/identity.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/stop_signals.h"
#include "coordinator/archive/baseline.h"
#include "coordinator/store/folder.h"
#include "worker/local/layout.h"

enum {
    STOP_LIMIT_MS = 12000,
    PREDECESSOR_WAIT_MS = TERMINATE_GRACE_MS, /* for the coordinator of a run that was just killed */
    PREDECESSOR_POLL_MS = 50,
};

struct campaign {
    const struct run_settings *settings;
    struct fuzzing_settings fuzzing_settings; /* with our coordinator's endpoint */
    char *const *target;
    struct config_file config;
    char *state, *endpoint;
    unsigned analyzers;
    cpu_set_t analyzer_cpus;
    struct digest build;
    struct words role_builds; /* that the analyzers take as sanitizer builds */
    uint64_t began_ms;

    struct fuzzing fuzzing;
    struct daemon coordinator, analyzer;
    struct daemon last_analyzer; /* takes over the fuzzers' cores too, for the work on crashes that is left */
    struct progress progress;
    struct plateau plateau;
    bool was_refused, has_all_inputs;
};

static void add_coordinator_arguments(void *context, struct words *arguments)
{
    const struct campaign *campaign = context;
    words_add(arguments, must_format("--state=%s", campaign->state));
    words_add(arguments, must_format("--build=%s", digest_hex(&campaign->build).text));
    run_forward_to_coordinator(campaign->settings, arguments);
}

static bool identify_build(const struct campaign *campaign, struct digest *build, struct err *err)
{
    return identity_of_build(campaign->target[0], campaign->settings->build_id, build, err);
}

/* An analyzer that starts after a recompile runs the new build, so the campaign must move to it. */
static void follow_recompile(struct campaign *campaign)
{
    struct digest build;
    struct err ignored; /* the analyzer will say it */
    if (!identify_build(campaign, &build, &ignored) || digest_equal(&build, &campaign->build))
        return;
    log_info("%s has changed: moving the campaign to the new build", campaign->target[0]);
    campaign->build = build;
    service_replace(campaign->coordinator.service);
}

/* The analyzer knows the shared flags, but nothing of a role. NULL if it needs no telling. */
static const char *choose_cmplog_build(const struct fuzzing *fuzzing)
{
    const char *build = fuzzing->settings->fuzzers.cmplog_build;
    if (afl_cmplog_build(fuzzing->description.flags.items))
        return build;
    for (size_t i = 0; !build && i < fuzzing->sections.count; i++)
        build = afl_cmplog_build(fuzzing->sections.items[i].role.flags.items);
    return build;
}

static void add_analyzer_arguments(void *context, struct words *arguments)
{
    struct campaign *campaign = context;
    if (campaign->analyzer.starts + campaign->last_analyzer.starts > 1)
        follow_recompile(campaign);
    words_add(arguments, must_format("--connect=%s", campaign->endpoint));
    words_add(arguments, must_format("--state=%s", campaign->state));
    words_add(arguments, must_format("--jobs=%u", campaign->analyzers));
    run_forward_to_analyzer(campaign->settings, arguments);
    const char *cmplog_build = choose_cmplog_build(&campaign->fuzzing);
    if (cmplog_build)
        words_add(arguments, must_format("--cmplog-build=%s", cmplog_build));
    for (size_t i = 0; i < campaign->role_builds.count; i++)
        words_add(arguments, must_format("--sanitizer-build=%s", campaign->role_builds.items[i]));
    forward_options(arguments, target_options, &campaign->fuzzing.target);
    forward_options(arguments, target_fuzzer_options, &campaign->fuzzing.target);
    words_add(arguments, must_format("--"));
    for (char *const *word = campaign->fuzzing.description.command.items; *word; word++)
        words_add(arguments, must_format("%s", *word));
}

/* The analyzer of a run that was just killed may still hold our node id. Ours would take a second one, and
 * the campaign would miss whichever of the two is not used next time. */
static bool is_earlier_analyzer_stopping(void *context)
{
    const struct campaign *campaign = context;
    char *ids = must_format("%s/analyzers", campaign->state);
    bool is_stopping = clock_monotonic_ms() < campaign->began_ms + STOP_DEADLINE_S * 1000ULL &&
                       identity_is_first_node_held(ids);
    free(ids);
    return is_stopping;
}

static void on_refused(void *context)
{
    struct campaign *campaign = context;
    campaign->was_refused = true;
    fuzzing_ask_to_stop(&campaign->fuzzing);
}

static bool wait_until_state_is_free(const char *state, struct err *err)
{
    struct err why;
    for (unsigned waited_ms = 0;; waited_ms += PREDECESSOR_POLL_MS) {
        int lock = folder_take_state(state, &why);
        if (lock >= 0) {
            close(lock);
            return true;
        }
        if (why.code != EWOULDBLOCK || waited_ms >= PREDECESSOR_WAIT_MS) {
            *err = why;
            return false;
        }
        uv_sleep(PREDECESSOR_POLL_MS);
    }
}

static bool check_program(const struct campaign *campaign, struct err *err)
{
    struct resumption resumption = {.out = campaign->fuzzing.recipe.out,
                                    .state = campaign->state,
                                    .target = campaign->target,
                                    .settings = &campaign->fuzzing.target,
                                    .build = campaign->build,
                                    .allows_other_program = campaign->settings->allows_other_program};
    return same_program_check(&resumption, err);
}

static bool start_daemons(struct campaign *campaign, struct err *err)
{
    struct fuzzing *fuzzing = &campaign->fuzzing;
    bool has_own_cpus = sched_getaffinity(0, sizeof campaign->analyzer_cpus, &campaign->analyzer_cpus) == 0 &&
                        !getenv("AFL_NO_AFFINITY") &&
                        cores_leave_to_fuzzers(&campaign->analyzer_cpus, recipe_count_all(&fuzzing->recipe));
    campaign->coordinator = (struct daemon){.role = "coordinator",
                                            .http_token = campaign->settings->http.token,
                                            .add_arguments = add_coordinator_arguments,
                                            .refused = on_refused,
                                            .context = campaign};
    campaign->analyzer = (struct daemon){.role = "analyzer",
                                         .cpus = has_own_cpus ? &campaign->analyzer_cpus : NULL,
                                         .must_wait = is_earlier_analyzer_stopping,
                                         .add_arguments = add_analyzer_arguments,
                                         .refused = on_refused,
                                         .context = campaign};
    return identify_build(campaign, &campaign->build, err) &&
           wait_until_state_is_free(campaign->state, err) && check_program(campaign, err) &&
           daemon_start(&campaign->coordinator, &fuzzing->loop, fuzzing->supervisor, err) &&
           (campaign->analyzers == 0 ||
            daemon_start(&campaign->analyzer, &fuzzing->loop, fuzzing->supervisor, err));
}

static void announce(const struct campaign *campaign)
{
    unsigned fuzzers = recipe_count_all(&campaign->fuzzing.recipe);
    log_info("%s %s with %u fuzzer%s and %u analyzer%s in %s; Ctrl-C stops",
             campaign->fuzzing.seeds ? "fuzzing" : "resuming", campaign->target[0], fuzzers,
             fuzzers == 1 ? "" : "s", campaign->analyzers, campaign->analyzers == 1 ? "" : "s",
             campaign->fuzzing.recipe.out);
}

static void on_last_refused(void *context)
{
    (void)context; /* the work is then left, which is said at the end */
}

static void start_last_analyzer(void *context)
{
    struct campaign *campaign = context;
    unsigned wanted = campaign->analyzers + recipe_count_all(&campaign->fuzzing.recipe),
             cores = cpus_available();
    campaign->analyzers = wanted < cores ? wanted : cores;
    campaign->last_analyzer = (struct daemon){.role = "analyzer",
                                              .add_arguments = add_analyzer_arguments,
                                              .refused = on_last_refused,
                                              .context = campaign};
    struct err err;
    if (!daemon_start(&campaign->last_analyzer, &campaign->fuzzing.loop, campaign->fuzzing.supervisor, &err))
        log_err(LOG_LEVEL_WARNING, &err);
}

static bool has_last_analyzer_failed(const void *context)
{
    const struct daemon *analyzer = &((const struct campaign *)context)->last_analyzer;
    return analyzer->role && daemon_has_ended(analyzer);
}

static void finish(struct campaign *campaign)
{
    const struct run_settings *settings = campaign->settings;
    struct finish_plan plan = {
        .coordinator = &campaign->fuzzing_settings.worker.link,
        .limit_ms = settings->finish_time_s * 1000,
        .start_analyzer = campaign->analyzers ? start_last_analyzer : NULL,
        .has_analyzer_failed = has_last_analyzer_failed,
        .context = campaign,
        .has_sanitizer_builds =
            settings->fuzzing.fuzzers.sanitizer_builds.count + campaign->role_builds.count > 0};
    if (plan.limit_ms)
        finish_triage(&campaign->fuzzing, &plan);
    daemon_stop(&campaign->last_analyzer);
    fuzzing_wait(&campaign->fuzzing, daemon_has_ended, &campaign->last_analyzer);
}

static void hand_in(struct campaign *campaign)
{
    service_hurry(campaign->coordinator.service);
    fuzzing_drain(&campaign->fuzzing, STOP_LIMIT_MS);
    campaign->has_all_inputs =
        campaign->fuzzing.is_drained && !worker_survey(campaign->fuzzing.worker)->unsent;
    progress_release_worker(&campaign->progress);
    fuzzing_stop_worker(&campaign->fuzzing);
    fuzzing_wait(&campaign->fuzzing, progress_has_worker_left, &campaign->progress);
}

/* Everything that speaks to the coordinator stops before it does. */
static bool fuzz(struct campaign *campaign, struct err *err)
{
    struct fuzzing *fuzzing = &campaign->fuzzing;
    if (!progress_start(&campaign->progress, &fuzzing->loop, fuzzing->worker,
                        &campaign->fuzzing_settings.worker.link, err))
        return false;
    announce(campaign);
    uint64_t plateau_s = campaign->settings->plateau_s;
    bool has_run = (!plateau_s || plateau_start(&campaign->plateau, fuzzing, plateau_s, err)) &&
                   fuzzing_run(fuzzing, err) && !campaign->was_refused;
    plateau_close(&campaign->plateau);
    progress_show_stopping(&campaign->progress);
    daemon_stop(&campaign->analyzer);
    fuzzing_stop_fuzzers(fuzzing);
    fuzzing_wait(fuzzing, daemon_has_ended, &campaign->analyzer);
    has_run &= !campaign->was_refused;
    if (has_run) {
        hand_in(campaign);
        finish(campaign);
    }
    progress_close(&campaign->progress);
    fuzzing_stop_worker(fuzzing);
    uv_run(&fuzzing->loop, UV_RUN_NOWAIT); /* their goodbyes leave as they close */
    daemon_stop(&campaign->coordinator);
    fuzzing_wait(fuzzing, daemon_has_ended, &campaign->coordinator);
    if (has_run)
        progress_print_summary(&campaign->progress, campaign->state);
    return has_run && !campaign->was_refused;
}

/* The coordinator reads it too, but only when the fuzzers have started. */
static bool check_baseline(const char *path, struct err *err)
{
    json_t *groups = path ? baseline_read(path, err) : json_array();
    json_decref(groups);
    return groups != NULL;
}

static enum exit_status run_campaign(struct campaign *campaign, struct err *err)
{
    unsigned cores = cpus_available();
    if (!run_count_analyzers(campaign->settings, cores, &campaign->analyzers, err))
        return EXIT_WRONG_CALL;
    if (!check_baseline(campaign->settings->known, err))
        return EXIT_FAILED;
    struct fuzzing_plan plan = {.target = campaign->target,
                                .config = campaign->config,
                                .has_build_id = campaign->settings->build_id != NULL,
                                .default_count = cores_default_fuzzers(cores, campaign->analyzers)};
    enum exit_status status = fuzzing_open(&campaign->fuzzing, &campaign->fuzzing_settings, plan, err);
    if (status != EXIT_DONE)
        return status;
    if (!campaign->fuzzing.is_analyzable)
        campaign->analyzers = 0;
    campaign->role_builds =
        engine_roles_sanitizer_builds(&campaign->fuzzing.recipe, &campaign->fuzzing.target);
    role_sections_list_sanitizer_builds(&campaign->fuzzing.sections, &campaign->fuzzing.target,
                                        &campaign->fuzzing.description, &campaign->role_builds);
    bool has_run = start_daemons(campaign, err) && fuzz(campaign, err);
    words_free(&campaign->role_builds);
    daemon_close(&campaign->last_analyzer);
    daemon_close(&campaign->analyzer);
    daemon_close(&campaign->coordinator);
    fuzzing_close(&campaign->fuzzing);
    struct gate gate = {campaign->state, campaign->settings->fails_on_crash, campaign->has_all_inputs};
    return has_run ? gate_judge(&gate, err) : EXIT_FAILED;
}

static enum exit_status run(const void *untyped, const struct arguments *arguments, struct err *err)
{
    const struct run_settings *settings = untyped;
    struct campaign campaign = {.settings = settings,
                                .fuzzing_settings = settings->fuzzing,
                                .target = arguments->target,
                                .config = arguments->config,
                                .began_ms = clock_monotonic_ms(),
                                .state = must_format("%s/" LOCAL_FOLDER, settings->fuzzing.worker.out)};
    campaign.endpoint = endpoint_of_state(campaign.state);
    campaign.fuzzing_settings.worker.link.endpoint = campaign.endpoint;
    struct harness_files files = {0};
    bool is_ready = settings->ignores_harness_files ||
                    harness_files_take(&files, arguments->target[0], &campaign.fuzzing_settings, err);
    enum exit_status status = is_ready ? run_campaign(&campaign, err) : EXIT_FAILED;
    harness_files_free(&files);
    free(campaign.endpoint);
    free(campaign.state);
    return status;
}

const struct command run_command = {
    .name = "run",
    .synopsis = "-i SEEDS -o OUT [--fuzzers N] [--analyzers N] [--time SECONDS] -- TARGET [ARG...]",
    .summary = "Run a whole campaign on this machine, or resume the one in OUT.",
    .groups = run_groups,
    .settings_size = sizeof(struct run_settings),
    .target = REQUIRED,
    .run = run,
};
