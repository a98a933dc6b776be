#include "coordinator/server/job_builder.h"

#include <string.h>

#include "common/memory.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/jobs.h"
#include "coordinator/store/relatives.h"
#include "coordinator/store/sanitizing.h"
#include "coordinator/triage/recheck.h"

enum { PREVIEW_BYTES = 1 << 20 };

static void add_relative(struct store *store, uint64_t relative, const struct search_terms *terms,
                         struct job *job)
{
    struct result_row known;
    if (!results_get(store, relative, &known) || !(job->relative = corpus_content(store, relative)).data)
        return;
    job->relative_relations = result_relations_within(&known, job->relative.size);
    if (known.search_version <= terms->search_version)
        job->relative_memo = results_memo(store, relative);
    job->relative_from_other_build = !result_is_current(store, &known);
}

static bool build_analysis(struct store *store, uint64_t input, const struct search_terms *terms,
                           struct job *job, uint8_t **copy)
{
    struct lineage lineage = corpus_get(store, input).lineage;
    job->is_seed = corpus_is_seed(store, input);
    job->budget_ms = terms->budget_ms;
    job->content = corpus_content(store, input);
    if (!job->content.data)
        return false;
    job->content.data = *copy = must_copy(job->content.data, job->content.size);
    struct result_row known;
    bool has_result = results_get(store, input, &known);
    if (has_result && result_is_current(store, &known))
        job->budget_ms = depth_budget_ms(&known, terms);
    add_relative(store, has_result ? input : relatives_find(store, lineage, job->content), terms, job);
    return true;
}

static bool build_replay(struct store *store, uint64_t crash, struct job *job)
{
    struct crash_row row;
    job->content = crashes_content(store, crash);
    if (!job->content.data || !crashes_get(store, crash, &row))
        return false;
    job->kind = row.outcome == OUTCOME_HANG ? JOB_HANG : JOB_REPLAY;
    /* One from the corpus has just crashed a sanitizer build, as half of the corpus may. */
    job->runs = row.outcome == OUTCOME_CRASH && corpus_find(store, &row.digest);
    return true;
}

static bool build_recheck(struct store *store, const struct group *group, struct job *job)
{
    struct recheck_input input;
    if (!recheck_next_input(store, group, &input))
        return false;
    job->kind = group->is_hang ? JOB_HANG : JOB_REPLAY;
    job->content = input.content;
    /* One that seemed reliable may not be, so the first try is a full one. */
    job->runs = group->reproduced == group->runs && (group->state == GROUP_FIXED || input.position > 1);
    return true;
}

static bool build_minimizing(struct store *store, const struct group *group, const struct search_terms *terms,
                             struct job *job, uint8_t **copy)
{
    struct crash_row row;
    job->content = crashes_content(store, group->smallest);
    if (!job->content.data || !crashes_get(store, group->smallest, &row))
        return false;
    *copy = (uint8_t *)must_format("%s", group->signature);
    job->signature = (char *)*copy;
    uint64_t itself = corpus_find(store, &row.digest);
    add_relative(store, relatives_find(store, (struct lineage){.untrimmed = itself}, job->content), terms,
                 job);
    return true;
}

/* Gathers inputs for a job, in one block: a table of them, and then their bytes. */
struct batch_builder {
    uint8_t *block;
    size_t capacity, count, bytes;
};

enum { BATCH_TABLE_BYTES = MAX_BATCH_INPUTS * sizeof(struct batch_input) };

/* A damaged input is left out. */
static void batch_add(struct batch_builder *batch, struct bytes content)
{
    if (!content.data)
        return;
    size_t at = BATCH_TABLE_BYTES + batch->bytes;
    batch->block = must_reserve(batch->block, &batch->capacity, at + content.size, 1);
    memcpy(batch->block + at, content.data, content.size);
    ((struct batch_input *)batch->block)[batch->count++].content.size = content.size;
    batch->bytes += content.size;
}

/* Returns the block, which the job borrows. */
static uint8_t *batch_finish(const struct batch_builder *batch, struct job *job)
{
    struct batch_input *items = (struct batch_input *)batch->block;
    for (size_t i = 0, at = BATCH_TABLE_BYTES; i < batch->count; at += items[i++].content.size)
        items[i].content.data = batch->block + at;
    job->batch.items = items;
    job->batch.count = batch->count;
    return batch->block;
}

/* A damaged input gets a batch of its own when it is mended. */
static bool build_batch(struct store *store, uint64_t id, struct job *job, uint8_t **copy)
{
    struct batch batch;
    if (!sanitizing_get_batch(store, id, &batch) || batch.last - batch.first >= MAX_BATCH_INPUTS)
        return false;
    struct batch_builder builder = {0};
    for (uint64_t input = batch.first; input <= batch.last; input++)
        batch_add(&builder, corpus_content(store, input));
    job->sanitizer_build = batch.build;
    *copy = batch_finish(&builder, job);
    return true;
}

/* Its edges were new to the campaign, though the analyzer that found it knows them by now. */
static bool is_analyzers_find(struct store *store, uint64_t input)
{
    struct listed_input listed;
    return corpus_describe(store, input, &listed) && strcmp(listed.provenance.name, ANALYZER_FIND_NAME) == 0;
}

uint8_t *job_build_preview(struct store *store, uint64_t subject, uint64_t most, uint64_t *previewed,
                           struct job *job)
{
    struct batch_builder builder = {0};
    while (builder.count < most && builder.count < MAX_BATCH_INPUTS && builder.bytes < PREVIEW_BYTES) {
        uint64_t input = jobs_next_pending(store, *previewed);
        if (!input)
            break;
        *previewed = input;
        if (input != subject && !is_analyzers_find(store, input))
            batch_add(&builder, corpus_content(store, input));
    }
    return batch_finish(&builder, job);
}

bool job_build(struct store *store, struct task task, const struct search_terms *terms, struct job *job,
               uint8_t **copy)
{
    *job = (struct job){.kind = task.kind};
    *copy = NULL;
    if (task.kind == JOB_ANALYZE)
        return build_analysis(store, task.subject, terms, job, copy);
    if (task.kind == JOB_REPLAY)
        return build_replay(store, task.subject, job);
    if (task.kind == JOB_SANITIZE)
        return build_batch(store, task.subject, job, copy);
    struct group group = {0};
    bool is_built = groups_get(store, task.subject, &group) &&
                    (task.kind == JOB_RECHECK ? build_recheck(store, &group, job)
                                              : build_minimizing(store, &group, terms, job, copy));
    group_clear(&group);
    return is_built;
}
