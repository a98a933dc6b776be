/* scheduler: leases jobs to analyzers, and decides what becomes of those that are lost. */
#pragma once

#include "coordinator/fleet.h"
#include "coordinator/policy.h"
#include "coordinator/server/peers.h"
#include "coordinator/server/suspicion.h"

struct scheduler;

/* Borrows all three. Job ids count on from `seed`. */
struct scheduler *scheduler_create(struct store *store, struct peers *peers,
                                   const struct coordinator_policy *policy, uint64_t seed);
void scheduler_destroy(struct scheduler *scheduler); /* accepts NULL; every analyzer must have left */

/* `has_restarted`: this is a known node, but a new process. */
void scheduler_join(struct scheduler *scheduler, struct peer *analyzer, bool has_restarted);
void scheduler_leave(struct scheduler *scheduler, struct peer *analyzer, enum loss loss);
void scheduler_renew(struct peer *analyzer, const struct analyzer_report *report, uint64_t now_ms);
/* What the job is for; its subject is 0 if it has no lease. */
struct task scheduler_task_of(const struct peer *analyzer, uint64_t job);
/* Reorders the inputs that were sent along with its job, and sizes this analyzer's next batch of them. */
void scheduler_take_preview(struct scheduler *scheduler, struct peer *analyzer,
                            const struct analysis *analysis);
/* These two end the job's lease, if it still has one. The result itself is stored elsewhere. */
void scheduler_take_success(struct scheduler *scheduler, struct peer *analyzer, uint64_t job,
                            uint64_t now_ms);
void scheduler_take_failure(struct scheduler *scheduler, struct peer *analyzer, const struct failure *failure,
                            uint64_t now_ms);

/* For the next few seconds no analysis is leased. */
void scheduler_put_triage_first(struct scheduler *scheduler, uint64_t now_ms);
/* Ends the leases that have run out, and fills the free slots. Returns when it is next due. */
uint64_t scheduler_step(struct scheduler *scheduler, uint64_t now_ms);
size_t scheduler_lease_count(const struct scheduler *scheduler);
