#include "worker/engines/engines.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/watch/names.h"
#include "worker/build_cache.h"
#include "worker/engines/corpus_folder.h"
#include "worker/engines/engine_log.h"
#include "worker/engines/start_pace.h"
#include "worker/fuzzers/console.h"
#include "worker/fuzzers/roles/account.h"
#include "worker/local/layout.h"
#include "worker/supervisor/cpu_time.h"

enum {
    FILE_CLOCK_LAG_MS = 20, /* files are dated by a coarser clock */
    MUTATOR_DUE_MS = 5000,  /* of fuzzing, by when ours would have reported */
    WORKING_MS = 10000,     /* a program that has run this long has started well, whatever it prints */
    NOTABLE_GAP_MS = 8000,  /* between starts, from which `status` calls it a failure */
    STUCK_MS = 15 * 60000,
};

struct member {
    struct engines *all;
    const struct engine_role *role;
    char *name, *folder, *trouble;
    struct service *service;
    struct console console;
    struct start_pace pace;
    struct build_cache builds;
    struct digest build;
    struct role_reading counted;
    struct engine_figures figures; /* of the present process */
    size_t max_length;
    uint64_t started_unix_ms, begun_ms;
    uint64_t cpu_ms, active_ms; /* libFuzzer can be silent for hours, so its CPU time is the sign of life */
    uint64_t starts, faults;
    bool has_worked;
};

struct engines {
    const struct recipe *recipe;
    struct supervisor *supervisor;
    struct named_totals *accounts;
    bool is_stopped;
    struct err refusal; /* its message is empty until there is one */
    size_t count;
    struct member members[];
};

#define FOR_EACH_MEMBER(each, engines)                                                                       \
    for (struct member * (each) = (struct member *)(engines)->members;                                       \
         (each) < (engines)->members + (engines)->count; (each)++)

static bool make_folders(const struct member *member, struct err *err)
{
    char *corpus = must_format("%s/" CORPUS_FOLDER_NAME, member->folder);
    char *artifacts = must_format("%s/" ARTIFACTS_FOLDER_NAME, member->folder);
    bool ok = folder_create(artifacts, 0700, err) && folder_create(corpus, 0700, err);
    free(artifacts);
    free(corpus);
    return ok;
}

static enum readiness prepare(void *context, struct child_command *command, struct err *failure)
{
    struct member *member = context;
    uint64_t now_ms = clock_monotonic_ms();
    if (now_ms < start_pace_due_ms(&member->pace))
        return NOT_READY_YET;
    console_begin(&member->console);
    member->starts++;
    member->pace.started_ms = member->active_ms = now_ms;
    member->started_unix_ms = clock_unix_ms() - FILE_CLOCK_LAG_MS;
    member->begun_ms = member->cpu_ms = member->counted.cpu_ms = member->figures.executions = 0;
    member->figures.has_begun = false;
    member->build = build_cache_get(&member->builds, member->role->program);
    if (!make_folders(member, failure))
        return CANNOT_START;
    *command = (struct child_command){
        .program = member->role->program,
        .arguments = engine_arguments(member->role, member->all->recipe, member->folder),
        .environment = engine_environment(member->role, member->all->recipe, member->folder),
        .output_fd = member->console.fd};
    member->max_length = engine_max_length(&command->arguments);
    return READY;
}

static void note_trouble(struct member *member, int wait_status, const struct err *failure)
{
    char *how = child_describe_exit(wait_status), *last_words = console_last_words(&member->console);
    struct bytes verdict = engine_log_verdict(last_words);
    engine_log_read_figures(last_words, &member->figures);
    free(member->trouble);
    member->trouble = failure ? must_format("%s", failure->message)
                              : must_format("it %s%s%.*s", how, verdict.size ? ": " : "",
                                            verdict.size < 300 ? (int)verdict.size : 300,
                                            verdict.size ? (const char *)verdict.data : "");
    free(last_words);
    free(how);
}

