#include "analyzer/search/brittle.h"

#include <string.h>

#include "analyzer/search/resize.h"

enum {
    TESTS_PER_INPUT = 12,
    ROBUST_STREAK = 12, /* kinds of record of one shape, after which its others are taken to be robust */
    RETEST_ONE_IN = 64,
    FILLER = 'a',
    NEXT_RECORD_REACH = 32,
};

static uint32_t harm_of_growth(struct lab *lab, size_t index, size_t size, bool stale)
{
    const struct relation *r = &lab->findings[index].relation;
    lab_load(lab, NULL, 0);
    uint8_t *gap = draft_insert(lab->probe, r->end, size, (int)index);
    if (!gap)
        return HARM_TOTAL;
    memset(gap, FILLER, size);
    if (stale)
        draft_force(lab->probe, index, (r->end - r->start) / r->unit);
    return lab_run(lab).harm;
}

static bool stale_is_better(struct lab *lab, size_t index, size_t size)
{
    uint32_t tracked_harm = harm_of_growth(lab, index, size, false);
    return tracked_harm > HARM_OF_EDGE && tracked_harm < HARM_TOTAL &&
           lab_is_restored(lab, harm_of_growth(lab, index, size, true), tracked_harm);
}

bool brittle_test(struct lab *lab, size_t index)
{
    return stale_is_better(lab, index, 3 * (size_t)lab->findings[index].relation.unit) &&
           stale_is_better(lab, index, 8);
}

/* After the last record, a stale length is forgiven only because trailing bytes are. */
static bool has_next_record(const struct lab *lab, const struct relation *r)
{
    size_t next = lab_first_at(lab, r->end);
    next += next < lab->finding_count && relation_is_checksum(&lab->findings[next].relation);
    return next < lab->finding_count && lab->findings[next].relation.pos - r->end <= NEXT_RECORD_REACH;
}

void brittle_remove(struct lab *lab, struct shapes *shapes)
{
    size_t tests = 0;
    for (size_t i = 0; i < lab->finding_count && tests < TESTS_PER_INPUT; i++) {
        const struct relation *r = &lab->findings[i].relation;
        struct shape *shape = relation_is_checksum(r) ? NULL : shapes_learn(shapes, r, lab->input);
        if (!shape || !shape->link.alignment || lab->findings[i].witness ||
            shape->robust_in_a_row >= ROBUST_STREAK || !has_next_record(lab, r))
            continue;
        uint8_t *temper = &shape->tempers[shape_tag(lab->input, r->pos)];
        if (*temper != TEMPER_UNKNOWN && !rng_one_in(&lab->rng, RETEST_ONE_IN))
            continue;
        tests++;
        bool is_brittle = brittle_test(lab, i);
        if (trial_is_over(lab->trial))
            break;
        *temper = is_brittle ? TEMPER_BRITTLE : TEMPER_ROBUST;
        shape->robust_in_a_row = is_brittle ? 0 : shape->robust_in_a_row + 1;
    }
    for (size_t i = lab->finding_count; i-- > 0;) {
        const struct relation *r = &lab->findings[i].relation;
        const struct shape *shape = relation_is_checksum(r) ? NULL : shapes_find(shapes, r);
        if (shape && !lab->findings[i].witness &&
            shape->tempers[shape_tag(lab->input, r->pos)] == TEMPER_BRITTLE)
            lab_remove(lab, i);
    }
}
