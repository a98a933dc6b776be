/* crashes: inputs that crash or hang the target, and the groups into which replays sort the crashes. None is
 * ever removed. */
#pragma once

#include "coordinator/store/corpus.h"

/* Its id, or 0. */
uint64_t crashes_find(struct store *store, const struct digest *digest, enum outcome outcome);
/* Returns the new id, or 0 if it was known. A crash also gets a replay job. */
uint64_t crashes_add(struct store *store, const struct digest *digest, struct bytes content,
                     enum outcome outcome, const struct provenance *provenance);
struct bytes crashes_content(struct store *store, uint64_t crash);
/* Puts a crash in the group with the replay's signature, unless it is in one. A group keeps the report of its
 * smallest input. Those that never crashed again share the group whose signature is empty. */
void crashes_record_replay(struct store *store, uint64_t crash, const struct replay *replay);