static bool refuse(const struct member *member)
{
    struct err *refusal = &member->all->refusal;
    if (!refusal->message[0]) {
        err_record(refusal, 0, "%s did not start %s: %s", member->role->program, member->name,
                   member->trouble);
        err_add_fix(refusal, "mend what it names, and run this again; all of its output is in %s",
                    member->console.path);
    }
    return false;
}

static bool exited(void *context, int wait_status, const struct err *failure)
{
    struct member *member = context;
    uint64_t now_ms = clock_monotonic_ms();
    note_trouble(member, wait_status, failure);
    struct fault_count faults =
        corpus_folder_set_aside_faults(member->folder, member->started_unix_ms, member->max_length);
    member->faults += faults.saved;
    member->has_worked |=
        faults.saved || member->figures.has_begun || now_ms - member->pace.started_ms >= WORKING_MS;
    if (!member->has_worked && !(WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL))
        return refuse(member);
    if (!failure && wait_status == 0 && !faults.saved) {
        log_info("%s has reached the limit that it was given", member->name);
        return false;
    }
    log_at(faults.saved ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARNING, "%s: %s; it will be started again",
           member->name, member->trouble);
    start_pace_note_end(&member->pace, faults.set_aside > 0, now_ms);
    return true;
}

struct engines *engines_create(struct supervisor *supervisor, const struct recipe *recipe,
                               struct named_totals *accounts)
{
    const struct engine_roles *roles = &recipe->engines;
    struct engines *engines = must_alloc(1, sizeof *engines + roles->fuzzers * sizeof(struct member));
    engines->recipe = recipe;
    engines->supervisor = supervisor;
    engines->accounts = accounts;
    for (size_t r = 0; r < roles->count; r++) {
        for (unsigned i = 0; i < roles->items[r].count; i++) {
            char *name = must_format(ENGINE_NAME, roles->items[r].name, i);
            engines->members[engines->count++] = (struct member){
                .all = engines,
                .role = &roles->items[r],
                .name = name,
                .folder = must_format("%s/%s", recipe->out, name),
                .active_ms = clock_monotonic_ms(),
                .console = {.path = must_format("%s/" LOCAL_FOLDER "/logs/%s.log", recipe->out, name),
                            .fd = -1}};
        }
    }
    return engines;
}

void engines_destroy(struct engines *engines)
{
    FOR_EACH_MEMBER (member, engines) {
        console_close(&member->console);
        free(member->name);
        free(member->folder);
        free(member->trouble);
    }
    free(engines);
}

bool engines_can_resume(const struct recipe *recipe)
{
    bool all_have_work = true;
    for (size_t r = 0; r < recipe->engines.count; r++) {
        for (unsigned i = 0; i < recipe->engines.items[r].count; i++) {
            char *folder = must_format("%s/" ENGINE_NAME, recipe->out, recipe->engines.items[r].name, i);
            all_have_work &= !corpus_folder_is_empty(folder);
            free(folder);
        }
    }
    return all_have_work;
}

/* The exchange would bring these too, but libFuzzer sets its limit on length by what it starts with. */
static void fill_corpus(const struct member *member, const char *seeds)
{
    char *queue = must_format("%s/" FUZZER_NAME "/queue", member->all->recipe->out, 0);
    struct err err;
    if (!make_folders(member, &err) || !corpus_folder_fill(member->folder, seeds ? seeds : queue, &err))
        log_err(LOG_LEVEL_WARNING, &err);
    free(queue);
}

void engines_start(struct engines *engines, const char *seeds)
{
    FOR_EACH_MEMBER (member, engines) {
        if (member->service || engines->is_stopped)
            continue;
        if (seeds || corpus_folder_is_empty(member->folder))
            fill_corpus(member, seeds);
        if (seeds || !corpus_folder_is_empty(member->folder))
            member->service =
                supervisor_add(engines->supervisor, (struct service_hooks){member, prepare, exited, true});
    }
}

