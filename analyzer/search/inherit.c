#include "analyzer/search/inherit.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/search/brittle.h"
#include "analyzer/search/resize.h"
#include "analyzer/search/sense.h"
#include "analyzer/search/shapes.h"
#include "common/memory.h"
#include "proto/carry.h"

enum {
    REOPENED_AFTER = 2, /* a changed tag or upper byte changes what the bytes beside it mean */
    REOPENED_BEFORE = 1,
    FRAMING_BYTES = 3, /* unchanged bytes that must lead up to a field for it to be the same field */
    VERIFIED_TOGETHER = 8,
    MAX_ADRIFT = 16,
};

static void carry_states(struct lab *lab, const struct memo *memo, const struct alignment *alignment)
{
    uint8_t *old = must_alloc(alignment->from_size, 1);
    memo_states(memo, old, alignment->from_size);
    for (const struct match *m = alignment->matches; m < alignment->matches + alignment->match_count; m++) {
        bool follows_edit = m->from || m->to;
        bool precedes_edit = m->to + m->size < alignment->to_size;
        for (uint32_t i = 0; i < m->size; i++) {
            uint8_t state = old[m->from + i];
            bool is_beside_edit =
                (follows_edit && i < REOPENED_AFTER) || (precedes_edit && i + REOPENED_BEFORE >= m->size);
            lab->states[m->to + i] = state == BYTE_INERT ? BYTE_DORMANT
                                     : state == BYTE_LIVE || (state == BYTE_SPENT && is_beside_edit)
                                         ? BYTE_UNTESTED
                                         : state;
        }
    }
    free(old);
}

size_t inherit_carry(struct lab *lab, struct annotated relative, const struct memo *memo,
                     struct alignment *alignment)
{
    align(alignment, relative.input, lab->input);
    for (size_t i = 0; i < relative.relation_count; i++) {
        struct relation carried;
        uint8_t witness = i < memo->witnesses.size && memo->witnesses.data[i] < EDIT_COUNT
                              ? memo->witnesses.data[i]
                              : EDIT_NONE;
        if (carry_relation(&relative.relations[i], alignment, lab->input, &carried))
            lab_add(lab, &carried, witness);
    }
    carry_states(lab, memo, alignment);
    size_t shared = 0;
    for (size_t i = 0; i < alignment->match_count; i++)
        shared += alignment->matches[i].size;
    return lab->input.size - shared;
}

static bool is_framed_as_before(const struct alignment *alignment, uint32_t pos)
{
    for (const struct match *m = alignment->matches; m < alignment->matches + alignment->match_count; m++)
        if (m->from <= pos && pos <= m->from + m->size)
            return pos - m->from >= FRAMING_BYTES || (m->from == 0 && m->to == 0);
    return pos == 0;
}

static bool read_adrift(const struct lab *lab, const struct relation *old, const struct alignment *alignment,
                        struct relation *r)
{
    struct form shape = form_of(old);
    int64_t pos = align_from_left(alignment, old->pos);
    if (relation_is_checksum(old) || pos < 0 || !is_framed_as_before(alignment, old->pos))
        return false;
    if (shape.placement != SPAN_ELSEWHERE)
        return form_read(shape, lab->input, (uint32_t)pos, r);
    /* Its span begins where another field says, so it stays put unless that one changed. */
    uint64_t value = 0;
    *r = (struct relation){
        .pos = (uint32_t)pos, .encoding = old->encoding, .width = old->width, .unit = old->unit};
    if (!relation_read(r, lab->input, &value) || value > lab->input.size)
        return false;
    r->start = old->start;
    r->end = r->start + (uint32_t)value * r->unit;
    return pos == old->pos && r->end <= lab->input.size;
}

void inherit_adrift(struct lab *lab, struct annotated relative, const struct alignment *alignment)
{
    size_t tried = 0;
    for (size_t i = 0; i < relative.relation_count && tried < MAX_ADRIFT; i++) {
        struct relation r;
        if (!relation_fits(&relative.relations[i], relative.input.size) ||
            !read_adrift(lab, &relative.relations[i], alignment, &r) || !lab_is_free(lab, &r))
            continue;
        tried++;
        if (sense_fields(lab, &r, 1))
            lab_add(lab, &r, EDIT_NONE);
    }
}

static void forget(struct lab *lab, size_t index, enum byte_state state)
{
    lab->states[sense_low_byte(&lab->findings[index].relation)] = (uint8_t)state;
    lab_remove(lab, index);
}

