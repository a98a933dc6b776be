#include "analyzer/search/discover.h"

#include <limits.h>
#include <stdlib.h>

#include "analyzer/search/brittle.h"
#include "analyzer/search/checksums.h"
#include "analyzer/search/effort.h"
#include "analyzer/search/family.h"
#include "analyzer/search/inherit.h"
#include "analyzer/search/prove.h"
#include "analyzer/search/records.h"
#include "analyzer/search/sweep.h"
#include "analyzer/search/tables.h"
#include "common/memory.h"

enum work { WORK_AFRESH, WORK_FAMILIAR, WORK_CHANGED, WORK_WOKEN, WORK_KINDS };

static const struct terms terms[WORK_KINDS] = {
    [WORK_AFRESH] = {.opening = 12000, .per_input = 20, .per_field = 1000, .share = 4},
    [WORK_FAMILIAR] = {.opening = 2000, .per_input = 2, .per_field = 12, .share = 4},
    [WORK_CHANGED] = {.opening = 3000, .per_input = 2, .per_field = 20, .share = 4},
    [WORK_WOKEN] = {.opening = 2000, .per_input = 2, .per_field = 20, .share = 4},
};

/* With less than this to spend, the unlikely guesses are not worth their runs. */
enum { THOROUGH_ALLOWANCE = 200 };
/* An input with this many new bytes may well have checksums and tables of its own. */
enum { DISTANT_BYTES = 32 };

struct discovery {
    struct shapes shapes;
    struct account accounts[WORK_KINDS];
    struct backoff trailing_checksums, other_checksums, tables;
    struct guesses guesses;
    struct alignment alignment;
};

struct discovery *discovery_create(void)
{
    struct discovery *discovery = must_alloc(1, sizeof *discovery);
    for (size_t work = 0; work < WORK_KINDS; work++)
        discovery->accounts[work] = account_open(&terms[work]);
    return discovery;
}

void discovery_destroy(struct discovery *discovery)
{
    if (discovery)
        guesses_free(&discovery->guesses);
    free(discovery);
}

/* One kind of work on one input, from begin_work() to end_work(). */
struct stint {
    enum work work;
    uint64_t allowance, executions_before;
    size_t findings_before;
};

static struct stint begin_work(const struct discovery *d, struct lab *lab, enum work work)
{
    struct stint stint = {work, account_allowance(&d->accounts[work], &terms[work]),
                          trial_executions(lab->trial), lab->finding_count};
    lab->stop_at = stint.executions_before + stint.allowance;
    return stint;
}

static void end_work(struct discovery *d, struct lab *lab, const struct stint *stint)
{
    size_t found =
        lab->finding_count > stint->findings_before ? lab->finding_count - stint->findings_before : 0;
    account_settle(&d->accounts[stint->work], &terms[stint->work],
                   trial_executions(lab->trial) - stint->executions_before, found);
    lab->stop_at = UINT64_MAX;
}

static int lowest_score_for(const struct stint *stint)
{
    return stint->allowance >= THOROUGH_ALLOWANCE ? INT_MIN : SCORE_PLAUSIBLE;
}

static void find_checksums(struct discovery *d, struct lab *lab, bool always)
{
    if (always || backoff_is_due(&d->other_checksums, &lab->rng))
        backoff_record(&d->other_checksums, checksums_find(lab, CHECKSUMS_ANYWHERE));
    else if (lab->checksum_count || backoff_is_due(&d->trailing_checksums, &lab->rng))
        backoff_record(&d->trailing_checksums, checksums_find(lab, CHECKSUMS_TRAILING));
}

static void find_tables(struct discovery *d, struct lab *lab, bool always)
{
    if (!lab_must_stop(lab) && (always || backoff_is_due(&d->tables, &lab->rng)))
        backoff_record(&d->tables, tables_find(lab));
}

/* Goes on for as long as it keeps finding fields. Tables are tried again after others are found, as a table
 * may need one of them kept right. */
