#include "analyzer/search/probe/workspace.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/search/explore/operands.h"
#include "analyzer/search/knowledge/shapes.h"
#include "common/memory.h"

enum { ENCLOSING_REACH = 32 }; /* bytes */

/* A resize has its own small effect on a run, so some harm may remain in a probe that is whole. */
static const double DEFAULT_RESTORE_THRESHOLD = 0.75;

static struct workspace *create_empty(void)
{
    struct draft *probe = draft_create();
    if (!probe)
        return NULL;
    struct workspace *w = must_alloc(1, sizeof *w);
    w->probe = probe;
    w->known = must_alloc(MAX_RELATIONS, sizeof *w->known);
    w->nested = must_alloc(MAX_RELATIONS, sizeof *w->nested);
    w->loaded = must_alloc(MAX_RELATIONS, sizeof *w->loaded);
    w->states = must_alloc(MAX_INPUT_BYTES, sizeof *w->states);
    w->harms = must_alloc(MAX_INPUT_BYTES, sizeof *w->harms);
    w->in_field = must_alloc(MAX_INPUT_BYTES, sizeof *w->in_field);
    return w;
}

struct workspace *workspace_create(struct executor executor, struct search_settings settings)
{
    struct workspace *w = create_empty();
    if (!w)
        return NULL;
    w->trial = trial_create(executor);
    w->settings = settings;
    w->knowledge = must_alloc(1, sizeof *w->knowledge);
    w->shapes = must_alloc(1, sizeof *w->shapes);
    w->operand_work = executor.compare ? operand_work_create() : NULL;
    return w;
}

void workspace_destroy(struct workspace *w)
{
    if (!w)
        return;
    if (w->depth == 0) {
        trial_destroy(w->trial);
        free(w->knowledge);
        free(w->shapes);
        operand_work_destroy(w->operand_work);
    }
    workspace_destroy(w->inner);
    draft_destroy(w->probe);
    free(w->known);
    free(w->nested);
    free(w->loaded);
    free(w->states);
    free(w->harms);
    free(w->in_field);
    free(w);
}

void workspace_begin(struct workspace *w, struct bytes input, struct annotated relative)
{
    w->input = input;
    w->relative = relative;
    w->is_thorough = false;
    w->known_count = w->checksum_count = w->nested_count = 0;
    w->stop_at = UINT64_MAX;
    workspace_set_state(w, 0, (uint32_t)input.size, BYTE_UNTESTED);
    memset(w->in_field, 0, input.size);
}

void workspace_set_thorough(struct workspace *w, bool is_thorough)
{
    w->is_thorough = is_thorough;
    for (size_t pos = 0; is_thorough && pos < w->input.size; pos++)
        if (w->states[pos] == BYTE_SKIPPED || w->states[pos] == BYTE_DORMANT)
            w->states[pos] = w->harms[pos] ? BYTE_LIVE : BYTE_UNTESTED;
}

struct workspace *workspace_enter(struct workspace *outer, struct annotated content,
                                  struct annotated relative, struct envelope envelope)
{
    if (!outer->inner && !(outer->inner = create_empty()))
        return NULL;
    struct workspace *w = outer->inner;
    workspace_begin(w, content.input, relative);
    w->trial = outer->trial;
    w->settings = outer->settings;
    w->knowledge = outer->knowledge;
    w->shapes = outer->shapes;
    w->operand_work = outer->operand_work;
    w->rng.state = rng_next(&outer->rng);
    w->is_thorough = outer->is_thorough;
    w->has_backlog = outer->has_backlog;
    w->depth = outer->depth + 1;
    w->envelope = envelope;
    w->stop_at = outer->stop_at;
    for (size_t i = 0; i < content.relation_count; i++)
        workspace_add(w, &content.relations[i], 0);
    return trial_rebase(w->trial, w->input, envelope) ? w : NULL;
}

void workspace_leave(struct workspace *outer)
{
    trial_rebase(outer->trial, outer->input, outer->envelope);
}

bool workspace_must_stop(const struct workspace *w)
{
    trial_check_time(w->trial);
    return trial_is_over(w->trial) || trial_executions(w->trial) >= w->stop_at || workspace_is_full(w);
}

uint64_t workspace_limit(struct workspace *w, uint64_t executions)
{
    uint64_t before = w->stop_at;
    uint64_t limit = trial_executions(w->trial) + executions;
    w->stop_at = limit < before ? limit : before;
    return before;
}

