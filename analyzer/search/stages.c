#include "analyzer/search/stages.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analyzer/search/checksums/checksums.h"
#include "analyzer/search/effort.h"
#include "analyzer/search/explore/operands.h"
#include "analyzer/search/explore/walk.h"
#include "analyzer/search/knowledge/inherit.h"
#include "analyzer/search/knowledge/shape_facts.h"
#include "analyzer/search/lengths/cut_points.h"
#include "analyzer/search/lengths/fixed_size.h"
#include "analyzer/search/lengths/run_lengths.h"
#include "analyzer/search/lengths/sweep.h"
#include "analyzer/search/records/chains.h"
#include "analyzer/search/records/counts.h"
#include "analyzer/search/records/record_bounds.h"
#include "analyzer/search/records/strays.h"
#include "analyzer/search/records/tiling.h"
#include "analyzer/search/regions/inside.h"
#include "analyzer/search/regions/parts.h"
#include "analyzer/search/regions/regions.h"
#include "analyzer/search/tables/tables.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"

enum use {
    QUICK = 1,    /* once in a quick search */
    THOROUGH = 2, /* in a thorough one */
    REPEATED = 4, /* and there again whenever another stage has found something */
    DEFERRED = 8, /* but not while fuzzers wait for their first result */
    ALWAYS = QUICK | THOROUGH | REPEATED,
};

struct stage {
    const char *name;
    void (*run)(struct workspace *w);
    unsigned uses;
    struct terms terms; /* in a quick search; with none it spends what it needs */
};

#define STAGE(function) #function, function

/* Cheap and sure stages come first. Checksums lead, as they hide all that lies beneath them.
 * Stored memos name stages by their rows: add one at the end, or raise VERSION in knowledge/memo.c. */
/* clang-format off */
static const struct stage table[] = {
    /*                                          opening  per input  per field  fee */
    {STAGE(checksums_find),    QUICK | THOROUGH, {400,    1,         20,        8}},
    {STAGE(checksums_discover), THOROUGH,        {0}},
    {STAGE(inherit_verify),    QUICK,            {0}},
    {STAGE(regions_find),      ALWAYS,           {0}},
    {STAGE(inherit_wake),      QUICK,            {2000,   2,         20,        0}},
    {STAGE(chains_extend),     ALWAYS,           {0}},
    {STAGE(tables_extend),     THOROUGH | REPEATED, {0}},
    {STAGE(tables_find_first), QUICK | THOROUGH, {1000,   1,         20,        0}},
    {STAGE(sweep_familiar),    QUICK | THOROUGH, {2000,   2,         12,        0}},
    {STAGE(sweep_briefly),     THOROUGH,         {0}},
    {STAGE(tiling_find),       THOROUGH,         {0}},
    {STAGE(strays_find),       ALWAYS,           {400,    1,         20,        2}},
    {STAGE(sweep_likely),      ALWAYS,           {3000,   2,         20,        0}},
    {STAGE(cut_points_find),   THOROUGH,         {0}},
    {STAGE(counts_find),       ALWAYS,           {400,    1,         20,        4}},
    {STAGE(parts_find),        THOROUGH,         {0}},
    {STAGE(inside_search),     QUICK | THOROUGH, {2000,   2,         20,        0}},
    {STAGE(tables_find_rest),  THOROUGH | REPEATED, {0}},
    {STAGE(checksums_find_long), THOROUGH,       {0}},
    {STAGE(sweep_unlikely),    THOROUGH | DEFERRED, {0}},
    {STAGE(walk_live_bytes),   QUICK | THOROUGH | DEFERRED, {0}},
    {STAGE(operands_replace),  QUICK | THOROUGH, {0}},
};
/* clang-format on */

enum { STAGE_COUNT = COUNT_OF(table) };
_Static_assert(STAGE_COUNT <= 32, "a memo's progress has a bit for each stage");

enum {
    WORTHWHILE_GAIN = 4,   /* a thorough search pays if it adds one relation for this many that were known */
    UNFAMILIAR_EDGES = 32, /* that no earlier input reached, after which an input is in new code */
    UNFAMILIAR_SHARE = 8,  /* if they are also one in this many of its edges */
    /* Thousands of seeds must not keep fuzzers waiting. So once thorough first searches have had an advance
     * of runs, they get only a share, and the other seeds are searched thoroughly in the background. */
    THOROUGH_ADVANCE = 50000,
    QUICK_PER_THOROUGH_RUN = 4,
};

struct stages {
    struct account accounts[STAGE_COUNT];
    struct backoff thorough; /* of searches that nobody has asked to go on with */
    int64_t thorough_debt;   /* the runs of those that were awaited, less their share of the quick ones' */
};

struct stages *stages_create(void)
{
    struct stages *stages = must_alloc(1, sizeof *stages);
    for (size_t i = 0; i < STAGE_COUNT; i++)
        stages->accounts[i] = account_open(&table[i].terms);
    return stages;
}

void stages_destroy(struct stages *stages)
{
    free(stages);
}

static size_t relations_in(const struct workspace *w)
{
    return w->known_count + w->nested_count;
}

static size_t run_stage(const struct stage *stage, struct workspace *w)
{
    size_t before = relations_in(w);
    uint64_t executions = trial_executions(w->trial);
    uint64_t began_us = clock_monotonic_us();
    stage->run(w);
    size_t found = relations_in(w) > before ? relations_in(w) - before : 0;
    log_debug("stage %s: found %zu in %" PRIu64 " runs and %" PRIu64 " us", stage->name, found,
              trial_executions(w->trial) - executions, clock_monotonic_us() - began_us);
    return found;
}

