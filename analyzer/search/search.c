#include "analyzer/search/search.h"

#include <stdlib.h>

#include "analyzer/search/discover.h"
#include "analyzer/search/memo.h"
#include "analyzer/search/paper.h"
#include "common/clock.h"
#include "common/memory.h"

struct search {
    struct lab *lab;
    struct discovery *discovery;
};

struct search *search_create(struct executor executor, struct search_settings settings, struct err *err)
{
    struct lab *lab = lab_create(executor, settings);
    if (!lab) {
        err_record(err, 0, "start the search: out of memory");
        return NULL;
    }
    struct search *search = must_alloc(1, sizeof *search);
    search->lab = lab;
    search->discovery = discovery_create();
    return search;
}

void search_destroy(struct search *search)
{
    if (!search)
        return;
    lab_destroy(search->lab);
    discovery_destroy(search->discovery);
    free(search);
}

/* The published search inherits nothing, but it does go on with an input that it has begun. */
static bool run_paper(struct lab *lab, const struct search_job *job, uint32_t *progress)
{
    struct memo memo;
    if (!job->relative_from_other_build && bytes_equal(job->relative.input, job->input) &&
        memo_read(job->relative_memo, SEARCH_PAPER, job->relative.relation_count, &memo)) {
        *progress = memo.progress;
        for (size_t i = 0; i < job->relative.relation_count; i++)
            lab_add(lab, &job->relative.relations[i], 0);
    }
    paper_search(lab, progress);
    return !trial_is_over(lab->trial);
}

static void report(const struct lab *lab, uint32_t progress, struct result *result)
{
    result->relations = must_alloc(lab->finding_count, sizeof *result->relations);
    result->relation_count = lab->finding_count;
    for (size_t i = 0; i < lab->finding_count; i++)
        result->relations[i] = lab->findings[i].relation;
    memo_write(lab, progress, result);
}

bool search_run(struct search *search, const struct search_job *job, struct result *result, struct err *err)
{
    struct lab *lab = search->lab;
    *result = (struct result){.complete = true};
    if (job->input.size > MAX_INPUT_BYTES)
        return err_set(err, "the input has %zu bytes, and the limit is %d", job->input.size, MAX_INPUT_BYTES);
    uint64_t started_us = clock_monotonic_us();
    lab_begin(lab, job->input);
    trial_begin(lab->trial, job->input, job->budget_ms, job->budget_executions, result, err);
    uint32_t progress = 0;
    if (result->outcome == OUTCOME_OK && job->input.size && !trial_has_failed(lab->trial))
        result->complete = lab->settings.method == SEARCH_PAPER
                               ? run_paper(lab, job, &progress)
                               : discover(search->discovery, lab, job, &progress);
    if (trial_has_failed(lab->trial)) {
        result_clear(result);
        return false;
    }
    report(lab, progress, result);
    result->executions = trial_executions(lab->trial);
    result->microseconds = clock_monotonic_us() - started_us;
    return true;
}