static void search_afresh(struct discovery *d, struct lab *lab, uint32_t *progress)
{
    struct stint stint = begin_work(d, lab, WORK_AFRESH);
    bool thorough = stint.allowance >= THOROUGH_ALLOWANCE;
    lab->patience = stint.allowance;
    if (!*progress) {
        find_checksums(d, lab, thorough);
        family_extend(lab, &d->shapes);
        find_tables(d, lab, thorough);
        sweep(lab, &d->shapes, &d->guesses, SWEEP_FAMILIAR, SCORE_LIKELY, progress);
    }
    size_t known = lab->finding_count;
    for (enum sweep_kind kind = SWEEP_NUMBERS; kind < SWEEP_KINDS; kind++) {
        sweep(lab, &d->shapes, &d->guesses, kind, lowest_score_for(&stint), progress);
        if (lab->finding_count > known)
            find_tables(d, lab, thorough);
        known = lab->finding_count;
    }
    lab->patience = 0;
    end_work(d, lab, &stint);
}

static void search_changes(struct discovery *d, struct lab *lab, struct annotated relative, bool is_distant)
{
    uint32_t progress = 0;
    bool may_be_thorough =
        account_allowance(&d->accounts[WORK_CHANGED], &terms[WORK_CHANGED]) >= THOROUGH_ALLOWANCE;
    find_checksums(d, lab, is_distant && may_be_thorough);
    if (!is_distant)
        inherit_adrift(lab, relative, &d->alignment);
    inherit_verify(lab);

    struct stint stint = begin_work(d, lab, WORK_WOKEN);
    if (inherit_wake(lab)) {
        find_checksums(d, lab, false);
        family_extend(lab, &d->shapes);
        prove_guesses(lab, &d->shapes, &d->guesses, lowest_score_for(&stint), &progress);
    }
    end_work(d, lab, &stint);
    family_extend(lab, &d->shapes);

    progress = 0;
    stint = begin_work(d, lab, WORK_FAMILIAR);
    sweep(lab, &d->shapes, &d->guesses, SWEEP_FAMILIAR, SCORE_LIKELY, &progress);
    end_work(d, lab, &stint);

    progress = 0;
    stint = begin_work(d, lab, WORK_CHANGED);
    find_tables(d, lab, is_distant && may_be_thorough);
    for (enum sweep_kind kind = SWEEP_NUMBERS; kind < SWEEP_KINDS; kind++)
        sweep(lab, &d->shapes, &d->guesses, kind, lowest_score_for(&stint), &progress);
    end_work(d, lab, &stint);
}

static void take_over(struct lab *lab, struct annotated earlier, const struct memo *memo)
{
    for (size_t i = 0; i < earlier.relation_count; i++)
        lab_add(lab, &earlier.relations[i], memo->witnesses.data[i]);
    memo_states(memo, lab->states, lab->input.size);
}

bool discover(struct discovery *d, struct lab *lab, const struct search_job *job, uint32_t *progress)
{
    struct memo memo;
    bool has_memo = memo_read(job->relative_memo, SEARCH_DEFAULT, job->relative.relation_count, &memo);
    if (has_memo && !job->relative_from_other_build && bytes_equal(job->relative.input, lab->input)) {
        take_over(lab, job->relative, &memo);
        *progress = memo.progress;
        search_afresh(d, lab, progress);
    } else if (job->relative.input.size) {
        size_t changed = inherit_carry(lab, job->relative, &memo, &d->alignment);
        search_changes(d, lab, job->relative, changed >= DISTANT_BYTES && changed >= lab->input.size / 4);
    } else {
        search_afresh(d, lab, progress);
    }
    bool complete = !trial_is_over(lab->trial);
    if (complete)
        sweep_close(lab);
    records_mark(lab, &d->shapes);
    brittle_remove(lab, &d->shapes);
    return complete;
}
