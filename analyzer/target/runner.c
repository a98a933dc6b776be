#include "analyzer/target/runner.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "analyzer/target/coverage.h"
#include "analyzer/target/diagnosis.h"
#include "analyzer/target/forkserver.h"
#include "analyzer/target/patience.h"
#include "analyzer/target/process.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "proto/rng.h"

enum { TIDY_EVERY_US = 250 * 1000 }; /* of the target's own time, which is when it can litter */

enum { MAX_GROWTH_BYTES = 1 << 30 };

enum {
    MAX_STRAYS = 64,       /* a target may keep a few helpers; more are left over from its runs */
    STRAYS_EVERY_MS = 250, /* a look goes through every process of the host */
};

struct runner {
    const struct program *program;
    const atomic_bool *cancel;
    struct scratch *scratch;
    struct preparer *preparer;
    struct bytes prepared;
    struct forkserver *server; /* NULL between its death and the next run */
    struct patience patience;
    struct runner_stats stats;
    struct bytes subject; /* the input of runner_begin() */
    enum input_role subject_role;
    bool has_subject, patient;
    uint64_t once_limit_us; /* 0 except in runner_run_once() */
    bool subject_warms;     /* it leaves a child alive, so it can take a fresh one's first run */
    uint64_t tidy_due_us, strays_due_ms;
    uint64_t first_fingerprint;
    size_t map_size; /* its edges alone */
    uint32_t *edges;
    uint8_t *hits;
};

static bool start_server(struct runner *runner, struct err *err)
{
    if (!program_is_unchanged(runner->program, err))
        return false;
    enum greeting greeting;
    runner->server = forkserver_start(runner->program, runner->scratch, runner->cancel, &greeting, err);
    if (!runner->server) {
        if (greeting == GREETING_NONE || greeting == GREETING_SILENCE)
            diagnose_start(runner->program, greeting == GREETING_SILENCE, runner->cancel, err);
        return false;
    }
    runner->stats.handshake = *forkserver_handshake(runner->server);
    return true;
}

static void stop_server(struct runner *runner)
{
    forkserver_stop(runner->server);
    runner->server = NULL;
}

static size_t edges_in_map(const struct runner *runner)
{
    return runner->stats.handshake.map_size - runner->stats.handshake.trailer_size;
}

static bool starts_anew_each_run(const struct runner *runner)
{
    return target_has_switch(&runner->program->target, "AFL_NO_FORKSRV");
}

static bool restart_server(struct runner *runner, struct err *err)
{
    runner->stats.restarts += !starts_anew_each_run(runner);
    if (!start_server(runner, err))
        return false;
    if (edges_in_map(runner) == runner->map_size)
        return true;
    stop_server(runner);
    err_set(err, "the coverage map of %s changed its size: a library of it was replaced",
            runner->program->name);
    return err_fix(err, "start again, to use the new build");
}

static bool check_mode(const struct program *program, struct err *err)
{
    char mode = program->target.mode;
    if (!mode || mode == 'n') /* with -n afl-fuzz only ignores the coverage */
        return true;
    err_set(err, "a target that afl-fuzz runs with -%c cannot be analyzed", mode);
    return err_fix(err, "analyze a build from afl-clang-fast instead, and leave -%c out", mode);
}

struct runner *runner_create(const struct program *program, const atomic_bool *cancel, struct err *err)
{
    struct runner *runner = must_alloc(1, sizeof *runner);
    *runner = (struct runner){.program = program,
                              .cancel = cancel,
                              .patience.fixed_us = program->target.timeout_ms * 1000,
                              .tidy_due_us = TIDY_EVERY_US};
    bool prepares = !program->is_sanitizer_build && !program->logs_comparisons;
    if (!check_mode(program, err) ||
        !(runner->scratch = scratch_create(program->takes_file ? program->input_name : NULL, err)) ||
        (prepares && !(runner->preparer = preparer_create(program, cancel, err))) ||
        !start_server(runner, err)) {
        process_blame_descriptors(err);
        runner_destroy(runner);
        return NULL;
    }
    runner->map_size = edges_in_map(runner);
    runner->edges = must_alloc(runner->map_size, sizeof *runner->edges);
    runner->hits = must_alloc(runner->map_size, sizeof *runner->hits);
    return runner;
}

