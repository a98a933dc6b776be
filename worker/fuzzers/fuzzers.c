#include "worker/fuzzers/fuzzers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "common/afl_flags.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/build_cache.h"
#include "worker/census/afl_files.h"
#include "worker/engines/engines.h"
#include "worker/fuzzers/console.h"
#include "worker/fuzzers/limits.h"
#include "worker/fuzzers/mending.h"
#include "worker/fuzzers/roles/account.h"
#include "worker/fuzzers/slow_seeds.h"
#include "worker/fuzzers/tmpdir.h"
#include "worker/fuzzers/workplace.h"
#include "worker/local/layout.h"
#include "worker/supervisor/cpu_time.h"

enum {
    PREDECESSOR_WAIT_MS =
        TERMINATE_GRACE_MS, /* for the afl-fuzz of a worker that was just killed to leave the folder */
    MAX_EARLY_DEATHS = 3,   /* by a signal, before it has ever worked: the next is a refusal */
    RECOVERED_MS = 2000,    /* of fuzzing, after a failure: one that dies at its first mutant never counts */
    STUCK_MS = 15 * 60000,  /* long after `status` has called it frozen, so that someone can look at it */
};

struct fuzzer {
    struct fuzzers *all;
    unsigned index;
    char *name, *folder;
    char *tmpdir;                      /* or NULL */
    struct fuzzer_role role;           /* has no name until the fuzzer has a service */
    struct role_reading counted;       /* of the present process */
    struct digest build, target_build; /* as of its start */
    struct service *service;
    struct console console;
    struct slow_seeds slow_seeds;
    uint64_t stats_before_start_ms; /* when fuzzer_stats had been written, as of the last start */
    uint64_t earlier_run_s;         /* the run_time in it then */
    uint64_t calibrated_ms;         /* when the present process was first seen to have written it; or 0 */
    uint64_t active_ms;             /* when its log last grew */
    bool is_resuming, has_worked, needs_time_limit;
    unsigned starts;
    char *trouble;
};

struct fuzzers {
    const struct recipe *recipe;
    struct roster *roster;
    struct engines *engines;
    struct named_totals accounts;
    struct build_cache targets, other_builds;
    struct supervisor *supervisor;
    char *seeds;
    uint64_t created_ms;
    bool is_stopped, is_refused;
    struct err refusal;
    struct fuzzer members[];
};

static struct afl_figures read_stats(const struct fuzzer *fuzzer)
{
    char text[16384];
    struct afl_figures figures = {0};
    afl_file_read_end(fuzzer->folder, "fuzzer_stats", text, sizeof text);
    afl_parse_stats(text, &figures);
    return figures;
}

static bool has_new_stats(const struct fuzzer *fuzzer)
{
    return afl_file_written_ms(fuzzer->folder, "fuzzer_stats") != fuzzer->stats_before_start_ms;
}

static void identify_builds(struct fuzzer *fuzzer)
{
    const struct recipe *recipe = fuzzer->all->recipe;
    struct digest target = build_cache_get(&fuzzer->all->targets, recipe->target->command.items[0]);
    fuzzer->build =
        fuzzer->role.program ? build_cache_get(&fuzzer->all->other_builds, fuzzer->role.program) : target;
    fuzzer->target_build = recipe->has_build_id ? (struct digest){{0}} : target;
}

static void follow_build(const struct fuzzer *fuzzer)
{
    char *record = must_format("%s/" LOCAL_FOLDER "/%s.build", fuzzer->all->recipe->out, fuzzer->name);
    struct err err;
    if (!mending_follow_build(fuzzer->folder, record, &fuzzer->build, &err))
        log_err(LOG_LEVEL_WARNING, &err);
    free(record);
}

static void note_start(struct fuzzer *fuzzer)
{
    console_begin(&fuzzer->console);
    fuzzer->is_resuming = !fuzzer->all->seeds || workplace_has_work(fuzzer->folder);
    fuzzer->stats_before_start_ms = afl_file_written_ms(fuzzer->folder, "fuzzer_stats");
    struct afl_figures earlier = read_stats(fuzzer);
    fuzzer->earlier_run_s = earlier.run_s;
    fuzzer->counted = (struct role_reading){.finds = fuzzer->is_resuming ? earlier.finds : 0};
    fuzzer->calibrated_ms = 0;
    fuzzer->active_ms = clock_monotonic_ms();
    fuzzer->starts++;
}

