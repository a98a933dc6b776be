#include "worker/census/tally.h"

struct mutator_counts tally_counts_of(const struct report_note *report)
{
    return (struct mutator_counts){.lookups = report->lookups,
                                   .hits = report->hits,
                                   .carried = report->carried,
                                   .first_picks = report->first_picks,
                                   .first_pick_hits = report->first_pick_hits,
                                   .inputs_used = report->first_pick_hits,
                                   .executions = report->executions,
                                   .finds = report->finds,
                                   .analyzer_finds = report->analyzer_finds};
}

void tally_add_counts(struct mutator_counts *total, struct mutator_counts before, struct mutator_counts now)
{
    total->lookups += tally_growth(before.lookups, now.lookups);
    total->hits += tally_growth(before.hits, now.hits);
    total->carried += tally_growth(before.carried, now.carried);
    total->first_picks += tally_growth(before.first_picks, now.first_picks);
    total->first_pick_hits += tally_growth(before.first_pick_hits, now.first_pick_hits);
    total->inputs_used += tally_growth(before.inputs_used, now.inputs_used);
    total->executions += tally_growth(before.executions, now.executions);
    total->finds += tally_growth(before.finds, now.finds);
    total->analyzer_finds += tally_growth(before.analyzer_finds, now.analyzer_finds);
}

static uint64_t all_finds(const struct report_note *report)
{
    return report->finds + report->analyzer_finds + report->fuzzer_finds;
}

void tally_add(struct tally *tally, const struct report_note *before, const struct report_note *now)
{
    tally_add_counts(&tally->totals.mutator, tally_counts_of(before), tally_counts_of(now));
    tally->totals.finds += tally_growth(all_finds(before), all_finds(now));
    for (size_t i = 0; i < now->operator_count; i++) {
        struct named_count *total = named_totals_at(&tally->operators, now->operators[i].name);
        if (total) {
            total->executions += tally_growth(before->operators[i].executions, now->operators[i].executions);
            total->finds += tally_growth(before->operators[i].finds, now->operators[i].finds);
        }
    }
}
