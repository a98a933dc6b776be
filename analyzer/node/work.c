#include "analyzer/node/work.h"

#include <errno.h>
#include <stdlib.h>

#include "analyzer/node/jobs.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"

bool workshop_is_unchanged(const struct workshop *workshop, struct err *err)
{
    for (size_t i = 0; i < workshop->sanitizer_build_count; i++)
        if (!program_is_unchanged(&workshop->sanitizer_builds[i], err))
            return false;
    return program_is_unchanged(workshop->program, err);
}

struct work *work_create(struct workshop *workshop, unsigned slot, struct runner *runner)
{
    struct work *work = must_alloc(1, sizeof *work);
    work->workshop = workshop;
    work->slot = slot;
    work->runner = runner;
    work->symbols = symbols_create();
    work->checkers = must_alloc(workshop->sanitizer_build_count + 1, sizeof *work->checkers);
    for (size_t i = 0; i < workshop->sanitizer_build_count; i++)
        work->checkers[i] =
            (struct checker){.program = &workshop->sanitizer_builds[i], .cancel = &workshop->cancel};
    if (workshop->cmplog_build)
        work->comparer = comparer_create(workshop->cmplog_build, &workshop->cancel);
    return work;
}

void work_destroy(struct work *work)
{
    for (size_t i = 0; i < work->workshop->sanitizer_build_count; i++)
        checker_clear(&work->checkers[i]);
    free(work->checkers);
    comparer_destroy(work->comparer);
    words_free(&work->signatures);
    symbols_destroy(work->symbols);
    search_destroy(work->search);
    runner_destroy(work->runner);
    free(work);
}

void work_post_find(struct work *work, struct bytes content, enum outcome outcome)
{
    struct parcel *parcel = parcel_create(work->slot, MESSAGE_INPUT);
    parcel->message.input = (struct input_message){
        .content = parcel_keep(parcel, must_copy(content.data, content.size), content.size),
        .outcome = outcome,
        .parent = work->digest,
        .new_edges = true};
    work->finds++;
    outbox_post(work->workshop->outbox, parcel);
}

bool work_may_mutate(const struct work *work)
{
    return !preparer_obstacle(runner_preparer(work->runner)) &&
           !work->workshop->program->target.only_users_mutants;
}

static bool get_ready(struct work *work, struct err *err)
{
    struct workshop *workshop = work->workshop;
    if (!work->runner && !(work->runner = runner_create(workshop->program, &workshop->cancel, err)))
        return false;
    if (runner_executor(work->runner).map_size != novelty_map_size(workshop->novelty))
        return err_set(err, "the target's coverage map has changed its size: a library of it was replaced");
    return true;
}

static struct parcel *answer_job(struct work *work, const struct job *job, struct err *err)
{
    switch (job->kind) {
    case JOB_ANALYZE:
        return analyze_job(work, job, err);
    case JOB_MINIMIZE:
        return minimize_job(work, job, err);
    case JOB_SANITIZE:
        return sanitize_job(work, job, err);
    default:
        return replay_job(work, job, err);
    }
}

static struct parcel *pack_failure(struct work *work, const struct job *job, const struct err *err)
{
    if (err->code != ECANCELED)
        log_err(LOG_LEVEL_WARNING, err);
    struct parcel *parcel = parcel_create(work->slot, MESSAGE_FAILURE);
    parcel->message.failure =
        (struct failure){.job = job->id,
                         .input = work->digest,
                         .blameless = err->code != RUNNER_KILLED_BY_INPUT,
                         .reason = parcel_keep_text(parcel, text_printable(bytes_of_text(err->message)))};
    return parcel;
}

void work_do(struct work *work, const struct job *job)
{
    work->began_us = clock_monotonic_us();
    work->input = job->content;
    work->digest = digest_of(job->content);
    struct err err = {0};
    struct parcel *answer = get_ready(work, &err) ? answer_job(work, job, &err) : NULL;
    work->jobs += answer != NULL;
    work->busy_us += clock_monotonic_us() - atomic_exchange(&work->began_us, 0);
    outbox_post(work->workshop->outbox, answer ? answer : pack_failure(work, job, &err));
}

struct analyzer_totals work_totals(const struct work *work)
{
    uint64_t busy_us = work->busy_us, began_us = work->began_us;
    return (struct analyzer_totals){.jobs = work->jobs,
                                    .executions = work->executions + work->other_runs,
                                    .busy_ms =
                                        (busy_us + (began_us ? clock_monotonic_us() - began_us : 0)) / 1000,
                                    .finds = work->finds,
                                    .crashing_probes = work->crashing_probes,
                                    .restarts = work->restarts};
}
