#include "analyzer/node/crash_search.h"

#include <string.h>

#include "common/clock.h"

enum {
    TIME_SHARES = 4,    /* a search gets one of them, so that there is time to use what it finds */
    LEAST_PROBES = 100, /* fewer would find nothing */
};

struct prober {
    struct crash_oracle *oracle;
    bool child_lives;
};

/* The search sees a crash as a run like any other, and tells them apart by their edges. Those of a persistent
 * child's first run differ from later ones, and the run after a crash is always a first. So a crash is always
 * shown from a first run, and any other run from a later one. */
static bool run_probe(void *context, struct bytes probe, struct trace *trace, struct err *err)
{
    struct prober *prober = context;
    struct crash_oracle *oracle = prober->oracle;
    bool ok = crash_oracle_probe(oracle, probe, trace);
    if (ok && runner_stats(oracle->work->runner)->persistent &&
        trace->outcome == (prober->child_lives ? OUTCOME_CRASH : OUTCOME_OK))
        ok = crash_oracle_probe(oracle, probe, trace);
    prober->child_lives = trace->outcome == OUTCOME_OK;
    if (trace->outcome == OUTCOME_CRASH)
        trace->outcome = OUTCOME_OK;
    if (!ok)
        *err = oracle->failure;
    return ok;
}

static uint64_t runs_so_far(const void *context)
{
    const struct prober *prober = context;
    return runner_stats(prober->oracle->work->runner)->executions;
}

/* An overflow that a sanitizer stops at once can keep the fuzzed build busy for long. */
static bool is_quick_enough(struct crash_oracle *oracle, struct bytes input, uint64_t budget_ms)
{
    struct trace trace;
    if (!crash_oracle_probe(oracle, input, &trace) || trace.outcome == OUTCOME_HANG)
        return false;
    /* The second run is timed, as the first may have included a start. */
    uint64_t target_us = runner_stats(oracle->work->runner)->target_us;
    return crash_oracle_probe(oracle, input, &trace) &&
           (runner_stats(oracle->work->runner)->target_us - target_us) * LEAST_PROBES <= budget_ms * 1000;
}

/* Each has a search of its own: what crashes teach is no knowledge of the format. */
size_t crash_search_relations(void *context, struct bytes input, struct relation *relations)
{
    struct crash_oracle *oracle = context;
    struct workshop *workshop = oracle->work->workshop;
    struct prober prober = {oracle, true};
    struct executor executor = {run_probe,         runs_so_far, &prober, novelty_map_size(workshop->novelty),
                                &workshop->cancel, NULL};
    uint64_t now_ms = clock_monotonic_ms(),
             left_ms = oracle->deadline_ms > now_ms ? oracle->deadline_ms - now_ms : 0;
    struct search_job job = {.input = input, .is_seed = true, .budget_ms = 1 + left_ms / TIME_SHARES};
    if (!is_quick_enough(oracle, input, job.budget_ms))
        return 0;
    struct result result = {0};
    struct err err;
    struct search *search = search_create(executor, workshop->search, &err);
    if (!search || !search_run(search, &job, &result, &err)) {
        oracle->failure = err;
        oracle->has_failed = true;
    }
    size_t count = result.relation_count < MAX_RELATIONS ? result.relation_count : MAX_RELATIONS;
    if (count)
        memcpy(relations, result.relations, count * sizeof *relations);
    result_clear(&result);
    search_destroy(search);
    return count;
}
