#include "analyzer/search/paper.h"

#include <string.h>

enum {
    MAX_PASSES = 10,
    WIDE_DELTA = 255,
    BYTE_DELTA = 32,
    FILLER = 0x41,
    FOLLOWING_BYTES = 7, /* a wide field's span may also begin this far after it */
    /* How `progress` is laid out: the position, whether this pass has found anything, the pass. */
    POSITION_MASK = (1 << 24) - 1,
    FOUND_BIT = 1 << 24,
    PASS_SHIFT = 25,
};

static const double LOSS_THRESHOLD = 0.05;
static const double RESTORE_THRESHOLD = 0.2;

/* A field that broke the input, and the best place so far for the bytes that mend it. */
struct experiment {
    struct relation field;
    uint32_t value, delta;
    uint32_t best_start, best_regained;
};

static void load_spoiled(struct lab *lab, const struct experiment *e)
{
    lab_load(lab, NULL, 0);
    encoding_write(e->field.encoding, e->value + e->delta, lab->probe->data + e->field.pos, e->field.width);
}

static bool cuts_known_field(const struct lab *lab, uint32_t at)
{
    size_t next = lab_first_at(lab, at);
    return next > 0 && at < lab->findings[next - 1].relation.pos + lab->findings[next - 1].relation.width;
}

static void try_start(struct lab *lab, struct experiment *e, uint32_t start)
{
    uint32_t at = start + e->value;
    if (at > lab->input.size || cuts_known_field(lab, at))
        return;
    load_spoiled(lab, e);
    uint8_t *gap = draft_insert(lab->probe, at, e->delta, INTO_PUBLISHED);
    if (!gap)
        return;
    memset(gap, FILLER, e->delta);
    /* As in the authors' implementation, an insertion that cuts or overflows a known field is not run. */
    if (draft_write(lab->probe))
        return;
    trial_run_afresh(lab->trial, draft_bytes(lab->probe));
    uint32_t regained = trial_regained(lab->trial);
    if (regained > e->best_regained) {
        e->best_regained = regained;
        e->best_start = start;
    }
}

static void try_known_anchors(struct lab *lab, struct experiment *e)
{
    for (size_t i = 0; i < lab->finding_count; i++) {
        const struct relation *known = &lab->findings[i].relation;
        const uint32_t anchors[] = {known->pos, known->start, known->end};
        for (size_t a = 0; known->width >= 4 && a < COUNT_OF(anchors); a++) {
            bool was_tried = anchors[a] == 0 || (a == 1 && known->start == known->pos);
            if (!was_tried)
                try_start(lab, e, anchors[a]);
        }
    }
}

static bool find_span(struct lab *lab, struct experiment *e, uint32_t lost)
{
    double threshold =
        lab->settings.restore_threshold > 0 ? lab->settings.restore_threshold : RESTORE_THRESHOLD;
    uint32_t field_end = e->field.pos + e->field.width;
    try_start(lab, e, field_end);
    if (e->field.width >= 2) {
        try_start(lab, e, 0);
        try_start(lab, e, e->field.pos);
    }
    if (e->field.width >= 4) {
        for (uint32_t gap = 1; gap <= FOLLOWING_BYTES; gap++)
            try_start(lab, e, field_end + gap);
        if (e->best_regained < threshold * lost)
            try_known_anchors(lab, e);
    }
    return !trial_is_over(lab->trial) && e->best_regained >= threshold * lost;
}

static bool try_field(struct lab *lab, struct relation field)
{
    uint64_t value = 0;
    if (!relation_read(&field, lab->input, &value) || value == 0 || value > lab->input.size ||
        !lab_is_free(lab, &field))
        return false;
    struct experiment e = {.field = field, .value = (uint32_t)value, .delta = WIDE_DELTA};
    if (field.width == 1)
        e.delta = UINT8_MAX - e.value < BYTE_DELTA ? UINT8_MAX - e.value : BYTE_DELTA;
    if (e.delta == 0)
        return false;

    load_spoiled(lab, &e);
    uint32_t lost = trial_run_afresh(lab->trial, draft_bytes(lab->probe)).lost;
    double threshold = lab->settings.loss_threshold > 0 ? lab->settings.loss_threshold : LOSS_THRESHOLD;
    if (lost == 0 || lost < threshold * trial_own_edges(lab->trial))
        return false;
    trial_mark_lost(lab->trial);
    if (!find_span(lab, &e, lost))
        return false;
    field.start = e.best_start;
    field.end = e.best_start + e.value;
    return lab_add(lab, &field, 0);
}

static bool try_position(struct lab *lab, uint32_t pos)
{
    static const struct {
        uint8_t encoding, width;
    } types[] = {{ENCODING_LE, 8}, {ENCODING_BE, 8}, {ENCODING_LE, 4}, {ENCODING_BE, 4},
                 {ENCODING_LE, 2}, {ENCODING_BE, 2}, {ENCODING_BE, 1}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (try_field(lab,
                      (struct relation){
                          .pos = pos, .encoding = types[i].encoding, .width = types[i].width, .unit = 1}))
            return true;
    return false;
}

void paper_search(struct lab *lab, uint32_t *progress)
{
    uint32_t pos = *progress & POSITION_MASK;
    bool found = *progress & FOUND_BIT;
    for (uint32_t pass = *progress >> PASS_SHIFT; pass < MAX_PASSES; pass++) {
        for (; pos < lab->input.size; pos++) {
            found |= try_position(lab, pos);
            if (trial_is_over(lab->trial)) {
                *progress = pos | (found ? FOUND_BIT : 0) | pass << PASS_SHIFT;
                return;
            }
        }
        if (!found)
            return;
        pos = 0;
        found = false;
    }
}
