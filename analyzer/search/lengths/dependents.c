#include "analyzer/search/lengths/dependents.h"

#include <stdlib.h>

#include "analyzer/search/probe/liveness.h"

enum {
    NARROW_TWIN_REACH = 8, /* equal single bytes are everywhere, so only near ones count */
    MAX_TWINS = 6,
};

/* Readings of two small numbers may share the zeros between them until their encoding is settled. */
static bool overlaps_claim(const struct claim *claim, const struct relation *r)
{
    for (const struct relation *other = claim->relations; other < claim->relations + claim->count; other++)
        if (other->pos < r->pos + r->width && r->pos < other->pos + other->width &&
            (low_byte_of(other) - r->pos < r->width || low_byte_of(r) - other->pos < other->width))
            return true;
    return false;
}

static void join(const struct workspace *w, struct claim *claim, const struct relation *r)
{
    if (claim->count < MAX_GUESSED && !overlaps_claim(claim, r) && workspace_is_free(w, r) &&
        relation_holds(r, w->input))
        claim->relations[claim->count++] = *r;
}

static bool encloses(const struct relation *outer, const struct relation *inner)
{
    return outer->start <= inner->start && inner->end <= outer->end;
}

static void gather_enclosing(const struct workspace *w, const struct guesses *guesses, struct claim *claim)
{
    const struct relation *leaf = claim->relations;
    for (const struct guess *g = guesses->items;
         g < guesses->items + guesses->count && g->score >= SCORE_PLAUSIBLE; g++)
        if (encloses(&g->relation, leaf) &&
            (g->meets_bound || g->relation.end == leaf->end ||
             (g->relation.width > 1 && g->is_prime && (g->meets_field || g->meets_guess))) &&
            g->is_prime)
            join(w, claim, &g->relation);
}

static bool has_value(const struct guesses *guesses, const struct relation *number, uint32_t value)
{
    return number < guesses->numbers + guesses->number_count && number->end == value;
}

static void gather_twins(const struct workspace *w, const struct guesses *guesses, struct claim *claim)
{
    const struct relation *leaf = claim->relations;
    uint32_t value = field_value(leaf);
    for (const struct relation *number = guesses_first_number(guesses, value);
         value && has_value(guesses, number, value) && claim->count <= MAX_TWINS; number++) {
        struct relation twin = *number;
        twin.start = leaf->start;
        twin.end = leaf->end;
        twin.unit = leaf->unit;
        twin.addend = leaf->addend;
        bool is_near = twin.pos + NARROW_TWIN_REACH >= leaf->pos &&
                       twin.pos <= leaf->end + NARROW_TWIN_REACH &&
                       (twin.pos <= leaf->pos + NARROW_TWIN_REACH || twin.pos >= leaf->end);
        if (is_near || (twin.width > 1 && leaf->width > 1))
            join(w, claim, &twin);
    }
}

bool dependents_gather(const struct workspace *w, const struct guesses *guesses, const struct guess *guess,
                       enum dependents which, struct claim *claim)
{
    claim->relations[0] = guess->relation;
    claim->count = 1;
    if (which == DEPENDENTS_ENCLOSING)
        gather_enclosing(w, guesses, claim);
    if (which == DEPENDENTS_TWINS && guesses->number_count)
        gather_twins(w, guesses, claim);
    return which == DEPENDENTS_NONE || claim->count > 1;
}

static int compare_outermost_first(const void *left, const void *right)
{
    const struct relation *a = left;
    const struct relation *b = right;
    if (a->end - a->start != b->end - b->start)
        return a->end - a->start > b->end - b->start ? -1 : 1;
    return (a->pos > b->pos) - (a->pos < b->pos);
}

void dependents_sort(struct claim *claim)
{
    qsort(claim->relations + 1, claim->count - 1, sizeof *claim->relations, compare_outermost_first);
}
