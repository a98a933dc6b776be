/* dispatch: one pass over the queue, matching the most urgent jobs with free slots. For the scheduler only.
 */
#pragma once

#include "coordinator/policy.h"
#include "coordinator/server/leases.h"
#include "coordinator/server/peers.h"

struct dispatcher {
    struct store *store;
    struct peers *peers;
    const struct coordinator_policy *policy;
    struct leases leases;
    uint64_t last_job;
    uint64_t last_replay_job;
    uint64_t previewed;       /* the last input that was sent with another's job, for its edges */
    uint64_t inputs_at_start; /* which an earlier coordinator may have sent so */
    uint64_t last_urgent_ms;  /* when a job that is not background work was last leased */
    uint64_t triage_only_until_ms;
};

/* Returns when a job that was passed over may be due. */
uint64_t dispatch(struct dispatcher *dispatcher, uint64_t now_ms);
