#include "worker/mutator/reporter.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "worker/local/mailbox.h"

enum { NAMED_TRAIT_SET = (1 << NAMED_TRAITS) - 1 };

_Static_assert((int)NAMED_TRAITS <= (int)NOTE_MAX_OPERATORS, "a report has room for every operator");

static void send_note(const struct instance *instance, enum note_kind kind, struct note *note)
{
    note->version = NOTE_VERSION;
    note->kind = kind;
    memcpy(note->instance, instance->name, sizeof note->instance);
    mailbox_send(instance->local_folder, note);
}

static void send_report(const struct reporter *reporter)
{
    struct note note = {.report = reporter->totals};
    send_note(reporter->instance, NOTE_REPORT, &note);
}

void reporter_start(struct reporter *reporter, const struct instance *instance)
{
    *reporter = (struct reporter){.instance = instance};
    struct report_note *totals = &reporter->totals;
    totals->pid = (uint32_t)getpid();
    totals->incarnation =
        rng_mix(rng_mix(clock_unix_ms() ^ (uint64_t)totals->pid << 42) ^ clock_monotonic_us());
    totals->builtin_frameshift = instance->builtin_frameshift;
    totals->operator_count = NAMED_TRAITS;
    for (unsigned i = 0; i < NAMED_TRAITS; i++)
        snprintf(totals->operators[i].name, NOTE_OPERATOR_NAME_BYTES, "%s", trait_name(i));
    send_report(reporter);
}

void reporter_count_lookup(struct reporter *reporter, const struct lookup_answer *answer)
{
    struct report_note *totals = &reporter->totals;
    bool hit = answer->subject.relation_count > 0;
    totals->lookups++;
    totals->hits += hit;
    totals->carried += answer->source == SOURCE_RELATIVE;
    totals->first_picks += answer->first_pick;
    totals->first_pick_hits += answer->first_pick && hit;
    if (!answer->wanted)
        return;
    struct note note = {.report = {0}}; /* the larger member, so that no byte is sent unset */
    note.want = answer->want;
    send_note(reporter->instance, NOTE_WANT, &note);
}

void reporter_count_mutant(struct reporter *reporter, trait_set used)
{
    reporter->totals.executions++;
    for (used &= NAMED_TRAIT_SET; used; used &= used - 1)
        reporter->totals.operators[__builtin_ctz(used)].executions++;
}

void reporter_count_find(struct reporter *reporter, trait_set used)
{
    reporter->totals.finds++;
    for (used &= NAMED_TRAIT_SET; used; used &= used - 1)
        reporter->totals.operators[__builtin_ctz(used)].finds++;
}

void reporter_tick(struct reporter *reporter, uint64_t now_ms)
{
    if (now_ms < reporter->report_due_ms)
        return;
    reporter->report_due_ms = now_ms + NOTE_REPORT_MS;
    send_report(reporter);
}

void reporter_stop(struct reporter *reporter)
{
    reporter->totals.leaving = 1;
    send_report(reporter);
}

void reporter_tell_engine(const struct instance *instance, const struct engine_note *engine)
{
    struct note note = {.report = {0}};
    note.engine = *engine;
    send_note(instance, NOTE_ENGINE, &note);
}
