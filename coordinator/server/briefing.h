/* briefing: all that an analyzer is told about one job. */
#pragma once

#include "coordinator/store/jobs.h"

/* Everything but the job's id and `alone`. Borrowed from the store, except for *copy, which the caller frees.
 */
struct job briefing_for(struct store *store, struct task task, uint64_t budget_ms, uint8_t **copy);
