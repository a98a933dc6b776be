/* reporter: keeps the mutator's counters, and sends them and its wants to the worker, if there is one. */
#pragma once

#include "worker/mutator/instance.h"
#include "worker/mutator/operators/operators.h"
#include "worker/mutator/relations/lookup.h"

struct reporter {
    const struct instance *instance;
    struct report_note totals;
    uint64_t report_due_ms;
};

/* Sends the first report. Borrows `instance`. */
void reporter_start(struct reporter *reporter, const struct instance *instance);
/* Sends the answer's want, if it has one. */
void reporter_count_lookup(struct reporter *reporter, const struct lookup_answer *answer);
void reporter_count_mutant(struct reporter *reporter, trait_set used);
void reporter_count_find(struct reporter *reporter, trait_set used);
/* Sends a report if one is due. */
void reporter_tick(struct reporter *reporter, uint64_t now_ms);
/* Sends the last report. */
void reporter_stop(struct reporter *reporter);
/* For an engine that is not AFL++. */
void reporter_tell_engine(const struct instance *instance, const struct engine_note *engine);