static enum readiness prepare(void *context, struct child_command *command, struct err *failure)
{
    struct fuzzer *fuzzer = context;
    const struct fuzzers *all = fuzzer->all;
    bool is_mended = mending_prepare(fuzzer->folder, failure);
    if (!is_mended && failure->code == EWOULDBLOCK &&
        clock_monotonic_ms() < all->created_ms + PREDECESSOR_WAIT_MS)
        return NOT_READY_YET;
    identify_builds(fuzzer);
    if (is_mended)
        follow_build(fuzzer);
    note_start(fuzzer);
    if (!is_mended || !tmpdir_renew(fuzzer->tmpdir, failure))
        return CANNOT_START;
    const char *input = fuzzer->is_resuming ? "-" : all->seeds;
    *command = (struct child_command){
        .program = all->recipe->afl_fuzz,
        .arguments = recipe_arguments(all->recipe, &fuzzer->role, fuzzer->index, fuzzer->name, input),
        .environment = recipe_environment(all->recipe, &fuzzer->role),
        .output_fd = fuzzer->console.fd};
    if (fuzzer->needs_time_limit)
        slow_seeds_add_limit(&command->arguments);
    if (fuzzer->tmpdir)
        child_set_variable(&command->environment, "AFL_TMPDIR", fuzzer->tmpdir);
    return READY;
}

static void refuse(struct fuzzer *fuzzer, const char *how, const char *reason)
{
    struct fuzzers *all = fuzzer->all;
    if (all->is_refused)
        return;
    all->is_refused = true;
    if (*reason)
        err_record(&all->refusal, 0, "afl-fuzz refused to start %s. It says:\n%s", fuzzer->name, reason);
    else
        err_record(&all->refusal, 0, "afl-fuzz did not start %s: it %s, and gave no reason", fuzzer->name,
                   how);
    err_add_fix(&all->refusal, "mend what it names, and run this again; all of its output is in %s",
                fuzzer->console.path);
}

/* One line, for status. */
static void note_trouble(struct fuzzer *fuzzer, const char *how, const char *reason)
{
    const char *verdict = strstr(reason, "ABORT : ");
    verdict = verdict ? verdict : strstr(reason, "ERROR : ");
    verdict = verdict ? verdict + strlen("ABORT : ") : "";
    const char *cause = strstr(verdict, "OS message : ");
    cause = cause ? cause + strlen("OS message : ") : "";
    free(fuzzer->trouble);
    fuzzer->trouble =
        must_format("afl-fuzz %s%s%.*s%s%.*s", how, *verdict ? ": " : "", (int)strcspn(verdict, "\n"),
                    verdict, *cause ? ": " : "", (int)strcspn(cause, "\n"), cause);
}

static bool has_reached_limit(const struct fuzzer *fuzzer)
{
    struct afl_figures last = read_stats(fuzzer);
    return has_new_stats(fuzzer) && limits_are_reached(&fuzzer->role, &last, fuzzer->earlier_run_s);
}

/* Nobody asked for the role, so it must not be the end of the campaign. */
static void give_up_role(struct fuzzer *fuzzer)
{
    log_warning("%s cannot have the role %s, and runs without one: %s", fuzzer->name, fuzzer->role.name,
                fuzzer->trouble);
    role_free(&fuzzer->role);
    fuzzer->role = role_create(PLAIN_ROLE, fuzzer->all->recipe->target);
}

static bool judge_exit(struct fuzzer *fuzzer, int wait_status, const char *how, const char *reason)
{
    note_trouble(fuzzer, how, reason);
    fuzzer->has_worked |= has_new_stats(fuzzer);
    bool was_signalled = WIFSIGNALED(wait_status) || wait_status == 0; /* it exits with 0 after SIGTERM */
    bool has_failed_to_resume = fuzzer->is_resuming && !has_new_stats(fuzzer) && wait_status != 0;
    if (has_failed_to_resume)
        mending_drop_caches(fuzzer->folder);
    bool has_crashed = WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGSEGV;
    if (fuzzer->role.is_optional && (has_crashed || (!was_signalled && !has_new_stats(fuzzer)))) {
        give_up_role(fuzzer);
        return true;
    }
    if (fuzzer->has_worked || (was_signalled && fuzzer->starts < MAX_EARLY_DEATHS)) {
        log_warning("%s: %s; it will be started again", fuzzer->name, fuzzer->trouble);
        return true;
    }
    if (has_failed_to_resume && fuzzer->starts == 1) /* a damaged cache may have been all that was wrong */
        return true;
    refuse(fuzzer, how, reason);
    return false;
}

