/* crashes: inputs that crash or hang the target. None is ever removed, so their ids count up from 1. */
#pragma once

#include "coordinator/store/corpus.h"

/* Its id, or 0. */
uint64_t crashes_find(struct store *store, const struct digest *digest, enum outcome outcome);
/* The same for the crash with these bytes, or else the hang. */
uint64_t crashes_find_any(struct store *store, const struct digest *digest);
/* Returns the new id, or 0 if it was known. A new one also gets a replay job. */
uint64_t crashes_add(struct store *store, const struct digest *digest, struct bytes content,
                     enum outcome outcome, const struct provenance *provenance);
/* Does nothing if it has a job. */
void crashes_queue_replay(struct store *store, uint64_t crash);
/* With no data if it is damaged: see damage.h. */
struct bytes crashes_content(struct store *store, uint64_t crash);

struct crash_row {
    struct digest digest;
    enum outcome outcome;
    size_t size;
    uint64_t group; /* the last that it was put in; or 0 */
    struct provenance provenance;
};

/* False if there is no such crash. */
bool crashes_get(struct store *store, uint64_t crash, struct crash_row *found);
