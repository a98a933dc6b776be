/* jobs: what a slot keeps from job to job, and a function for each kind of job. Private to work.h. */
#pragma once

#include "analyzer/crash/replay.h"
#include "analyzer/node/checker.h"
#include "analyzer/node/comparer.h"
#include "analyzer/node/work.h"
#include "common/words.h"

struct work {
    struct workshop *workshop;
    unsigned slot;
    struct runner *runner;
    struct checker *checkers;  /* one for each sanitizer build */
    struct comparer *comparer; /* NULL without a CmpLog build */
    struct search *search;
    struct symbols *symbols;
    struct words signatures; /* that minimizing has met */
    struct bytes input;      /* of the present job */
    struct digest digest;
    _Atomic uint64_t jobs, finds, crashing_probes, restarts;
    _Atomic uint64_t executions, other_runs; /* by `runner`, and by anything else */
    _Atomic uint64_t busy_us, began_us;      /* the latter is 0 between jobs */
};

/* Each returns the job's answer, or NULL on failure. The slot's runner has been started. */
struct parcel *analyze_job(struct work *work, const struct job *job, struct err *err);
struct parcel *replay_job(struct work *work, const struct job *job, struct err *err);
struct parcel *minimize_job(struct work *work, const struct job *job, struct err *err);
struct parcel *sanitize_job(struct work *work, const struct job *job, struct err *err);

/* Sends an input that the present job has come upon to the campaign. */
void work_post_find(struct work *work, struct bytes content, enum outcome outcome);
/* Whether the target may be given inputs of our own making. */
bool work_may_mutate(const struct work *work);
/* A replay on all of the node's builds, with the usual number of runs. */
struct replay_plan replay_job_plan(struct work *work);
/* Takes over the verdict's text. */
struct parcel *replay_job_answer(struct work *work, const struct job *job, const struct verdict *verdict);