void workspace_restore_limit(struct workspace *w, uint64_t stop_at)
{
    w->stop_at = stop_at;
}

void workspace_set_state(struct workspace *w, uint32_t start, uint32_t end, enum byte_state state)
{
    memset(w->states + start, (int)state, end - start);
    if (state == BYTE_UNTESTED)
        memset(w->harms + start, 0, (end - start) * sizeof *w->harms);
}

void workspace_reopen(struct workspace *w, uint32_t start, uint32_t end)
{
    for (uint8_t *state = w->states + start;
         (state = memchr(state, BYTE_TRIED, (size_t)(w->states + end - state)));)
        *state = BYTE_LIVE;
}

void workspace_reserve(struct workspace *w, uint32_t start, uint32_t end)
{
    workspace_set_state(w, start, end, BYTE_SPENT);
    memset(w->in_field + start, 1, end - start);
}

void workspace_set_live(struct workspace *w, uint32_t pos, uint32_t harm)
{
    if (w->states[pos] != BYTE_TRIED && w->states[pos] != BYTE_SPENT && w->states[pos] != BYTE_SKIPPED)
        w->states[pos] = BYTE_LIVE;
    w->harms[pos] = harm < UINT16_MAX ? (uint16_t)harm : UINT16_MAX;
}

bool workspace_matters(const struct workspace *w, uint32_t harm)
{
    if (trial_is_over(w->trial))
        return false;
    if (w->settings.loss_threshold > 0)
        return harm >= w->settings.loss_threshold * trial_own_edges(w->trial) * HARM_OF_EDGE && harm > 0;
    return harm > trial_noise(w->trial);
}

bool workspace_is_restored(const struct workspace *w, uint32_t harm, uint32_t broken_harm)
{
    if (harm >= HARM_TOTAL || !workspace_matters(w, broken_harm))
        return false;
    /* A crash says that the probe was broken, but not how badly. */
    uint32_t most = (trial_own_edges(w->trial) + 1) * HARM_OF_EDGE;
    if (broken_harm >= UINT16_MAX && broken_harm > most)
        broken_harm = most / 2;
    double threshold = w->settings.restore_threshold;
    return harm <= (1 - (threshold > 0 ? threshold : DEFAULT_RESTORE_THRESHOLD)) * broken_harm;
}

bool workspace_is_free(const struct workspace *w, const struct relation *relation)
{
    for (unsigned i = 0; i < relation->width; i++)
        if (w->in_field[relation->pos + i])
            return false;
    return true;
}

size_t workspace_first_at(const struct workspace *w, uint32_t pos)
{
    size_t first = 0;
    LOWER_BOUND(first, w->known_count, w->known[first].relation.pos < pos);
    return first;
}

const struct relation *workspace_field_at(const struct workspace *w, uint32_t pos)
{
    for (size_t i = workspace_first_at(w, pos); i < w->known_count && w->known[i].relation.pos == pos; i++)
        if (relation_has_field(&w->known[i].relation))
            return &w->known[i].relation;
    return NULL;
}

bool workspace_is_full(const struct workspace *w)
{
    return w->known_count + w->nested_count >= MAX_RELATIONS - MAX_GUESSED;
}

static bool is_known_already(const struct workspace *w, const struct relation *r)
{
    for (size_t i = workspace_first_at(w, r->pos); i < w->known_count && w->known[i].relation.pos == r->pos;
         i++)
        if (w->known[i].relation.kind == r->kind && w->known[i].relation.end == r->end)
            return true;
    return false;
}

/* A span may hold its own field, but not a part of it. */
static bool cuts_own_field(const struct relation *r)
{
    uint32_t field_end = r->pos + r->width;
    return (r->pos < r->start && r->start < field_end) || (r->pos < r->end && r->end < field_end);
}

static bool add_nested(struct workspace *w, const struct relation *r)
{
    if (!relation_is_valid(r, w->input.size) || (!r->region && !workspace_is_free(w, r)))
        return false;
    w->nested[w->nested_count++] = *r;
    if (!r->region)
        memset(w->in_field + r->pos, 1, r->width);
    return true;
}

/* A new size can help to prove the fields in its span, and one just before it that encloses it. */
static void reopen_round(struct workspace *w, const struct relation *r)
{
    workspace_reopen(w, r->start, r->end);
    for (uint32_t pos = r->pos > ENCLOSING_REACH ? r->pos - ENCLOSING_REACH : 0; pos < r->pos; pos++)
        if (w->harms[pos] && (w->states[pos] == BYTE_TRIED || w->states[pos] == BYTE_SPENT))
            w->states[pos] = BYTE_LIVE;
}