bool engines_need_seeds(const struct engines *engines)
{
    FOR_EACH_MEMBER (member, engines)
        if (!member->service)
            return !engines->is_stopped;
    return false;
}

static pid_t pid_of(const struct member *member)
{
    return member->service ? service_pid(member->service) : 0;
}

static void read_log(struct member *member)
{
    char *last_words = console_last_words(&member->console);
    engine_log_read_figures(last_words, &member->figures);
    free(last_words);
}

void engines_tend(struct engines *engines)
{
    uint64_t now_ms = clock_monotonic_ms();
    FOR_EACH_MEMBER (member, engines) {
        if (member->console.fd >= 0 && console_trim(&member->console))
            read_log(member);
        if (!pid_of(member))
            continue;
        uint64_t cpu_ms = cpu_time_of_tree_ms(pid_of(member));
        member->active_ms = cpu_ms > member->cpu_ms ? now_ms : member->active_ms;
        member->cpu_ms = cpu_ms;
        if (!member->begun_ms &&
            (member->figures.has_begun || now_ms - member->pace.started_ms >= WORKING_MS))
            member->begun_ms = now_ms;
        if (now_ms - member->active_ms > STUCK_MS) {
            log_warning("%s has done nothing for %d minutes: replacing it", member->name, STUCK_MS / 60000);
            service_replace(member->service);
        }
    }
}

const char *engines_name(const struct engines *engines, size_t index)
{
    return index < engines->count ? engines->members[index].name : NULL;
}

static enum instance_state state_of(const struct member *member)
{
    if (!member->service)
        return member->all->is_stopped ? INSTANCE_STOPPED : INSTANCE_STARTING;
    if (service_phase(member->service) == PHASE_ENDED)
        return member->has_worked || !member->trouble ? INSTANCE_STOPPED : INSTANCE_FAILED;
    if (pid_of(member) && member->begun_ms)
        return INSTANCE_RUNNING;
    return member->pace.gap_ms >= NOTABLE_GAP_MS ? INSTANCE_RESTARTING : INSTANCE_STARTING;
}

void engines_review(struct engines *engines, size_t index, struct instance_report *row)
{
    struct member *member = &engines->members[index];
    uint64_t now_ms = clock_monotonic_ms();
    if (!row->mutator_loaded) { /* which would have counted these */
        row->executions = member->figures.executions;
        row->executions_per_second = member->figures.executions_per_second;
    }
    row->engine = member->role->engine;
    row->supervised = true;
    row->state = state_of(member);
    row->mutator_loaded |= !row->needs_no_mutator &&
                           (row->state != INSTANCE_RUNNING || now_ms - member->begun_ms < MUTATOR_DUE_MS);
    row->pid = (uint64_t)pid_of(member);
    row->restarts = member->starts > 0 ? member->starts - 1 : 0;
    row->quiet_ms = now_ms - member->active_ms;
    row->trouble =
        member->service || engines->is_stopped ? member->trouble : "waiting for seeds from the coordinator";
    row->role = member->role->name;
    row->build = member->build;
    row->edges = member->figures.edges;
    row->queue_size = member->figures.corpus_size;
    row->crashes = member->faults;
    role_accounts_add(engines->accounts, row->role, &member->counted,
                      (struct role_reading){row->finds, member->cpu_ms});
}

void engines_stop(struct engines *engines)
{
    engines->is_stopped = true;
    FOR_EACH_MEMBER (member, engines)
        if (member->service)
            service_stop(member->service);
}

bool engines_have_ended(const struct engines *engines)
{
    FOR_EACH_MEMBER (member, engines)
        if (member->service ? service_phase(member->service) != PHASE_ENDED : !engines->is_stopped)
            return false;
    return true;
}

const struct err *engines_refusal(const struct engines *engines)
{
    return engines->refusal.message[0] ? &engines->refusal : NULL;
}
