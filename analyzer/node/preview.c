#include "analyzer/node/preview.h"

#include "common/clock.h"
#include "common/memory.h"

bool preview_run(struct work *work, const struct job *job, struct preview *preview, struct err *err)
{
    preview->novel_count = preview->familiar_count = 0;
    /* A post_process would take them for mutants, and so reach edges that they do not. */
    if (!job->batch.count || !work_may_mutate(work) || preparer_post_processes(runner_preparer(work->runner)))
        return true;
    struct trace trace;
    if (!runner_run(work->runner, job->content, &trace, err)) /* its time sets the limit of the others */
        return false;
    uint64_t deadline_ms = job->budget_ms ? clock_monotonic_ms() + job->budget_ms : UINT64_MAX;
    bool has_limit = trace.outcome == OUTCOME_OK;
    for (size_t i = 0; i < job->batch.count && clock_monotonic_ms() < deadline_ms; i++) {
        struct bytes input = job->batch.items[i].content;
        if (!(has_limit ? runner_run : runner_run_patiently)(work->runner, input, &trace, err))
            return false;
        if (!input.size || trace.outcome != OUTCOME_OK)
            continue;
        if (novelty_claim(work->workshop->novelty, &trace))
            preview->novel[preview->novel_count++] = digest_of(input);
        else
            preview->familiar[preview->familiar_count++] = digest_of(input);
    }
    return true;
}

static struct digest_list keep(struct parcel *parcel, const struct digest *digests, size_t count)
{
    struct digest *copy = must_copy(digests, count * sizeof *digests);
    parcel_keep(parcel, copy, count * sizeof *digests);
    return (struct digest_list){copy, count};
}

void preview_pack(const struct preview *preview, struct parcel *parcel)
{
    parcel->message.analysis.novel = keep(parcel, preview->novel, preview->novel_count);
    parcel->message.analysis.familiar = keep(parcel, preview->familiar, preview->familiar_count);
}