static bool any_is_read(struct lab *lab, size_t from, size_t to)
{
    struct relation *fields = must_alloc(to - from, sizeof *fields);
    for (size_t i = from; i < to; i++)
        fields[i - from] = lab->findings[i].relation;
    bool is_read = sense_fields(lab, fields, to - from) || trial_is_over(lab->trial);
    free(fields);
    return is_read;
}

/* A parser that now gives up early reads none of the fields after some point. */
static void drop_unreached(struct lab *lab)
{
    size_t unread = lab->finding_count;
    if (unread == 0 || any_is_read(lab, unread - 1, unread))
        return;
    unread--;
    for (size_t low = 0; low < unread;) {
        size_t middle = (low + unread) / 2;
        if (any_is_read(lab, middle, unread))
            low = middle + 1;
        else
            unread = middle;
    }
    while (lab->finding_count > unread)
        forget(lab, lab->finding_count - 1, BYTE_INERT);
}

static bool resizes_are_accepted(struct lab *lab, const size_t *indices, size_t count, enum edit edit)
{
    lab_load(lab, NULL, 0);
    for (size_t i = 0; i < count; i++)
        if (!resize_apply(lab->probe, indices[i], edit ? edit : lab->findings[indices[i]].witness))
            return false;
    if (draft_write(lab->probe))
        return false;
    uint32_t harm = trial_run(lab->trial, draft_bytes(lab->probe)).harm;
    uint32_t allowed = HARM_OF_EDGE / 2 + trial_own_edges(lab->trial) * HARM_OF_EDGE / 32;
    return harm <= allowed + trial_noise(lab->trial) || trial_is_over(lab->trial);
}

/* Marks those of the findings whose witness no longer works. */
static void find_contradicted(struct lab *lab, const size_t *indices, size_t count, bool *contradicted)
{
    if (count == 0 || resizes_are_accepted(lab, indices, count, EDIT_NONE))
        return;
    if (count == 1) {
        /* It may only have reached its greatest size. */
        bool shrinks = resizes_are_accepted(lab, indices, 1, EDIT_TRIM);
        lab->findings[indices[0]].witness = EDIT_TRIM;
        contradicted[0] = !shrinks;
        return;
    }
    find_contradicted(lab, indices, count / 2, contradicted);
    find_contradicted(lab, indices + count / 2, count - count / 2, contradicted + count / 2);
}

static void verify_witnesses(struct lab *lab)
{
    size_t indices[VERIFIED_TOGETHER];
    bool contradicted[VERIFIED_TOGETHER] = {false};
    size_t witnessed = 0;
    for (size_t i = 0; i < lab->finding_count; i++)
        witnessed += lab->findings[i].witness != EDIT_NONE;
    size_t count = 0;
    for (size_t i = 0; i < lab->finding_count; i++)
        if (lab->findings[i].witness != EDIT_NONE &&
            rng_below(&lab->rng, (uint32_t)witnessed--) < VERIFIED_TOGETHER - count)
            indices[count++] = i;
    find_contradicted(lab, indices, count, contradicted);
    /* The search gets its chance to prove them again. */
    while (count-- > 0)
        if (contradicted[count])
            forget(lab, indices[count], BYTE_UNTESTED);
}

/* A relation that was never true is either not read, or does harm when it is rewritten. */
static void audit_one(struct lab *lab)
{
    if (lab->finding_count == 0)
        return;
    size_t index = rng_below(&lab->rng, (uint32_t)lab->finding_count);
    const struct relation *r = &lab->findings[index].relation;
    if (!any_is_read(lab, index, index + 1))
        forget(lab, index, BYTE_INERT);
    else if (!relation_is_checksum(r) && r->end < lab->input.size && brittle_test(lab, index))
        forget(lab, index, BYTE_UNTESTED);
}

void inherit_verify(struct lab *lab)
{
    drop_unreached(lab);
    verify_witnesses(lab);
    audit_one(lab);
}

size_t inherit_wake(struct lab *lab)
{
    uint32_t *positions = must_alloc(lab->input.size, sizeof *positions);
    size_t count = 0;
    for (uint32_t pos = 0; pos < lab->input.size; pos++)
        if (lab->states[pos] == BYTE_DORMANT && !lab->in_field[pos])
            positions[count++] = pos;
    size_t live = sense_bytes(lab, positions, count, count);
    free(positions);
    return live;
}
