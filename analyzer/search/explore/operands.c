#include "analyzer/search/explore/operands.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/search/effort.h"
#include "analyzer/search/explore/replace.h"
#include "analyzer/search/explore/scramble.h"
#include "common/memory.h"

enum {
    RUNS = 4096, /* for one input */
    SCRAMBLE_RUNS = 128,
    SCRAMBLE_RUNS_PER_AIM = 8, /* that is fresh, where runs are short */
    LEAST_SCRAMBLE_RUNS = 16,  /* that are worth a second log */
    RANDOM_FOCUS_ONE_IN = 4,
    /* After a search that ran out of time: parts of its runs, and at most of its time. */
    LATE_RUNS_DIVISOR = 4,
    LATE_TIME_DIVISOR = 2,
    /* These are for a backlog. */
    RUNS_PER_NOVEL_INPUT = 64,
    AMPLE_RUNS = 1024, /* an input is allowed this many only while the work pays well */
    RUNS_PER_FIND = 512,
    OPENING_RUNS = 4 * RUNS,
};

struct operand_work {
    struct attempts *attempts;
    struct account account;
};

/* Where the input first differs from its relative, as what is new in its run is likely to come from there. */
static uint32_t focus_of(struct workspace *w)
{
    struct bytes own = w->input, other = w->relative.input;
    if (!other.size || bytes_equal(other, own) || rng_one_in(&w->rng, RANDOM_FOCUS_ONE_IN))
        return rng_below(&w->rng, (uint32_t)own.size);
    uint32_t pos = 0;
    while (pos < other.size && pos < own.size && (other.data[pos] == own.data[pos] || w->in_field[pos]))
        pos++;
    return pos;
}

/* `input` has the size of the workspace's. */
static struct comparisons log_of(struct workspace *w, struct bytes input)
{
    workspace_load_checksums(w);
    memcpy(w->probe->data, input.data, input.size);
    draft_write(w->probe);
    struct comparisons log = trial_compare(w->trial, draft_bytes(w->probe));
    attempts_observe(w->operand_work->attempts, log);
    return log;
}

static size_t count_fresh(const struct attempts *attempts, struct comparisons log)
{
    size_t count = 0;
    for (size_t i = 0; i < log.count; i++)
        count += attempts_is_fresh(attempts, (struct aim){&log.items[i], 0});
    return count;
}

/* The fresh ones come first, and the rest from a random place on, as the runs may not be enough for all.
 * `aims` has room for two for each comparison. */
static size_t choose_aims(struct workspace *w, struct comparisons log, struct aim *aims)
{
    uint64_t chance = rng_next(&w->rng);
    size_t first = rng_below(&w->rng, (uint32_t)log.count), fresh = 0,
           count = count_fresh(w->operand_work->attempts, log);
    for (size_t i = 0; i < 2 * log.count; i++) {
        struct aim aim = {&log.items[(first + i / 2) % log.count], i % 2};
        if (attempts_is_fresh(w->operand_work->attempts, aim))
            aims[fresh++] = aim;
        else if (attempts_is_due(w->operand_work->attempts, aim, chance))
            aims[count++] = aim;
    }
    return count;
}

/* `log` is that of `logged`: the input, or a scrambled copy. */
static void pursue_aims(struct workspace *w, struct bytes logged, struct comparisons log)
{
    struct aim *aims = must_alloc(2 * log.count + 1, sizeof *aims);
    size_t count = choose_aims(w, log, aims);
    struct byte_index index;
    byte_index_build(&index, logged, focus_of(w));
    for (size_t i = 0; i < count && !workspace_must_stop(w); i++) {
        uint64_t executions = trial_executions(w->trial), finds = trial_finds(w->trial);
        replace_operand(w, &index, aims[i]);
        attempts_record(w->operand_work->attempts, aims[i], trial_executions(w->trial) - executions,
                        trial_finds(w->trial) > finds);
    }
    free(index.positions);
    free(aims);
}

static void replace_within(struct workspace *w, uint64_t runs)
{
    struct comparisons log = log_of(w, w->input);
    if (!log.count)
        return;
    bool is_generous = w->is_thorough || (runs >= AMPLE_RUNS && trial_unseen_edges(w->trial));
    uint64_t wanted =
        is_generous ? SCRAMBLE_RUNS : SCRAMBLE_RUNS_PER_AIM * count_fresh(w->operand_work->attempts, log);
    uint64_t most = runs / 2 < SCRAMBLE_RUNS ? runs / 2 : SCRAMBLE_RUNS;
    uint64_t limit = workspace_limit(w, runs);
    uint8_t *copy = wanted >= LEAST_SCRAMBLE_RUNS ? scramble_input(w, wanted < most ? wanted : most) : NULL;
    struct bytes scrambled = {copy, w->input.size};
    pursue_aims(w, copy ? scrambled : w->input, copy ? log_of(w, scrambled) : log);
    workspace_restore_limit(w, limit);
    free(copy);
}

static void replace_on_account(struct workspace *w, struct account *account, uint64_t most)
{
    bool is_novel = trial_unseen_edges(w->trial) > 0;
    struct terms terms = {OPENING_RUNS, is_novel ? RUNS_PER_NOVEL_INPUT : 0, RUNS_PER_FIND, 0};
    uint64_t runs = account_allowance(account, &terms) + terms.per_input;
    if (!is_novel && runs < AMPLE_RUNS)
        return;
    uint64_t executions = trial_executions(w->trial), finds = trial_finds(w->trial);
    replace_within(w, runs < most ? runs : most);
    account_settle(account, &terms, trial_executions(w->trial) - executions, trial_finds(w->trial) - finds);
}

static void replace_up_to(struct workspace *w, uint64_t most)
{
    if (!w->operand_work || !w->input.size)
        return;
    if (w->has_backlog && !w->is_thorough)
        replace_on_account(w, &w->operand_work->account, most);
    else
        replace_within(w, most < RUNS ? most : RUNS);
}

void operands_replace(struct workspace *w)
{
    replace_up_to(w, UINT64_MAX);
}

void operands_replace_late(struct workspace *w, uint64_t budget_ms)
{
    /* The time may have run out inside a region, with that as the baseline. */
    if (w->operand_work && trial_prolong(w->trial, budget_ms / LATE_TIME_DIVISOR) &&
        trial_rebase(w->trial, w->input, w->envelope))
        replace_up_to(w, trial_executions(w->trial) / LATE_RUNS_DIVISOR);
}

struct operand_work *operand_work_create(void)
{
    struct operand_work *work = must_alloc(1, sizeof *work);
    *work = (struct operand_work){attempts_create(), {OPENING_RUNS}};
    return work;
}

void operand_work_destroy(struct operand_work *work)
{
    if (work)
        free(work->attempts);
    free(work);
}
