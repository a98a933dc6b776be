#include "coordinator/server/briefing.h"

#include "common/memory.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/kin.h"
#include "coordinator/store/results.h"

/* On a slow target the budget may not even cover verifying what is known, and the search would never get on.
 */
enum { LEAST_USEFUL_EXECUTIONS = 200, LONGEST_STRETCHED_BUDGET_MS = 60000 };

static uint64_t budget_to_go_on(const struct result_row *so_far, uint64_t budget_ms)
{
    uint64_t useful_ms =
        so_far->executions ? so_far->microseconds / so_far->executions * LEAST_USEFUL_EXECUTIONS / 1000 : 0;
    if (useful_ms > LONGEST_STRETCHED_BUDGET_MS)
        useful_ms = LONGEST_STRETCHED_BUDGET_MS;
    return useful_ms > budget_ms ? useful_ms : budget_ms;
}

struct job briefing_for(struct store *store, struct task task, uint64_t budget_ms, uint8_t **copy)
{
    struct job job = {.kind = task.kind, .budget_ms = budget_ms};
    *copy = NULL;
    if (task.kind == JOB_REPLAY) {
        job.content = crashes_content(store, task.subject);
        return job;
    }
    job.content = corpus_content(store, task.subject);
    job.content.data = *copy = must_copy(job.content.data, job.content.size);

    struct result_row known;
    uint64_t relative = task.subject;
    if (!results_get(store, relative, &known)) {
        relative = kin_nearest(store, corpus_get(store, task.subject).lineage, job.content);
        if (!results_get(store, relative, &known))
            return job;
    } else if (result_is_current(store, &known)) {
        job.budget_ms = budget_to_go_on(&known, budget_ms);
    }
    job.relative = corpus_content(store, relative);
    job.relative_relations = known.relations;
    job.relative_memo = results_memo(store, relative);
    job.relative_from_other_build = !result_is_current(store, &known);
    return job;
}
