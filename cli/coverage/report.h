/* report: the document of `coverage --json`, and the same for people. The caller owns each result. */
#pragma once

#include "cli/coverage/blockers.h"

/* "totals" and "files", from what llvm_export() gives. */
json_t *coverage_figures_json(const json_t *exported);
/* All but its "input". */
json_t *coverage_blocker_json(const struct mapping *mapping, const struct blocker *blocker);
void coverage_print(const json_t *report);
