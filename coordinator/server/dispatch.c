#include "coordinator/server/dispatch.h"

#include "common/memory.h"
#include "coordinator/server/briefing.h"
#include "coordinator/server/suspicion.h"
#include "coordinator/store/corpus.h"
#include "coordinator/store/coverage.h"
#include "proto/wire/edges.h"

enum {
    /* A child searched from its parent's result costs a fraction, which is worth a short wait. */
    WAIT_FOR_RELATIVE_MS = 150,
    MAX_PASSED_OVER = 256,
    JOBS_BETWEEN_REPLAYS = 8, /* at most, so that crashes are replayed however much the fuzzers want */
    EDGES_PER_MESSAGE = 1 << 18,
};

struct pass {
    struct dispatcher *dispatcher;
    uint64_t now_ms, due_ms;
    size_t passed_over;
    bool is_draining_one;
    bool is_over;
};

static void wake_at(struct pass *pass, uint64_t when_ms)
{
    if (when_ms < pass->due_ms)
        pass->due_ms = when_ms;
}

static bool is_available(struct pass *pass, const struct peer *peer, bool for_background)
{
    const struct lessee *lessee = peer->lessee;
    if (peer->session.is_unreachable || lessee->is_running_alone || lessee->is_draining)
        return false;
    /* Background work leaves a slot free for what a fuzzer is waiting for, if there are several. */
    if (lessee_free_slots(lessee) < (for_background && lessee->slot_count > 1 ? 2U : 1U))
        return false;
    uint64_t ready_ms = lessee->rests_until_ms;
    if (for_background && lessee->background_due_ms > ready_ms)
        ready_ms = lessee->background_due_ms;
    if (ready_ms > pass->now_ms)
        wake_at(pass, ready_ms);
    return ready_ms <= pass->now_ms;
}

static struct peer *least_busy(struct pass *pass, bool for_background)
{
    struct peer *best = NULL;
    FOR_EACH_PEER (peer, pass->dispatcher->peers)
        if (peer->lessee && is_available(pass, peer, for_background) &&
            (!best || peer->lessee->busy < best->lessee->busy))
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

static void lease_to(struct pass *pass, struct peer *analyzer, const struct queued_job *queued)
{
    struct dispatcher *dispatcher = pass->dispatcher;
    uint8_t *copy;
    struct job job = briefing_for(dispatcher->store, queued->task, dispatcher->policy->budget_ms, &copy);
    job.id = ++dispatcher->last_job;
    job.alone = suspicion_runs_alone(queued->suspicion);
    if (job.kind == JOB_REPLAY)
        dispatcher->last_replay_job = job.id;
    tell_edges(dispatcher, analyzer);
    if (!db_failed(dispatcher->store->db))
        peers_send(dispatcher->peers, analyzer, &(struct message){.type = MESSAGE_JOB, .job = job});
    free(copy);
    if (analyzer->session.is_unreachable) {
        wake_at(pass, pass->now_ms);
        return;
    }
    struct lease terms = {
        .job = job.id,
        .task = queued->task,
        .is_alone = job.alone,
        .is_background = queued->priority == PRIORITY_CONTINUE,
        .started_ms = pass->now_ms,
        .expires_ms = pass->now_ms + LEASE_MS,
    };
    leases_grant(&dispatcher->leases, analyzer->lessee, &terms);
}

static bool waits_for(struct pass *pass, uint64_t relative)
{
    const struct lease *lease = leases_find(&pass->dispatcher->leases, (struct task){JOB_ANALYZE, relative});
    if (!lease || lease->is_background || pass->now_ms >= lease->started_ms + WAIT_FOR_RELATIVE_MS)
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
    struct peer *analyzer = least_busy(pass, job->priority == PRIORITY_CONTINUE);
    if (!analyzer) {
        pass->is_over = true;
        return false;
    }
    if (waits_for_relative(pass, job) || waits_for_idle(pass, job, analyzer->lessee))
        return ++pass->passed_over < MAX_PASSED_OVER;
    lease_to(pass, analyzer, job);
    return true;
}

static bool consider_one(void *context, const struct queued_job *job)
{
    struct pass *pass = context;
    return consider(pass, job) &&
           pass->dispatcher->last_job - pass->dispatcher->last_replay_job >= JOBS_BETWEEN_REPLAYS;
}

uint64_t dispatch(struct dispatcher *dispatcher, uint64_t now_ms)
{
    struct pass pass = {.dispatcher = dispatcher, .now_ms = now_ms, .due_ms = UINT64_MAX};
    FOR_EACH_PEER (peer, dispatcher->peers)
        if (peer->lessee)
            peer->lessee->is_draining = false;
    if (!least_busy(&pass, false))
        return pass.due_ms;

    if (dispatcher->last_job - dispatcher->last_replay_job >= JOBS_BETWEEN_REPLAYS)
        jobs_visit(dispatcher->store, PRIORITY_REPLAY, consider_one, &pass);
    for (enum priority priority = PRIORITY_WANTED; priority < PRIORITY_CONTINUE && !pass.is_over; priority++)
        jobs_visit(dispatcher->store, priority, consider, &pass);
    if (!pass.is_over && pass.passed_over == 0 && dispatcher->policy->idle_share > 0)
        jobs_visit(dispatcher->store, PRIORITY_CONTINUE, consider, &pass);
    return pass.due_ms;
}
