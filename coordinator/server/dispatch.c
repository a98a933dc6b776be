#include "coordinator/server/dispatch.h"

#include "common/memory.h"
#include "coordinator/server/job_builder.h"
#include "coordinator/server/judge.h"
#include "coordinator/server/suspicion.h"
#include "coordinator/store/corpus.h"
#include "coordinator/store/coverage.h"
#include "proto/wire/edges.h"

enum {
    /* A child searched from its parent's result costs a fraction, which is worth a short wait. */
    WAIT_FOR_RELATIVE_MS = 150,
    MAX_PASSED_OVER = 256,
    JOBS_BETWEEN_REPLAYS = 8, /* at most, so that crashes are replayed however much the fuzzers want */
    BACKLOG_INPUTS = 32,      /* that wait for their first analysis */
    EDGES_PER_MESSAGE = 1 << 18,
};

struct pass {
    struct dispatcher *dispatcher;
    uint64_t now_ms, due_ms;
    size_t passed_over;
    bool is_draining_one;
    bool is_over;
    struct task hopeless; /* has no input that can be read */
};

static void wake_at(struct pass *pass, uint64_t when_ms)
{
    if (when_ms < pass->due_ms)
        pass->due_ms = when_ms;
}

static uint64_t later(uint64_t a_ms, uint64_t b_ms)
{
    return a_ms > b_ms ? a_ms : b_ms;
}

static bool is_available(struct pass *pass, const struct peer *peer, enum priority priority)
{
    const struct lessee *lessee = peer->lessee;
    bool for_background = priority_is_background(priority);
    if (peer->session.is_unreachable || lessee->is_running_alone || lessee->is_draining ||
        (priority_is_triage(priority) && !judge_includes(pass->dispatcher->store, peer)))
        return false;
    /* Background work leaves a slot free for what a fuzzer is waiting for, if there are several. */
    if (lessee_free_slots(lessee) < (for_background && lessee->slot_count > 1 ? 2U : 1U))
        return false;
    uint64_t ready_ms = later(lessee->rests_until_ms, for_background ? lessee->background_due_ms : 0);
    if (priority == PRIORITY_ROUTINE)
        ready_ms = later(ready_ms, lessee->routine_due_ms);
    if (ready_ms > pass->now_ms)
        wake_at(pass, ready_ms);
    return ready_ms <= pass->now_ms;
}

static struct peer *least_busy(struct pass *pass, enum priority priority, uint64_t least_version)
{
    struct peer *best = NULL;
    FOR_EACH_PEER (peer, pass->dispatcher->peers)
        if (peer->lessee && peer->lessee->search_version >= least_version &&
            is_available(pass, peer, priority) && (!best || peer->lessee->busy < best->lessee->busy))
            best = peer;
    return best;
}