static void run_on_account(const struct stage *stage, struct account *account, struct workspace *w)
{
    uint64_t allowance = account_allowance(account, &stage->terms);
    uint64_t before = trial_executions(w->trial);
    uint64_t limit = workspace_limit(w, allowance);
    size_t found = allowance ? run_stage(stage, w) : 0;
    workspace_restore_limit(w, limit);
    account_settle(account, &stage->terms,
                   allowance ? trial_executions(w->trial) - before + stage->terms.fee : 0, found);
}

/* `accounts` may be NULL, when the caller has set a limit for all the stages together. */
static void search_quickly(struct account *accounts, struct workspace *w)
{
    for (size_t i = 0; i < STAGE_COUNT && !workspace_must_stop(w); i++) {
        if (!(table[i].uses & QUICK))
            continue;
        if (accounts && table[i].terms.opening)
            run_on_account(&table[i], &accounts[i], w);
        else
            run_stage(&table[i], w);
    }
}

static uint32_t stages_with(enum use use)
{
    uint32_t set = 0;
    for (size_t i = 0; i < STAGE_COUNT; i++)
        set |= (uint32_t)((table[i].uses & use) != 0) << i;
    return set;
}

/* Always runs the first stage that is due. `*done` has a bit for each of the others. */
static void search_thoroughly(struct workspace *w, uint32_t *done)
{
    workspace_set_thorough(w, true);
    for (uint32_t due; (due = stages_with(THOROUGH) & ~*done) && !workspace_must_stop(w);) {
        uint32_t first = due & -due;
        if (run_stage(&table[__builtin_ctz(first)], w)) {
            *done &= ~stages_with(REPEATED);
            workspace_reopen(w, 0, (uint32_t)w->input.size);
        }
        if (!workspace_must_stop(w))
            *done |= first;
    }
}

static void finish(struct workspace *w)
{
    run_lengths_remove(w);
    record_bounds_mark(w);
    counts_check(w);
    fixed_size_mark(w);
}

void stages_search_inner(struct workspace *inner)
{
    uint32_t done = 0;
    if (inner->relative.input.size)
        inherit_carry(inner, &(struct memo){0});
    if (inner->is_thorough)
        search_thoroughly(inner, &done);
    else
        search_quickly(NULL, inner);
    finish(inner);
}

/* A search from nothing is thorough at once, and so is that of a seed unlike its relative; but ever more
 * seldom while that adds little to a quick one. */
static void search_first_time(struct stages *stages, struct workspace *w, const struct search_job *job,
                              const struct memo *memo, uint32_t *done)
{
    bool has_relative = job->relative.input.size > 0;
    bool is_distant = !has_relative || inherit_carry(w, memo) >= w->input.size / 2;
    bool goes_deep = is_distant && (job->is_seed || (!has_relative && !job->is_awaited)) &&
                     stages->thorough_debt < THOROUGH_ADVANCE && backoff_is_due(&stages->thorough, &w->rng);
    if (has_relative || w->knowledge->count || !goes_deep)
        search_quickly(stages->accounts, w);
    uint64_t quick_runs = trial_executions(w->trial);
    if (stages->thorough_debt > 0)
        stages->thorough_debt -= (int64_t)(quick_runs / QUICK_PER_THOROUGH_RUN);
    if (!goes_deep)
        return;
    size_t before = relations_in(w);
    uint32_t deferred = job->is_awaited ? stages_with(DEFERRED) : 0;
    *done = deferred;
    search_thoroughly(w, done);
    *done &= ~deferred;
    if (job->is_awaited)
        stages->thorough_debt += (int64_t)(trial_executions(w->trial) - quick_runs);
    backoff_record(&stages->thorough, relations_in(w) > before + before / WORTHWHILE_GAIN);
}

static bool is_unfamiliar(const struct workspace *w)
{
    uint32_t unseen = trial_unseen_edges(w->trial);
    return unseen >= UNFAMILIAR_EDGES && unseen >= trial_own_edges(w->trial) / UNFAMILIAR_SHARE;
}

void stages_search(struct stages *stages, struct workspace *w, const struct search_job *job,
                   struct result *result, uint32_t *progress)
{
    struct memo memo;
    bool has_memo = memo_read(job->relative_memo, SEARCH_DEFAULT, job->relative.relation_count, &memo);
    shapes_read_knowledge(w->shapes, w->knowledge);
    if (!job->relative_from_other_build && bytes_equal(job->relative.input, w->input)) {
        /* Without a memo, the relations are those of an older search, and only a place to begin. */
        if (has_memo) {
            inherit_resume(w, &memo);
        } else {
            inherit_carry(w, &memo);
            inherit_verify(w);
        }
        *progress = memo.progress;
        search_thoroughly(w, progress);
    } else {
        result->is_unfamiliar = is_unfamiliar(w);
        search_first_time(stages, w, job, &memo, progress);
    }
    bool left_nothing_out = w->is_thorough ? !(stages_with(THOROUGH) & ~*progress) : !sweep_skip_rest(w);
    finish(w);
    result->complete = (left_nothing_out || workspace_is_full(w)) && !trial_is_over(w->trial);
    shapes_write_knowledge(w->shapes, w->knowledge);
}