static bool judge_failure(struct fuzzer *fuzzer, const struct err *failure)
{
    free(fuzzer->trouble);
    fuzzer->trouble = must_format("%s", failure->message);
    if (fuzzer->has_worked) {
        log_warning("%s: %s; it will be tried again", fuzzer->name, fuzzer->trouble);
    } else if (!fuzzer->all->is_refused) {
        fuzzer->all->is_refused = true;
        fuzzer->all->refusal = *failure;
        err_add_context(&fuzzer->all->refusal, "cannot start %s", fuzzer->name);
    }
    return fuzzer->has_worked;
}

/* True the first time that afl-fuzz has given up at a slow seed, which it would have skipped given a -t. */
static bool can_skip_slow_seed(struct fuzzer *fuzzer)
{
    const struct target_description *target = fuzzer->all->recipe->target;
    slow_seeds_follow(&fuzzer->slow_seeds, &fuzzer->console, fuzzer->name);
    if (!fuzzer->slow_seeds.gave_up || fuzzer->needs_time_limit ||
        afl_flag_value(fuzzer->role.flags.items, 't') || target_has_switch(target, "AFL_EXIT_ON_SEED_ISSUES"))
        return false;
    log_info("%s stopped at a slow seed: starting it again, with a time limit of a second", fuzzer->name);
    fuzzer->needs_time_limit = true;
    return true;
}

static bool exited(void *context, int wait_status, const struct err *failure)
{
    struct fuzzer *fuzzer = context;
    if (failure)
        return judge_failure(fuzzer, failure);
    if (can_skip_slow_seed(fuzzer))
        return true;
    if (wait_status == 0 && has_reached_limit(fuzzer)) {
        log_info("%s has reached the limit that afl-fuzz was given", fuzzer->name);
        return false;
    }
    char *how = child_describe_exit(wait_status), *last_words = console_last_words(&fuzzer->console);
    char *reason = console_reason(last_words);
    bool is_wanted = judge_exit(fuzzer, wait_status, how, reason);
    free(reason);
    free(last_words);
    free(how);
    return is_wanted;
}

static void start(struct fuzzer *fuzzer)
{
    struct fuzzers *all = fuzzer->all;
    struct err err;
    if (!roster_save(all->roster, fuzzer->index, &err))
        log_err(LOG_LEVEL_WARNING, &err);
    fuzzer->role = roster_role(all->roster, fuzzer->index);
    fuzzer->service = supervisor_add(all->supervisor, (struct service_hooks){fuzzer, prepare, exited, false});
}

/* One with work of its own needs no seeds, so it does not wait for a coordinator that may be away. */
static bool has_inputs(const struct fuzzer *fuzzer)
{
    return fuzzer->service || fuzzer->all->seeds || workplace_has_work(fuzzer->folder);
}

static void start_those_ready(struct fuzzers *fuzzers)
{
    for (unsigned i = 0; i < fuzzers->recipe->count && !fuzzers->is_stopped; i++) {
        struct fuzzer *fuzzer = &fuzzers->members[i];
        if (!fuzzer->service && roster_has_role(fuzzers->roster, i) && has_inputs(fuzzer))
            start(fuzzer);
    }
    engines_start(fuzzers->engines, fuzzers->seeds);
}

bool fuzzers_can_resume(const struct recipe *recipe)
{
    /* Another engine that has no corpus yet takes AFL++'s queue. */
    bool all_have_work = recipe->count > 0 || engines_can_resume(recipe);
    for (unsigned i = 0; i < recipe->count && all_have_work; i++) {
        char *folder = must_format("%s/" FUZZER_NAME, recipe->out, i);
        all_have_work = workplace_has_work(folder);
        free(folder);
    }
    return all_have_work;
}