bool workspace_add(struct workspace *w, const struct relation *r, uint8_t proved_by)
{
    if (workspace_is_full(w))
        return false;
    if (relation_is_in_region(r))
        return add_nested(w, r);
    if (!relation_holds(r, w->input) || !workspace_is_free(w, r) || cuts_own_field(r) ||
        is_known_already(w, r))
        return false;
    struct known known = {*r, proved_by, false};
    struct known *slot = &w->known[workspace_first_at(w, r->pos + relation_has_field(r))];
    memmove(slot + 1, slot, (size_t)(w->known + w->known_count - slot) * sizeof *slot);
    *slot = known;
    w->known_count++;
    if (is_size(r))
        reopen_round(w, r);
    w->checksum_count += relation_is_checksum(&slot->relation);
    memset(w->in_field + slot->relation.pos, 1, slot->relation.width);
    return true;
}

void workspace_remove(struct workspace *w, size_t index)
{
    struct known *slot = &w->known[index];
    memset(w->in_field + slot->relation.pos, 0, slot->relation.width);
    w->checksum_count -= relation_is_checksum(&slot->relation);
    memmove(slot, slot + 1, (--w->known_count - index) * sizeof *slot);
}

void workspace_update(struct workspace *w, size_t index, const struct known *known)
{
    if (relation_holds(&known->relation, w->input))
        w->known[index] = *known;
}

void workspace_set_extended(struct workspace *w, size_t index, bool extended)
{
    w->known[index].extended = extended;
}

void workspace_clear_nested(struct workspace *w)
{
    for (const struct relation *r = w->nested; r < w->nested + w->nested_count; r++)
        if (!r->region)
            memset(w->in_field + r->pos, 0, r->width);
    w->nested_count = 0;
}

bool is_size(const struct relation *relation)
{
    return relation->kind == KIND_LENGTH && !(relation->flags & RELATION_OFFSET);
}

const struct relation *workspace_enclosing(const struct workspace *w, uint32_t start, uint32_t end)
{
    const struct relation *best = NULL;
    for (size_t i = 0; i < w->known_count; i++) {
        const struct relation *r = &w->known[i].relation;
        if (r->start <= start && end <= r->end && (is_size(r) || relation_is_region(r)) &&
            (!best || relation_size(r) < relation_size(best)))
            best = r;
    }
    return best;
}

uint32_t workspace_end_of(const struct workspace *w, const struct relation *enclosing)
{
    return enclosing ? enclosing->end : (uint32_t)w->input.size;
}

bool workspace_is_in_rows(const struct workspace *w, uint32_t pos)
{
    for (const struct known *known = w->known; known < w->known + w->known_count; known++) {
        const struct relation *r = &known->relation;
        bool is_word = r->kind == KIND_LENGTH && sizeof(uint64_t) % r->unit == 0;
        if (r->start <= pos && pos < r->end && r->unit > 1 && !is_word)
            return true;
    }
    return false;
}

bool workspace_crosses_known(const struct workspace *w, const struct relation *relation)
{
    for (size_t i = 0; relation->start > 0 && i < w->known_count; i++) {
        const struct relation *r = &w->known[i].relation;
        bool leaves = r->start < relation->start && relation->start < r->end && r->end < relation->end;
        bool enters = relation->start < r->start && r->start < relation->end && relation->end < r->end;
        if ((leaves || enters) && is_size(r))
            return true;
    }
    return false;
}

size_t workspace_load(struct workspace *w, const struct relation *guessed, size_t guessed_count)
{
    for (size_t i = 0; i < w->known_count; i++)
        w->loaded[i] = w->known[i].relation;
    if (guessed_count)
        memcpy(w->loaded + w->known_count, guessed, guessed_count * sizeof *guessed);
    draft_load(w->probe, (struct annotated){w->input, w->loaded, w->known_count + guessed_count});
    return w->known_count;
}

void workspace_load_checksums(struct workspace *w)
{
    size_t count = 0;
    for (size_t i = 0; i < w->known_count && count < w->checksum_count; i++)
        if (relation_is_checksum(&w->known[i].relation))
            w->loaded[count++] = w->known[i].relation;
    draft_load(w->probe, (struct annotated){w->input, w->loaded, count});
}

struct reading workspace_run(struct workspace *w)
{
    draft_write(w->probe);
    return trial_run(w->trial, draft_bytes(w->probe));
}
