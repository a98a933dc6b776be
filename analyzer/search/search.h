/* search: learns an input's relations by experiment. One search serves one executor, on one thread. */
#pragma once

#include "analyzer/search/executor.h"
#include "proto/draft.h"

enum search_method { SEARCH_DEFAULT, SEARCH_PAPER };

/* All zeros gives the defaults. */
struct search_settings {
    enum search_method method;
    double
        loss_threshold; /* share of an input's own edges that a spoiled field must lose; 0: from the noise */
    double restore_threshold; /* share of those that a resize must win back; 0: the method's own */
    bool explores;            /* the executor keeps finds, so runs that can only bring new edges are of use */
};

/* Everything is borrowed for the call. */
struct search_job {
    struct bytes input;
    /* The nearest analyzed relative, with its result's memo; empty if there is none. To go on with a search
     * that was cut short, or to verify one on a new build, pass the input itself. */
    struct annotated relative;
    struct bytes relative_memo;
    bool relative_from_other_build;
    bool is_seed; /* it has no parent, so it may be of a kind not seen before */
    bool
        is_awaited; /* fuzzers wait for a first result, so the least promising work is left for a later job */
    bool has_backlog;           /* many inputs wait, so work that only looks for edges must pay its way */
    struct bytes knowledge;     /* knowledge_pack() of facts that this search may not have yet; valid */
    uint64_t budget_ms;         /* 0: no limit */
    uint64_t budget_executions; /* 0: no limit; 1: only the input's edges are wanted */
};

/* Keeps what it learns of the target between inputs: the format's facts, unstable edges, and which stages
 * pay. */
struct search;

struct search *search_create(struct executor executor, struct search_settings settings, struct err *err);
void search_destroy(struct search *search); /* accepts NULL */
/* After true the caller owns *result, which is partial if the budget ran out. False if the executor failed.
 */
bool search_run(struct search *search, const struct search_job *job, struct result *result, struct err *err);