void runner_destroy(struct runner *runner)
{
    if (!runner)
        return;
    stop_server(runner);
    preparer_destroy(runner->preparer);
    scratch_destroy(runner->scratch);
    free(runner->edges);
    free(runner->hits);
    free(runner);
}

void runner_begin(struct runner *runner, struct bytes input)
{
    runner->subject = input;
    runner->subject_role = AS_ENTRY;
    runner->has_subject = true;
    runner->subject_warms = false;
    patience_next_input(&runner->patience);
}

void runner_begin_recorded(struct runner *runner, struct bytes input)
{
    runner_begin(runner, input);
    runner->subject_role = AS_RECORDED;
}

static void limit_strays(struct runner *runner)
{
    uint64_t now_ms = clock_monotonic_ms();
    if (!runner->server || now_ms < runner->strays_due_ms)
        return;
    runner->strays_due_ms = now_ms + STRAYS_EVERY_MS;
    if (forkserver_strays(runner->server) > MAX_STRAYS)
        stop_server(runner);
}

void runner_end(struct runner *runner)
{
    runner->has_subject = runner->subject_warms = false;
    runner->patience.input_us = 0;
    limit_strays(runner);
    if (runner->server)
        forkserver_rest(runner->server);
}

static enum outcome outcome_of(const struct runner *runner, const struct execution *execution)
{
    if (execution->timed_out)
        return OUTCOME_HANG;
    bool ended = !forkserver_has_child(runner->server);
    return ended && program_has_crashed(runner->program, execution->status) ? OUTCOME_CRASH : OUTCOME_OK;
}

static uint64_t limit_us(const struct runner *runner, bool is_subject)
{
    if (runner->once_limit_us)
        return runner->once_limit_us;
    return (is_subject || runner->patient ? patience_for_input : patience_for_probe)(&runner->patience);
}

static bool execute(struct runner *runner, struct bytes input, struct trace *trace, struct err *err)
{
    struct runner_stats *stats = &runner->stats;
    bool is_subject = runner->has_subject && bytes_equal(input, runner->subject);
    stats->last_limit_us = limit_us(runner, is_subject);
    stats->executions++;
    struct prepared prepared = {.content = input};
    if (!runner->once_limit_us &&
        !preparer_apply(runner->preparer, input, is_subject ? runner->subject_role : AS_MUTANT, &prepared,
                        err))
        return false;
    runner->prepared = prepared.content;
    *trace = (struct trace){.edges = runner->edges, .hits = runner->hits};
    if (prepared.is_dropped)
        return true;
    struct execution execution;
    if (!forkserver_run(runner->server, prepared.content, stats->last_limit_us, &execution, err))
        return false;
    stats->target_us += execution.elapsed_us;
    stats->last_status = execution.status;
    stats->persistent |= forkserver_has_child(runner->server);
    *trace = (struct trace){.outcome = outcome_of(runner, &execution),
                            .edges = runner->edges,
                            .hits = runner->hits,
                            .edge_count = coverage_collect(forkserver_map(runner->server), runner->map_size,
                                                           runner->edges, runner->hits)};
    if (is_subject && trace->outcome == OUTCOME_OK) {
        patience_note_input(&runner->patience, execution.elapsed_us);
        runner->subject_warms |= forkserver_has_child(runner->server);
    }
    return true;
}

/* A persistent child's first run differs from its later ones: older runtimes lose an edge, and the target
 * does its lazy set-up. The subject takes that run if it can; otherwise the input runs twice. */
static bool run_warm(struct runner *runner, struct bytes input, struct trace *trace, struct err *err)
{
    if (starts_anew_each_run(runner)) {
        bool ran = execute(runner, input, trace, err);
        stop_server(runner);
        return ran;
    }
    if (runner->once_limit_us)
        return execute(runner, input, trace, err);
    if (!forkserver_has_child(runner->server) && runner->subject_warms &&
        !execute(runner, runner->subject, trace, err))
        return false;
    bool fresh = !forkserver_has_child(runner->server);
    if (!execute(runner, input, trace, err))
        return false;
    return !(fresh && forkserver_has_child(runner->server)) || execute(runner, input, trace, err);
}

