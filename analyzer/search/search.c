#include "analyzer/search/search.h"

#include <stdlib.h>

#include "analyzer/search/explore/operands.h"
#include "analyzer/search/knowledge/memo.h"
#include "analyzer/search/paper.h"
#include "analyzer/search/stages.h"
#include "common/clock.h"
#include "common/memory.h"

struct search {
    struct workspace *w;
    struct stages *stages;
};

struct search *search_create(struct executor executor, struct search_settings settings, struct err *err)
{
    struct workspace *w = workspace_create(executor, settings);
    if (!w) {
        err_record(err, 0, "start the search: out of memory");
        return NULL;
    }
    struct search *search = must_alloc(1, sizeof *search);
    search->w = w;
    search->stages = stages_create();
    return search;
}

void search_destroy(struct search *search)
{
    if (!search)
        return;
    workspace_destroy(search->w);
    stages_destroy(search->stages);
    free(search);
}

/* The published search inherits nothing, but it does go on with an input that it has begun. */
static bool run_paper(struct workspace *w, const struct search_job *job, uint32_t *progress)
{
    struct memo memo;
    if (!job->relative_from_other_build && bytes_equal(job->relative.input, job->input) &&
        memo_read(job->relative_memo, SEARCH_PAPER, job->relative.relation_count, &memo)) {
        *progress = memo.progress;
        for (size_t i = 0; i < job->relative.relation_count; i++)
            workspace_add(w, &job->relative.relations[i], 0);
    }
    paper_search(w, progress);
    return !trial_is_over(w->trial);
}

static void report(const struct workspace *w, uint32_t progress, struct result *result)
{
    result->relations = must_alloc(w->known_count + w->nested_count, sizeof *result->relations);
    for (size_t i = 0; i < w->known_count; i++)
        result->relations[result->relation_count++] = w->known[i].relation;
    for (size_t i = 0; i < w->nested_count; i++)
        result->relations[result->relation_count++] = w->nested[i];
    for (size_t pos = 0; pos < w->input.size; pos++) {
        uint8_t state = w->states[pos];
        bool is_read = state == BYTE_LIVE || state == BYTE_TRIED || state == BYTE_SPENT;
        result->bytes_read += is_read;
        result->bytes_tested += is_read || state == BYTE_INERT;
    }
    memo_write(w, progress, result);
}

static void report_news(const struct knowledge *knowledge, uint64_t since, struct result *result)
{
    if (knowledge->revision == since)
        return;
    result->knowledge = must_alloc(knowledge->count, FACT_BYTES);
    result->knowledge_size = knowledge_pack(knowledge, since, result->knowledge);
}

bool search_run(struct search *search, const struct search_job *job, struct result *result, struct err *err)
{
    struct workspace *w = search->w;
    *result = (struct result){.complete = true};
    if (job->input.size > MAX_INPUT_BYTES)
        return err_set(err, "the input has %zu bytes, and the limit is %d", job->input.size, MAX_INPUT_BYTES);
    uint64_t started_us = clock_monotonic_us();
    knowledge_merge(w->knowledge, job->knowledge);
    uint64_t revision = w->knowledge->revision;
    workspace_begin(w, job->input, job->relative);
    w->has_backlog = job->has_backlog;
    trial_begin(w->trial, job->input, job->budget_ms, job->budget_executions, result, err);
    uint32_t progress = 0;
    bool is_searched = result->outcome == OUTCOME_OK && job->input.size && !trial_has_failed(w->trial);
    if (is_searched && w->settings.method == SEARCH_PAPER)
        result->complete = run_paper(w, job, &progress);
    else if (is_searched)
        stages_search(search->stages, w, job, result, &progress);
    report(w, progress, result);
    report_news(w->knowledge, revision, result);
    result->is_cut_short = !result->complete && trial_is_over(w->trial);
    if (is_searched && w->settings.method != SEARCH_PAPER)
        operands_replace_late(w, job->budget_ms);
    if (trial_has_failed(w->trial)) {
        result_clear(result);
        return false;
    }
    result->executions = trial_executions(w->trial);
    result->microseconds = clock_monotonic_us() - started_us;
    return true;
}