struct fuzzers *fuzzers_create(struct supervisor *supervisor, const struct recipe *recipe,
                               struct roster *roster, const char *seeds)
{
    struct fuzzers *fuzzers = must_alloc(1, sizeof *fuzzers + recipe->count * sizeof(struct fuzzer));
    fuzzers->recipe = recipe;
    fuzzers->roster = roster;
    fuzzers->supervisor = supervisor;
    fuzzers->engines = engines_create(supervisor, recipe, &fuzzers->accounts);
    fuzzers->created_ms = clock_monotonic_ms();
    char *logs = must_format("%s/" LOCAL_FOLDER "/logs", recipe->out);
    struct err err;
    if (!folder_create(logs, 0700, &err))
        log_err(LOG_LEVEL_WARNING, &err);
    for (unsigned i = 0; i < recipe->count; i++) {
        fuzzers->members[i] =
            (struct fuzzer){.all = fuzzers,
                            .index = i,
                            .name = must_format(FUZZER_NAME, i),
                            .folder = must_format("%s/" FUZZER_NAME, recipe->out, i),
                            .console = {.path = must_format("%s/" FUZZER_NAME ".log", logs, i), .fd = -1}};
        fuzzers->members[i].tmpdir = tmpdir_path(recipe->out, fuzzers->members[i].name);
    }
    free(logs);
    if (seeds)
        fuzzers_give_seeds(fuzzers, seeds);
    else
        start_those_ready(fuzzers);
    return fuzzers;
}

void fuzzers_destroy(struct fuzzers *fuzzers)
{
    if (!fuzzers)
        return;
    for (unsigned i = 0; i < fuzzers->recipe->count; i++) {
        struct fuzzer *fuzzer = &fuzzers->members[i];
        console_close(&fuzzer->console);
        free(fuzzer->name);
        free(fuzzer->folder);
        tmpdir_remove(fuzzer->tmpdir);
        free(fuzzer->tmpdir);
        free(fuzzer->trouble);
        role_free(&fuzzer->role);
    }
    engines_destroy(fuzzers->engines);
    named_totals_free(&fuzzers->accounts);
    free(fuzzers->seeds);
    free(fuzzers);
}

bool fuzzers_need_seeds(const struct fuzzers *fuzzers)
{
    bool is_one_waiting = engines_need_seeds(fuzzers->engines);
    for (unsigned i = 0; i < fuzzers->recipe->count; i++)
        is_one_waiting |= !has_inputs(&fuzzers->members[i]);
    return is_one_waiting && !fuzzers->is_stopped;
}

void fuzzers_give_seeds(struct fuzzers *fuzzers, const char *seeds)
{
    fuzzers->seeds = must_format("%s", seeds);
    start_those_ready(fuzzers);
}

bool fuzzers_need_seats(const struct fuzzers *fuzzers)
{
    struct seat_request missing = roster_request(fuzzers->roster);
    return missing.mains || missing.secondaries;
}

void fuzzers_give_seats(struct fuzzers *fuzzers, struct seat_list offered, uint64_t first_number)
{
    roster_fill(fuzzers->roster, offered, first_number);
    start_those_ready(fuzzers);
}

struct named_counts fuzzers_role_counts(const struct fuzzers *fuzzers)
{
    return named_totals_counts(&fuzzers->accounts);
}

void fuzzers_tend(struct fuzzers *fuzzers)
{
    engines_tend(fuzzers->engines);
    workplace_clear_stale_lock(fuzzers->recipe->out);
    for (unsigned i = 0; i < fuzzers->recipe->count; i++) {
        struct fuzzer *fuzzer = &fuzzers->members[i];
        if (fuzzer->console.fd >= 0 && !fuzzer->is_resuming)
            slow_seeds_follow(&fuzzer->slow_seeds, &fuzzer->console, fuzzer->name);
        if (fuzzer->console.fd >= 0 && console_trim(&fuzzer->console))
            fuzzer->active_ms = clock_monotonic_ms();
        if (fuzzer->starts > 0 && !fuzzer->calibrated_ms && has_new_stats(fuzzer))
            fuzzer->calibrated_ms = clock_monotonic_ms();
    }
}

const char *fuzzers_name(const struct fuzzers *fuzzers, size_t index)
{
    return index < fuzzers->recipe->count ? fuzzers->members[index].name
                                          : engines_name(fuzzers->engines, index - fuzzers->recipe->count);
}

