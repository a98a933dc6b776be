#include "coordinator/server/scheduler.h"

#include <math.h>

#include "common/log.h"
#include "common/memory.h"
#include "coordinator/server/depth.h"
#include "coordinator/server/dispatch.h"
#include "coordinator/server/judge.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/corpus.h"
#include "coordinator/store/sanitizing.h"
#include "coordinator/triage/settle.h"

/* An analyzer that cannot work fails each job at once, and would take every other analyzer's. */
enum { REST_AFTER_TROUBLE_MS = 1000 };

enum {
    PARTIAL_BATCH_EVERY_MS = 1000,
    TRIAGE_ONLY_MS = 5000, /* so that it ends by itself if whoever asked is gone */
};

struct scheduler {
    struct dispatcher dispatcher;
    uint64_t partial_batch_due_ms;
};

struct scheduler *scheduler_create(struct store *store, struct peers *peers,
                                   const struct coordinator_policy *policy, uint64_t seed)
{
    struct scheduler *scheduler = must_alloc(1, sizeof *scheduler);
    scheduler->dispatcher = (struct dispatcher){.store = store,
                                                .peers = peers,
                                                .policy = policy,
                                                .last_job = seed >> 2,
                                                .inputs_at_start = store->facts.inputs};
    return scheduler;
}

void scheduler_destroy(struct scheduler *scheduler)
{
    free(scheduler);
}

static void blame(struct store *store, struct task task, enum loss loss, bool ran_alone, const char *reason)
{
    struct queued_job job;
    if (loss == LOSS_BLAMELESS || !jobs_get(store, task, &job) || priority_is_set_aside(job.priority))
        return;
    uint64_t suspicion = suspicion_after(job.suspicion, loss, ran_alone);
    jobs_set_suspicion(store, task, suspicion, reason);
    if (!suspicion_sets_aside(suspicion))
        return;
    jobs_set_aside(store, &job);
    if (task.kind == JOB_REPLAY) {
        log_warning("gave up replaying a crash: %s", reason);
    } else if (task.kind != JOB_ANALYZE) {
        log_warning("gave up %s: %s",
                    task.kind == JOB_SANITIZE   ? "a batch of inputs for a sanitizer build"
                    : task.kind == JOB_MINIMIZE ? "minimizing a crash"
                                                : "rechecking a group of crashes",
                    reason);
    } else {
        struct digest input = corpus_get(store, task.subject).digest;
        log_warning("set aside input %.16s: %s", digest_hex(&input).text, reason);
    }
}

static void lose(struct dispatcher *dispatcher, struct lessee *lessee, struct lease *lease, enum loss loss,
                 const char *reason)
{
    blame(dispatcher->store, lease->task, loss, lease->is_alone, reason);
    leases_end(&dispatcher->leases, lessee, lease);
}

void scheduler_join(struct scheduler *scheduler, struct peer *analyzer, bool has_restarted)
{
    struct fleet_node *node = analyzer->session.node;
    analyzer->lessee = lessee_create(fleet_hello(node)->slots);
    analyzer->lessee->search_version = fleet_hello(node)->search_version;
    analyzer->lessee->judge = judge_of(fleet_hello(node)).digest;
    if (has_restarted && node->died_with.subject)
        blame(scheduler->dispatcher.store, node->died_with, LOSS_RETURNED, true,
              "analyzers die when they run it");
    node->died_with = (struct task){0};
}

void scheduler_leave(struct scheduler *scheduler, struct peer *analyzer, enum loss loss)
{
    struct lessee *lessee = analyzer->lessee;
    for (struct lease *lease = lessee->slots; lease < lessee->slots + lessee->slot_count; lease++) {
        if (!lease->job)
            continue;
        if (lease->is_alone && loss == LOSS_VANISHED)
            analyzer->session.node->died_with = lease->task;
        lose(&scheduler->dispatcher, lessee, lease, loss, "analyzers vanish when they run it");
    }
    free(lessee);
    analyzer->lessee = NULL;
}

void scheduler_renew(struct peer *analyzer, const struct analyzer_report *report, uint64_t now_ms)
{
    for (size_t i = 0; i < report->jobs.count; i++) {
        struct lease *lease = lessee_find(analyzer->lessee, report->jobs.items[i]);
        if (lease)
            lease->expires_ms = now_ms + LEASE_MS;
    }
}

/* An answer that comes after its lease shows that a slot is working again. */
static struct lease *lease_answered(struct lessee *lessee, uint64_t job)
{
    struct lease *lease = lessee_find(lessee, job);
    if (!lease && lessee->stuck)
        lessee->stuck--;
    return lease;
}

