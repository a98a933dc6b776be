/* examples: finds, for each blocker, the first input that gets there, by halving the corpus again and again.
 */
#pragma once

#include "cli/coverage/blockers.h"
#include "cli/coverage/replayer.h"

/* Sets each one's `input` to a place among the replayer's `input_count`, unless no single input gets there.
 */
bool examples_find(struct replayer *replayer, const struct llvm *llvm, size_t input_count,
                   struct blocker *blockers, size_t count, struct err *err);
