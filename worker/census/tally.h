/* tally: adds up what the host's mutators report, across their restarts. No I/O. */
#pragma once

#include "common/named_totals.h"
#include "worker/local/note.h"

/* Begin with all zeros. The caller frees the operators. */
struct tally {
    struct worker_totals totals;
    struct named_totals operators;
};

/* Adds what happened between two reports from one loading of the mutator. */
void tally_add(struct tally *tally, const struct report_note *before, const struct report_note *now);
void tally_add_counts(struct mutator_counts *total, struct mutator_counts before, struct mutator_counts now);
struct mutator_counts tally_counts_of(const struct report_note *report);

static inline uint64_t tally_growth(uint64_t before, uint64_t now)
{
    return now > before ? now - before : 0;
}