static void pace_background(struct lessee *lessee, const struct lease *done, double share, uint64_t now_ms)
{
    double took_ms = fmax((double)(now_ms - done->started_ms), 1);
    lessee->background_due_ms = done->started_ms + (uint64_t)(took_ms / share);
    if (done->priority == PRIORITY_ROUTINE)
        lessee->routine_due_ms = done->started_ms + (uint64_t)(took_ms / depth_routine_share(share));
}

struct task scheduler_task_of(const struct peer *analyzer, uint64_t job)
{
    const struct lease *lease = lessee_find(analyzer->lessee, job);
    return lease ? lease->task : (struct task){0};
}

/* A fuzzer can only tell what is new to itself, and nobody has said anything of a seed. But an input's edges
 * are new to an analyzer only the first time that it runs it. */
void scheduler_take_preview(struct scheduler *scheduler, struct peer *analyzer,
                            const struct analysis *analysis)
{
    struct store *store = scheduler->dispatcher.store;
    if (analysis->executions && analysis->outcome == OUTCOME_OK)
        analyzer->lessee->run_us = analysis->microseconds / analysis->executions;
    if (!digest_equal(&analysis->build, &store->build))
        return;
    for (size_t i = 0; i < analysis->novel.count; i++)
        jobs_promote(store, corpus_find(store, &analysis->novel.items[i]), PRIORITY_NEW_EDGES);
    for (size_t i = 0; i < analysis->familiar.count; i++) {
        uint64_t input = corpus_find(store, &analysis->familiar.items[i]);
        if (input > scheduler->dispatcher.inputs_at_start)
            jobs_demote(store, input);
    }
}

void scheduler_take_success(struct scheduler *scheduler, struct peer *analyzer, uint64_t job, uint64_t now_ms)
{
    struct lease *lease = lease_answered(analyzer->lessee, job);
    if (!lease)
        return;
    if (priority_is_background(lease->priority))
        pace_background(analyzer->lessee, lease, scheduler->dispatcher.policy->idle_share, now_ms);
    leases_end(&scheduler->dispatcher.leases, analyzer->lessee, lease);
}

void scheduler_take_failure(struct scheduler *scheduler, struct peer *analyzer, const struct failure *failure,
                            uint64_t now_ms)
{
    struct lease *lease = lease_answered(analyzer->lessee, failure->job);
    if (!lease)
        return;
    lose(&scheduler->dispatcher, analyzer->lessee, lease, failure->blameless ? LOSS_BLAMELESS : LOSS_FAILED,
         failure->reason);
    if (failure->blameless)
        analyzer->lessee->rests_until_ms = now_ms + REST_AFTER_TROUBLE_MS;
}

static void expire_leases(struct dispatcher *dispatcher, struct lessee *lessee, uint64_t now_ms)
{
    for (struct lease *lease = lessee->slots; lessee->busy && lease < lessee->slots + lessee->slot_count;
         lease++) {
        if (lease->job && now_ms >= lease->expires_ms) {
            lose(dispatcher, lessee, lease, LOSS_FAILED, "analyzers make no progress with it");
            lessee->stuck++;
        }
    }
}

void scheduler_put_triage_first(struct scheduler *scheduler, uint64_t now_ms)
{
    scheduler->dispatcher.triage_only_until_ms = now_ms + TRIAGE_ONLY_MS;
}

/* Returns when it is next due. */
static uint64_t queue_sanitizer_runs(struct scheduler *scheduler, uint64_t now_ms)
{
    struct store *store = scheduler->dispatcher.store;
    if (!store->facts.unbatched || store->facts.unbatched > store->facts.inputs)
        return UINT64_MAX;
    bool is_due = now_ms >= scheduler->partial_batch_due_ms;
    if (is_due)
        scheduler->partial_batch_due_ms = now_ms + PARTIAL_BATCH_EVERY_MS;
    sanitizing_queue(store, is_due || now_ms < scheduler->dispatcher.triage_only_until_ms);
    return scheduler->partial_batch_due_ms;
}

/* A lease needs no timer of its own: its analyzer is heard from, or ends its session, far more often. */
uint64_t scheduler_step(struct scheduler *scheduler, uint64_t now_ms)
{
    struct dispatcher *dispatcher = &scheduler->dispatcher;
    FOR_EACH_PEER (peer, dispatcher->peers)
        if (peer->lessee)
            expire_leases(dispatcher, peer->lessee, now_ms);
    results_queue_outdated(dispatcher->store);
    bool has_more_to_queue = builds_queue_verifications(dispatcher->store);
    judge_choose(dispatcher->store, dispatcher->peers);
    settle_groups(dispatcher->store);
    uint64_t batch_due_ms = queue_sanitizer_runs(scheduler, now_ms), due_ms = dispatch(dispatcher, now_ms);
    return has_more_to_queue ? now_ms : due_ms < batch_due_ms ? due_ms : batch_due_ms;
}

size_t scheduler_lease_count(const struct scheduler *scheduler)
{
    return leases_count(&scheduler->dispatcher.leases);
}