static int compare_edges(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static void tell_edges(struct dispatcher *dispatcher, struct peer *analyzer)
{
    struct lessee *lessee = analyzer->lessee;
    while (lessee->edges_told < dispatcher->store->facts.edges) {
        size_t count = dispatcher->store->facts.edges - lessee->edges_told;
        count = count < EDGES_PER_MESSAGE ? count : EDGES_PER_MESSAGE;
        uint32_t *edges =
            must_copy(coverage_edges(dispatcher->store) + lessee->edges_told, count * sizeof *edges);
        uint8_t *packed = must_alloc(count, MAX_PACKED_EDGE_BYTES);
        qsort(edges, count, sizeof *edges, compare_edges);
        struct known_edges known = {{packed, edges_pack(edges, count, packed)}};
        peers_send(dispatcher->peers, analyzer,
                   &(struct message){.type = MESSAGE_KNOWN_EDGES, .known_edges = known});
        free(edges);
        free(packed);
        lessee->edges_told += count;
    }
}

/* The caller frees the bytes. The first release's analyzers have no use for knowledge. */
static struct bytes knowledge_to_tell(const struct knowledge *knowledge, struct lessee *lessee)
{
    if (!lessee->search_version || lessee->knowledge_told == knowledge->revision)
        return (struct bytes){0};
    uint8_t *packed = must_alloc(knowledge->count, FACT_BYTES);
    size_t size = knowledge_pack(knowledge, lessee->knowledge_told, packed);
    lessee->knowledge_told = knowledge->revision;
    return (struct bytes){packed, size};
}

static bool has_backlog(const struct store *store)
{
    return jobs_pending_count(store) >= BACKLOG_INPUTS;
}

/* An analyzer that is behind would find the edges of the waiting inputs all over again, and analyze those
 * finds too. So it first runs each of them once. The caller frees the result. */
static uint8_t *build_preview(struct dispatcher *dispatcher, const struct lessee *lessee,
                              const struct queued_job *queued, struct job *preview)
{
    if (queued->task.kind != JOB_ANALYZE || queued->suspicion || lessee->search_version < SEARCH_VERSION ||
        !has_backlog(dispatcher->store))
        return NULL;
    /* The analyzer stops at the budget, and no input is sent twice. Half leaves room for slower ones. */
    uint64_t budget_us = 1000 * dispatcher->policy->budget_ms;
    uint64_t most = lessee->run_us ? 1 + budget_us / 2 / lessee->run_us : MAX_BATCH_INPUTS;
    return job_build_preview(dispatcher->store, queued->task.subject, most, &dispatcher->previewed, preview);
}

/* Returns the job's id, or 0 if its content is damaged. */
static uint64_t send_job(struct pass *pass, struct peer *analyzer, const struct queued_job *queued)
{
    struct dispatcher *dispatcher = pass->dispatcher;
    struct search_terms terms = {.budget_ms = dispatcher->policy->budget_ms,
                                 .search_version = analyzer->lessee->search_version,
                                 .has_one_slot = analyzer->lessee->slot_count == 1,
                                 .quiet_ms = pass->now_ms - dispatcher->last_urgent_ms};
    struct job job, preview = {0};
    uint8_t *copy, *previewed = build_preview(dispatcher, analyzer->lessee, queued, &preview);
    if (!job_build(dispatcher->store, queued->task, &terms, &job, &copy)) {
        if (queued->task.kind != JOB_ANALYZE && queued->task.kind != JOB_REPLAY) /* those are set aside */
            pass->hopeless = queued->task;
        free(previewed);
        return 0;
    }
    if (previewed)
        job.batch = preview.batch;
    job.has_backlog = has_backlog(dispatcher->store);
    job.id = ++dispatcher->last_job;
    job.alone = suspicion_runs_alone(queued->suspicion);
    job.knowledge = knowledge_to_tell(dispatcher->store->knowledge, analyzer->lessee);
    tell_edges(dispatcher, analyzer);
    if (!store_failed(dispatcher->store))
        peers_send(dispatcher->peers, analyzer, &(struct message){.type = MESSAGE_JOB, .job = job});
    free((void *)job.knowledge.data);
    free(previewed);
    free(copy);
    return job.id;
}

/* Returns whether to go on to the next job. */
static bool lease_to(struct pass *pass, struct peer *analyzer, const struct queued_job *queued)
{
    struct dispatcher *dispatcher = pass->dispatcher;
    if (!priority_is_background(queued->priority) || !dispatcher->last_urgent_ms)
        dispatcher->last_urgent_ms = pass->now_ms;
    uint64_t job = send_job(pass, analyzer, queued);
    if (!job)
        return ++pass->passed_over < MAX_PASSED_OVER;
    if (queued->priority == PRIORITY_REPLAY || queued->priority == PRIORITY_RECHECK)
        dispatcher->last_replay_job = job;
    if (analyzer->session.is_unreachable) {
        wake_at(pass, pass->now_ms);
        return true;
    }
    struct lease terms = {
        .job = job,
        .task = queued->task,
        .priority = queued->priority,
        .is_alone = suspicion_runs_alone(queued->suspicion),
        .started_ms = pass->now_ms,
        .expires_ms = pass->now_ms + LEASE_MS,
    };
    leases_grant(&dispatcher->leases, analyzer->lessee, &terms);
    return true;
}

static bool waits_for(struct pass *pass, uint64_t relative)
{
    const struct lease *lease = leases_find(&pass->dispatcher->leases, (struct task){JOB_ANALYZE, relative});
    if (!lease || priority_is_background(lease->priority) ||
        pass->now_ms >= lease->started_ms + WAIT_FOR_RELATIVE_MS)
        return false;
    wake_at(pass, lease->started_ms + WAIT_FOR_RELATIVE_MS);
    return true;
}

static bool waits_for_relative(struct pass *pass, const struct queued_job *job)
{
    if (job->priority != PRIORITY_WANTED && job->priority != PRIORITY_NEW_EDGES &&
        job->priority != PRIORITY_ORDINARY)
        return false;
    struct lineage lineage = corpus_get(pass->dispatcher->store, job->task.subject).lineage;
    return waits_for(pass, lineage.untrimmed) || waits_for(pass, lineage.parent);
}

/* An analyzer that is never idle would never get a job that must run alone, so one is left to empty. */
static bool waits_for_idle(struct pass *pass, const struct queued_job *job, struct lessee *lessee)
{
    if (!suspicion_runs_alone(job->suspicion) || lessee->busy == 0)
        return false;
    lessee->is_draining = !pass->is_draining_one;
    pass->is_draining_one = true;
    return true;
}

static bool consider(void *context, const struct queued_job *job)
{
    struct pass *pass = context;
    if (leases_find(&pass->dispatcher->leases, job->task))
        return true;
    struct peer *analyzer = least_busy(pass, job->priority, 0);
    if (!analyzer) {
        pass->is_over = !priority_is_triage(job->priority);
        return false;
    }
    if (waits_for_relative(pass, job) || waits_for_idle(pass, job, analyzer->lessee))
        return ++pass->passed_over < MAX_PASSED_OVER;
    return lease_to(pass, analyzer, job);
}

/* No analyzer may go on with the result of a search newer than its own, which it could only make worse. */
static bool consider_background(void *context, const struct queued_job *job)
{
    struct pass *pass = context;
    if (leases_find(&pass->dispatcher->leases, job->task))
        return true;
    struct result_row result = {0};
    results_get(pass->dispatcher->store, job->task.subject, &result);
    struct peer *analyzer =
        least_busy(pass, job->priority, depth_least_version(job->priority, result.search_version));
    if (!analyzer || waits_for_idle(pass, job, analyzer->lessee))
        return least_busy(pass, job->priority, 0) && ++pass->passed_over < MAX_PASSED_OVER;
    return lease_to(pass, analyzer, job);
}

static void lease_background(struct pass *pass)
{
    static const struct {
        enum priority priority;
        uint64_t least_version; /* for any of its jobs, so that a long queue is not walked in vain */
    } kinds[] = {{PRIORITY_DEEPEN, 0}, {PRIORITY_OUTDATED, 1}, {PRIORITY_ROUTINE, 1}};
    struct store *store = pass->dispatcher->store;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        pass->passed_over = 0;
        if (store->facts.jobs[kinds[i].priority] &&
            least_busy(pass, kinds[i].priority, kinds[i].least_version))
            jobs_visit(store, kinds[i].priority, consider_background, pass);
    }
}

