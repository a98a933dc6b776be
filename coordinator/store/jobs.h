/* jobs: the work that is still to do, in the order in which to do it. Leases are not stored. */
#pragma once

#include "coordinator/store/store.h"

struct queued_job {
    struct task task;
    enum priority priority;
    uint64_t suspicion; /* that it kills analyzers */
};

/* For a task that is not queued. Within a priority, lower turns go first, then older subjects. */
void jobs_add(struct store *store, struct task task, enum priority priority, uint64_t turn);
/* False if the task is not queued. */
bool jobs_get(struct store *store, struct task task, struct queued_job *job);
/* Leaves one that stands for damage. */
void jobs_remove(struct store *store, struct task task);
/* Moves an input's job forward to PRIORITY_WANTED or PRIORITY_NEW_EDGES, if it waits for its first analysis.
 */
void jobs_promote(struct store *store, uint64_t input, enum priority priority);
/* Moves it back from PRIORITY_NEW_EDGES to PRIORITY_ORDINARY. */
void jobs_demote(struct store *store, uint64_t input);
void jobs_set_suspicion(struct store *store, struct task task, uint64_t suspicion, const char *reason);
/* Why it was last suspected, or set aside. */
const char *jobs_reason(struct store *store, struct task task);
void jobs_set_aside(struct store *store, const struct queued_job *job);
/* Sets the facts from the rows, after many have changed at once. */
void jobs_recount(struct store *store);

/* Walks the jobs of one priority in order, until `visit` returns false. It must not change any job. */
void jobs_visit(struct store *store, enum priority priority,
                bool (*visit)(void *context, const struct queued_job *job), void *context);

/* Of the inputs that wait for their first analysis: how many, and the oldest, or 0. */
uint64_t jobs_pending_count(const struct store *store);
uint64_t jobs_oldest_pending(struct store *store);
/* The first of them after this input, leaving out those that may kill analyzers; or 0. */
uint64_t jobs_next_pending(struct store *store, uint64_t after);
