#include "coordinator/server/job_builder.h"

#include <string.h>

#include "common/memory.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/relatives.h"
#include "coordinator/store/sanitizing.h"
#include "coordinator/triage/recheck.h"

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

/* A damaged input is left out, and gets a batch of its own when it is mended. */
static bool build_batch(struct store *store, uint64_t id, struct job *job, uint8_t **copy)
{
    struct batch batch;
    if (!sanitizing_get_batch(store, id, &batch) || batch.last - batch.first >= MAX_BATCH_INPUTS)
        return false;
    struct batch_input inputs[MAX_BATCH_INPUTS];
    size_t count = 0, size = sizeof inputs, capacity = 0;
    for (uint64_t input = batch.first; input <= batch.last; input++) {
        struct bytes content = corpus_content(store, input);
        *copy = must_reserve(*copy, &capacity, size + content.size, 1);
        if (!content.data)
            continue;
        memcpy(*copy + size, content.data, content.size);
        inputs[count++].content.size = content.size;
        size += content.size;
    }
    struct batch_input *items = (struct batch_input *)*copy;
    for (size_t i = 0, at = sizeof inputs; i < count; at += inputs[i++].content.size)
        items[i].content = (struct bytes){*copy + at, inputs[i].content.size};
    job->sanitizer_build = batch.build;
    job->batch.items = items;
    job->batch.count = count;
    return true;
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