static bool consider_one(void *context, const struct queued_job *job)
{
    struct pass *pass = context;
    return consider(pass, job) &&
           pass->dispatcher->last_job - pass->dispatcher->last_replay_job >= JOBS_BETWEEN_REPLAYS;
}

static bool may_lease(const struct pass *pass, enum priority priority)
{
    const struct store_facts *facts = &pass->dispatcher->store->facts;
    if (!priority_is_triage(priority))
        return pass->now_ms >= pass->dispatcher->triage_only_until_ms;
    if (priority == PRIORITY_RECHECK || priority == PRIORITY_SANITIZE)
        return true;
    return !facts->is_rechecking && (priority != PRIORITY_HANG || abilities_include_triage(facts->abilities));
}

static void lease_in_order(struct pass *pass)
{
    static const enum priority order[] = {PRIORITY_WANTED,    PRIORITY_RECHECK,       PRIORITY_REPLAY,
                                          PRIORITY_NEW_EDGES, PRIORITY_VERIFY_WANTED, PRIORITY_REGROUP,
                                          PRIORITY_SANITIZE,  PRIORITY_ORDINARY,      PRIORITY_MINIMIZE,
                                          PRIORITY_HANG,      PRIORITY_VERIFY};
    struct dispatcher *dispatcher = pass->dispatcher;
    struct store *store = dispatcher->store;
    if (dispatcher->last_job - dispatcher->last_replay_job >= JOBS_BETWEEN_REPLAYS)
        jobs_visit(store, store->facts.is_rechecking ? PRIORITY_RECHECK : PRIORITY_REPLAY, consider_one,
                   pass);
    for (size_t i = 0; i < COUNT_OF(order) && !pass->is_over; i++)
        if (may_lease(pass, order[i]))
            jobs_visit(store, order[i], consider, pass);
}

uint64_t dispatch(struct dispatcher *dispatcher, uint64_t now_ms)
{
    struct pass pass = {.dispatcher = dispatcher, .now_ms = now_ms, .due_ms = UINT64_MAX};
    FOR_EACH_PEER (peer, dispatcher->peers)
        if (peer->lessee)
            peer->lessee->is_draining = false;
    if (!least_busy(&pass, PRIORITY_WANTED, 0))
        return pass.due_ms;

    lease_in_order(&pass);
    if (!may_lease(&pass, PRIORITY_DEEPEN))
        wake_at(&pass, dispatcher->triage_only_until_ms);
    else if (!pass.is_over && pass.passed_over == 0 && dispatcher->policy->idle_share > 0)
        lease_background(&pass);
    if (!pass.hopeless.subject)
        return pass.due_ms;
    jobs_remove(dispatcher->store, pass.hopeless);
    return now_ms;
}
