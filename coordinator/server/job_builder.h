/* job_builder: gathers all that an analyzer is told about one job. */
#pragma once

#include "coordinator/server/depth.h"

/* Everything but the job's id, `alone` and the knowledge. Borrowed from the store, except for *copy, which
 * the caller frees. False, with nothing to free, if its content is damaged. */
bool job_build(struct store *store, struct task task, const struct search_terms *terms, struct job *job,
               uint8_t **copy);
/* Gives the analysis of `subject` a batch of up to `most` inputs after *previewed that wait for theirs, and
 * moves that on. Call it before job_build(), whose borrowed bytes it would spoil. The caller frees the
 * result. */
uint8_t *job_build_preview(struct store *store, uint64_t subject, uint64_t most, uint64_t *previewed,
                           struct job *job);
