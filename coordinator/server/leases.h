/* leases: which analyzer has which job, and until when. They live only in memory: when the coordinator
 * restarts, every job is free again. */
#pragma once

#include <uthash.h>

#include "coordinator/store/jobs.h"

struct lease {
    UT_hash_handle hh;
    uint64_t key;
    uint64_t job; /* 0 while the slot is free */
    struct task task;
    enum priority priority;
    bool is_alone;
    uint64_t started_ms, expires_ms;
};

/* One analyzer's session. */
struct lessee {
    size_t busy;
    size_t stuck; /* slots whose lease ran out, and that have not answered since */
    bool is_running_alone, is_draining;
    uint64_t rests_until_ms, background_due_ms, routine_due_ms;
    uint64_t search_version;
    uint64_t run_us;        /* of the target, in its last analysis; or 0 */
    struct digest judge;    /* that it would be */
    bool is_named_outsider; /* the log has said that it is not the campaign's */
    size_t edges_told;
    uint64_t knowledge_told; /* a revision */
    size_t slot_count;
    struct lease slots[];
};

/* All zeros is empty. */
struct leases {
    struct lease *table;
};

struct lessee *lessee_create(size_t slot_count); /* free() it once it has no leases */
size_t lessee_free_slots(const struct lessee *lessee);
/* NULL if that job is not, or no longer, leased to this lessee. */
struct lease *lessee_find(struct lessee *lessee, uint64_t job);

/* Copies `terms` into a free slot. */
void leases_grant(struct leases *leases, struct lessee *lessee, const struct lease *terms);
void leases_end(struct leases *leases, struct lessee *lessee, struct lease *lease);
const struct lease *leases_find(const struct leases *leases, struct task task);
size_t leases_count(const struct leases *leases);