/* Someone else's SIGKILL, such as the OOM killer's, may have come while the child was idle. */
static bool was_killed_by_others(const struct runner *runner, const struct trace *trace)
{
    int status = runner->stats.last_status;
    return trace->outcome == OUTCOME_CRASH && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

static bool run_recovering(struct runner *runner, struct bytes input, struct trace *trace, struct err *err)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        if (!runner->server && !restart_server(runner, err))
            return false;
        if (run_warm(runner, input, trace, err)) {
            if (attempt || !was_killed_by_others(runner, trace))
                return true;
            continue;
        }
        stop_server(runner);
        if (err->code || err->fix[0])
            return false; /* not the server's death, but something that a new one would meet too */
        log_debug("%s; starting another", err->message);
    }
    /* If the subject is known to be harmless, it is this probe that takes the server down with it. */
    if (runner->once_limit_us || (runner->patience.input_us && !bytes_equal(input, runner->subject))) {
        runner->stats.last_status = SIGKILL;
        *trace = (struct trace){.outcome = OUTCOME_CRASH, .edges = runner->edges, .hits = runner->hits};
        return true;
    }
    err_set(err, "the fork server of %s dies whenever it is given this input", runner->program->name);
    err->code = RUNNER_KILLED_BY_INPUT;
    return err_fix(err, "check that the target does not signal its parent or run out of memory");
}

static void note_variety(struct runner *runner, const struct trace *trace)
{
    uint64_t fingerprint = 1;
    for (size_t i = 0; i < trace->edge_count; i++)
        fingerprint = rng_mix(fingerprint + ((uint64_t)trace->edges[i] << 8 | trace->hits[i]));
    if (!runner->first_fingerprint)
        runner->first_fingerprint = fingerprint;
    runner->stats.varies = fingerprint != runner->first_fingerprint;
}

/* A persistent child may live for weeks, and leak all the while. */
static void tidy(struct runner *runner)
{
    runner->tidy_due_us = runner->stats.target_us + TIDY_EVERY_US;
    limit_strays(runner);
    bool lost_its_folder = scratch_tidy(runner->scratch);
    if (lost_its_folder || (runner->server && forkserver_child_growth(runner->server) > MAX_GROWTH_BYTES))
        stop_server(runner);
}

bool runner_run(struct runner *runner, struct bytes input, struct trace *trace, struct err *err)
{
    if (runner->cancel && atomic_load_explicit(runner->cancel, memory_order_relaxed))
        return err_errno(err, ECANCELED, "run the target %s", runner->program->name);
    if (runner->stats.target_us >= runner->tidy_due_us)
        tidy(runner);
    struct err cause; /* a failure that is recovered from must not show in *err */
    if (!run_recovering(runner, input, trace, &cause)) {
        *err = cause;
        return process_blame_descriptors(err);
    }
    if (!runner->stats.varies)
        note_variety(runner, trace);
    runner->stats.crashes += trace->outcome == OUTCOME_CRASH;
    runner->stats.hangs += trace->outcome == OUTCOME_HANG;
    return true;
}

bool runner_run_patiently(struct runner *runner, struct bytes input, struct trace *trace, struct err *err)
{
    runner->patient = true;
    bool ran = runner_run(runner, input, trace, err);
    runner->patient = false;
    return ran;
}

bool runner_run_once(struct runner *runner, struct bytes input, uint64_t limit_ms, struct trace *trace,
                     struct err *err)
{
    runner->once_limit_us = limit_ms * 1000;
    bool ran = runner_run(runner, input, trace, err);
    runner->once_limit_us = 0;
    return ran;
}

struct bytes runner_last_prepared(const struct runner *runner)
{
    return runner->prepared;
}

uint8_t *runner_comparison_log(const struct runner *runner)
{
    return runner->server ? forkserver_comparison_log(runner->server) : NULL;
}

struct preparer *runner_preparer(const struct runner *runner)
{
    return runner->preparer;
}

static bool run_for_search(void *runner, struct bytes input, struct trace *trace, struct err *err)
{
    return runner_run(runner, input, trace, err);
}

static uint64_t executions_so_far(const void *runner)
{
    return runner_stats(runner)->executions;
}

struct executor runner_executor(struct runner *runner)
{
    return (struct executor){run_for_search,   executions_so_far, runner,
                             runner->map_size, runner->cancel,    NULL};
}

const struct runner_stats *runner_stats(const struct runner *runner)
{
    return &runner->stats;
}
