/* JOB_ANALYZE: searches an input for its relations, and watches the probes for finds. */
#include <stdlib.h>

#include "analyzer/node/jobs.h"
#include "analyzer/node/preview.h"
#include "common/memory.h"
#include "proto/wire/edges.h"

enum { CMPLOG_PATIENCE = 4 }; /* times the target's time limit, as logging is slow */

/* The last run's input as afl-fuzz would save it. One for the queue is left unprocessed in any case, since a
 * fuzzer processes whatever it imports. */
static struct bytes as_saved(const struct work *work, struct bytes probe, enum outcome outcome)
{
    bool is_original = preparer_post_processes(runner_preparer(work->runner)) &&
                       (outcome == OUTCOME_OK || program_keeps_originals(work->workshop->program));
    return is_original ? probe : runner_last_prepared(work->runner);
}

/* The search's executor: the runner's, with every trace looked over for finds. */
static bool run_watching(void *context, struct bytes probe, struct trace *trace, struct err *err)
{
    struct work *work = context;
    struct novelty *novelty = work->workshop->novelty;
    if (!runner_run(work->runner, probe, trace, err))
        return false;
    /* The job's own edges reach the campaign with its result, and AFL++ keeps no empty input. */
    bool is_own = bytes_equal(probe, work->input);
    bool is_new = (probe.size || is_own || trace->outcome == OUTCOME_CRASH) && novelty_claim(novelty, trace);
    if (is_new && !is_own && trace->outcome == OUTCOME_HANG) {
        /* A probe is given little time. One that got somewhere new may only be slow. */
        if (!runner_run_patiently(work->runner, probe, trace, err))
            return false;
        is_new = novelty_claim(novelty, trace) || trace->outcome == OUTCOME_HANG;
    }
    trace->is_find = is_new && !is_own;
    if (is_new && (!is_own || trace->outcome == OUTCOME_CRASH))
        work_post_find(work, as_saved(work, probe, trace->outcome), trace->outcome);
    else if (trace->outcome == OUTCOME_CRASH)
        work->crashing_probes++;
    atomic_store_explicit(&work->executions, runner_stats(work->runner)->executions, memory_order_relaxed);
    return true;
}

/* The CmpLog build must get what a post_process makes of the probe, as the target does. */
static struct comparisons compare(void *context, struct bytes probe)
{
    struct work *work = context;
    struct trace trace;
    struct err err; /* the search's next run will meet the same trouble */
    if (comparer_is_paused(work->comparer) || !run_watching(work, probe, &trace, &err) ||
        trace.outcome != OUTCOME_OK || !trace.edge_count)
        return (struct comparisons){0};
    work->other_runs++;
    return comparer_run(work->comparer, runner_last_prepared(work->runner),
                        CMPLOG_PATIENCE * runner_stats(work->runner)->last_limit_us / 1000 + 1);
}

static uint64_t executions_so_far(const void *context)
{
    const struct work *work = context;
    return runner_stats(work->runner)->executions;
}

static bool start_search(struct work *work, struct err *err)
{
    struct executor executor = {run_watching,
                                executions_so_far,
                                work,
                                runner_executor(work->runner).map_size,
                                &work->workshop->cancel,
                                work->comparer ? compare : NULL};
    struct search_settings settings = work->workshop->search;
    settings.explores = true;
    work->search = search_create(executor, settings, err);
    return work->search != NULL;
}

static struct parcel *pack_analysis(struct work *work, const struct job *job, const struct result *result)
{
    struct parcel *parcel = parcel_create(work->slot, MESSAGE_ANALYSIS);
    uint8_t *relations = must_alloc(relations_packed_room(result->relation_count) + 1, 1);
    uint8_t *edges = must_alloc(result->edge_count + 1, MAX_PACKED_EDGE_BYTES);
    size_t packed_size = relations_pack(result->relations, result->relation_count, relations);
    parcel->message.analysis = (struct analysis){.job = job->id,
                                                 .input = work->digest,
                                                 .build = work->workshop->build,
                                                 .outcome = result->outcome,
                                                 .complete = result->complete,
                                                 .is_unfamiliar = result->is_unfamiliar,
                                                 .executions = result->executions,
                                                 .microseconds = result->microseconds};
    struct analysis *analysis = &parcel->message.analysis;
    analysis->relations = parcel_keep(parcel, relations, packed_size);
    analysis->edges = parcel_keep(parcel, edges, edges_pack(result->edges, result->edge_count, edges));
    analysis->memo = parcel_keep(parcel, must_copy(result->memo, result->memo_size), result->memo_size);
    analysis->knowledge =
        parcel_keep(parcel, must_copy(result->knowledge, result->knowledge_size), result->knowledge_size);
    return parcel;
}

/* The user has promised the target only what their own mutator makes, so the input alone is run. */
static bool run_without_probes(struct work *work, struct result *result, struct err *err)
{
    struct trace trace;
    if (!runner_run(work->runner, work->input, &trace, err))
        return false;
    work->executions = runner_stats(work->runner)->executions;
    result->outcome = trace.outcome;
    result->edges = must_copy(trace.edges, trace.edge_count * sizeof *trace.edges);
    result->edge_count = trace.edge_count;
    result->executions = 1;
    return true;
}

static bool search_if_allowed(struct work *work, const struct search_job *job, struct result *result,
                              struct err *err)
{
    if (work_may_mutate(work))
        return (work->search || start_search(work, err)) && search_run(work->search, job, result, err);
    result->complete = true;
    return preparer_obstacle(runner_preparer(work->runner)) || run_without_probes(work, result, err);
}

struct parcel *analyze_job(struct work *work, const struct job *job, struct err *err)
{
    struct relation *relations = must_alloc(job->relative_relations.size / SLOT_BYTES + 1, sizeof *relations);
    struct search_job search_job = {.input = job->content,
                                    .relative_from_other_build = job->relative_from_other_build,
                                    .is_seed = job->is_seed,
                                    .is_awaited = true,
                                    .has_backlog = job->has_backlog,
                                    .knowledge = job->knowledge,
                                    .budget_ms = job->budget_ms,
                                    .budget_executions = job->budget_executions};
    size_t count;
    if (relations_unpack(job->relative_relations, job->relative.size, relations, &count)) {
        search_job.relative = (struct annotated){job->relative, relations, count};
        search_job.relative_memo = job->relative_memo;
    }
    struct result result = {0};
    runner_begin(work->runner, job->content);
    struct preview preview;
    bool searched =
        preview_run(work, job, &preview, err) && search_if_allowed(work, &search_job, &result, err);
    runner_end(work->runner);
    comparer_rest(work->comparer);
    work->restarts = runner_stats(work->runner)->restarts;
    struct parcel *answer = searched ? pack_analysis(work, job, &result) : NULL;
    if (answer)
        preview_pack(&preview, answer);
    result_clear(&result);
    free(relations);
    return answer;
}
