/* preview: runs the inputs that come with an analysis once each, so that their edges are no finds, and the
 * coordinator learns which of them to have analyzed first. */
#pragma once

#include "analyzer/node/jobs.h"

struct preview {
    struct digest novel[MAX_BATCH_INPUTS], familiar[MAX_BATCH_INPUTS];
    size_t novel_count, familiar_count;
};

/* After runner_begin(). An input that crashes or hangs, or for which no time is left, is in neither list. */
bool preview_run(struct work *work, const struct job *job, struct preview *preview, struct err *err);
/* Puts the lists into a MESSAGE_ANALYSIS. */
void preview_pack(const struct preview *preview, struct parcel *parcel);