/* One that has failed stays so until it fuzzes, or each try would pass for a recovery. */
static enum instance_state state_of_process(const struct fuzzer *fuzzer)
{
    if (fuzzer->trouble)
        return fuzzer->calibrated_ms && clock_monotonic_ms() >= fuzzer->calibrated_ms + RECOVERED_MS
                   ? INSTANCE_RUNNING
                   : INSTANCE_RESTARTING;
    return has_new_stats(fuzzer) ? INSTANCE_RUNNING : INSTANCE_STARTING;
}

static enum instance_state state_of(const struct fuzzer *fuzzer)
{
    if (!fuzzer->service)
        return fuzzer->all->is_stopped ? INSTANCE_STOPPED : INSTANCE_STARTING;
    switch (service_phase(fuzzer->service)) {
    case PHASE_WAITING:
        return fuzzer->starts > 0 ? INSTANCE_RESTARTING : INSTANCE_STARTING;
    case PHASE_ENDED:
        return fuzzer->all->is_refused && fuzzer->trouble ? INSTANCE_FAILED : INSTANCE_STOPPED;
    default:
        return state_of_process(fuzzer);
    }
}

static void count_for_role(struct fuzzer *fuzzer, uint64_t finds)
{
    if (!fuzzer->starts)
        return;
    pid_t pid = service_pid(fuzzer->service);
    role_accounts_add(&fuzzer->all->accounts, fuzzer->role.name, &fuzzer->counted,
                      (struct role_reading){finds, pid ? cpu_time_of_tree_ms(pid) : 0});
}

static void review_role(struct fuzzer *fuzzer, struct instance_report *row)
{
    row->seat = roster_seat(fuzzer->all->roster, fuzzer->index);
    row->role = fuzzer->role.name;
    row->build = fuzzer->build;
    row->target_build = fuzzer->target_build;
    count_for_role(fuzzer, has_new_stats(fuzzer) ? row->finds : 0);
}

void fuzzers_review(struct fuzzers *fuzzers, size_t index, struct instance_report *row)
{
    if (index >= fuzzers->recipe->count) {
        engines_review(fuzzers->engines, index - fuzzers->recipe->count, row);
        return;
    }
    struct fuzzer *fuzzer = &fuzzers->members[index];
    row->supervised = true;
    row->state = state_of(fuzzer);
    row->pid = fuzzer->service ? (uint64_t)service_pid(fuzzer->service) : 0;
    row->restarts = fuzzer->starts > 0 ? fuzzer->starts - 1 : 0;
    review_role(fuzzer, row);
    bool is_waiting = !has_inputs(fuzzer) && !fuzzers->is_stopped;
    row->trouble = is_waiting ? "waiting for seeds from the coordinator" : fuzzer->trouble;
    /* While it calibrates, its log is the only sign of life. */
    uint64_t log_quiet_ms =
        clock_monotonic_ms() - (fuzzer->starts > 0 ? fuzzer->active_ms : fuzzers->created_ms);
    if (row->state != INSTANCE_RUNNING || log_quiet_ms < row->quiet_ms)
        row->quiet_ms = log_quiet_ms;
    if (row->state != INSTANCE_RUNNING) { /* its files may be those of an earlier process */
        row->mutator_loaded = true;
        row->frameshift_on = false;
    }
    if (row->pid != 0 && row->quiet_ms > STUCK_MS) {
        log_warning("%s has done nothing for %d minutes: replacing it", fuzzer->name, STUCK_MS / 60000);
        service_replace(fuzzer->service);
    }
}

void fuzzers_stop(struct fuzzers *fuzzers)
{
    fuzzers->is_stopped = true;
    engines_stop(fuzzers->engines);
    for (unsigned i = 0; i < fuzzers->recipe->count; i++) {
        count_for_role(&fuzzers->members[i], 0); /* its CPU time cannot be read once it has ended */
        if (fuzzers->members[i].service)
            service_stop(fuzzers->members[i].service);
    }
}

bool fuzzers_have_ended(const struct fuzzers *fuzzers)
{
    for (unsigned i = 0; i < fuzzers->recipe->count; i++) {
        const struct service *service = fuzzers->members[i].service;
        if (service ? service_phase(service) != PHASE_ENDED : !fuzzers->is_stopped)
            return false;
    }
    return engines_have_ended(fuzzers->engines);
}

const struct err *fuzzers_refusal(const struct fuzzers *fuzzers)
{
    return fuzzers->is_refused ? &fuzzers->refusal : engines_refusal(fuzzers->engines);
}
