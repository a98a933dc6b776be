#include "analyzer/node/comparer.h"

#include <stdlib.h>

#include "analyzer/target/comparison_log.h"
#include "common/clock.h"
#include "common/delay.h"
#include "common/log.h"
#include "common/memory.h"

enum { MAX_SILENT_RUNS = 64 }; /* before the first comparison: a few inputs may be too short to have any */
enum { MAX_HANGING_RUNS = 4 }; /* in a row, of inputs on which the target itself ends */
enum { FIRST_PAUSE_MS = 1000, MAX_PAUSE_MS = 3600 * 1000 };

struct comparer {
    struct cmplog_source *source;
    const atomic_bool *cancel;
    struct program program; /* loaded while there is a runner */
    struct runner *runner;
    const struct log_layout *layout; /* NULL until a run has logged something */
    unsigned silent_runs, hanging_runs;
    uint64_t earlier_starts; /* by runners that are gone */
    uint64_t pause_ms;       /* after the last failure; 0 once the build has worked again */
    uint64_t resume_ms;
    struct comparison comparisons[MAX_COMPARISONS];
};

struct comparer *comparer_create(struct cmplog_source *source, const atomic_bool *cancel)
{
    struct comparer *comparer = must_alloc(1, sizeof *comparer);
    comparer->source = source;
    comparer->cancel = cancel;
    return comparer;
}

static bool start(struct comparer *comparer, struct err *err)
{
    const struct cmplog_source *source = comparer->source;
    if (!program_load_cmplog_build(&comparer->program, source->path, source->words, source->settings, err))
        return err_fix(err, "give the path that it has on this host with --cmplog-build, or - for none");
    comparer->program.shield = source->shield;
    comparer->runner = runner_create(&comparer->program, comparer->cancel, err);
    return comparer->runner != NULL;
}

static void stop(struct comparer *comparer)
{
    if (comparer->runner)
        comparer->earlier_starts += 1 + runner_stats(comparer->runner)->restarts;
    runner_destroy(comparer->runner);
    program_free(&comparer->program);
    comparer->runner = NULL;
    comparer->layout = NULL;
    comparer->silent_runs = comparer->hanging_runs = 0;
}

void comparer_destroy(struct comparer *comparer)
{
    if (comparer)
        stop(comparer);
    free(comparer);
}

bool comparer_is_paused(const struct comparer *comparer)
{
    return clock_monotonic_ms() < comparer->resume_ms;
}

static bool find_layout(struct comparer *comparer, const uint8_t *log, struct err *err)
{
    if (comparer->layout || (log && (comparer->layout = comparison_log_layout(log))) ||
        ++comparer->silent_runs < MAX_SILENT_RUNS)
        return true;
    err_set(err, "%s logs no comparisons", comparer->program.name);
    return err_fix(err, "build it with AFL_LLVM_CMPLOG=1, and an AFL++ from 4.04c to 5.02c");
}

static bool count_hangs(struct comparer *comparer, enum outcome outcome, struct err *err)
{
    comparer->hanging_runs = outcome == OUTCOME_HANG ? comparer->hanging_runs + 1 : 0;
    if (comparer->hanging_runs < MAX_HANGING_RUNS)
        return true;
    err_set(err, "%s keeps timing out where the target does not", comparer->program.name);
    return err_fix(err, "check that it is a build of the same program, or raise -t");
}

static bool run(struct comparer *comparer, struct bytes input, uint64_t limit_ms, struct err *err)
{
    struct trace trace;
    return (comparer->runner || start(comparer, err)) &&
           runner_run_once(comparer->runner, input, limit_ms, &trace, err) &&
           count_hangs(comparer, trace.outcome, err) &&
           find_layout(comparer, runner_comparison_log(comparer->runner), err);
}

/* Never for good: what failed, such as a start on a host that is short of memory, may pass. */
static void pause_after(struct comparer *comparer, struct err *err)
{
    err_add_context(err, "analysis goes on without the CmpLog build for now");
    if (err->code != ECANCELED && !comparer->pause_ms &&
        !atomic_exchange(&comparer->source->is_failing, true))
        log_err(LOG_LEVEL_WARNING, err);
    stop(comparer);
    comparer->pause_ms = next_delay_ms(comparer->pause_ms, FIRST_PAUSE_MS, MAX_PAUSE_MS);
    comparer->resume_ms = clock_monotonic_ms() + comparer->pause_ms;
}

struct comparisons comparer_run(struct comparer *comparer, struct bytes input, uint64_t limit_ms)
{
    struct err err = {0};
    if (!run(comparer, input, limit_ms, &err))
        pause_after(comparer, &err);
    uint8_t *log = comparer->layout ? runner_comparison_log(comparer->runner) : NULL;
    if (!log)
        return (struct comparisons){0};
    if (comparer->pause_ms && !comparer->hanging_runs) {
        comparer->pause_ms = 0;
        if (atomic_exchange(&comparer->source->is_failing, false))
            log_info("the CmpLog build works again");
    }
    return (struct comparisons){comparer->comparisons,
                                comparison_log_take(log, comparer->layout, comparer->comparisons),
                                comparer->earlier_starts + runner_stats(comparer->runner)->restarts};
}

void comparer_rest(struct comparer *comparer)
{
    if (!comparer || !comparer->runner)
        return;
    runner_end(comparer->runner);
    struct err ignored; /* the next input starts the new build */
    if (!program_is_unchanged(&comparer->program, &ignored))
        stop(comparer);
}
