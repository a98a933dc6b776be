#include "analyzer/search/records/chains.h"

#include <stdlib.h>

#include "analyzer/search/probe/experiment.h"
#include "analyzer/search/probe/liveness.h"

enum {
    LEAST_PROOFS = 2, /* of a shape, before it may vouch for others; four bytes count as one */
    MAX_STEP = 32,
    MAX_PREAMBLE = 64, /* bytes of a container, or of the input, before its first record */
    MAX_WIDE_PREAMBLE_IN_SPAN = 16,
    MAX_WEIGHED = 64,
    WIDE_SUPPORT = 8, /* the least for a spacing */
    NARROW_SUPPORT = 10,
    FIRM_SUPPORT = 18, /* for a spacing of single bytes to vouch for records with tags not seen before */
    WEAKEST_SHARE = 8, /* a member's spoiling must do at least 1/8 of the harm of the others' */
};

static const uint8_t alignments[] = {1, 2, 4, 8};

/* Records of one shape from `first` on, inside a span that ends at `limit`. */
struct chain {
    const struct shape *shape;
    struct spacing spacing;
    uint32_t first, limit;
    /* Filled in by walk(): */
    uint32_t members, filled; /* `filled` have a span that is not empty */
    uint32_t left_over;
    bool joins; /* it runs into a known field of the same shape */
    bool tiles; /* or leaves too little for another record */
};

static uint32_t padded_end(const struct relation *r, struct spacing spacing)
{
    uint32_t size = r->end - r->start;
    return r->start + (size + spacing.alignment - 1) / spacing.alignment * spacing.alignment;
}

uint32_t chains_record_end(const struct relation *relation, struct spacing spacing)
{
    return padded_end(relation, spacing) + spacing.trailer;
}

static bool is_known_at(const struct workspace *w, const struct shape *shape, uint32_t pos)
{
    const struct relation *known = workspace_field_at(w, pos);
    return known && form_equal(form_of(known), shape->form);
}

static void walk(const struct workspace *w, struct chain *chain)
{
    struct relation r;
    for (uint32_t pos = chain->first; chain->members < MAX_RELATIONS;) {
        if (pos >= chain->limit || !form_read(chain->shape->form, w->input, pos, &r) || r.end > chain->limit)
            return;
        if (!workspace_is_free(w, &r)) {
            chain->joins = is_known_at(w, chain->shape, pos);
            return;
        }
        chain->members++;
        chain->filled += r.end > r.start;
        pos = padded_end(&r, chain->spacing) + chain->spacing.step;
        if (pos >= chain->limit) {
            uint32_t end = padded_end(&r, chain->spacing);
            chain->left_over = end < chain->limit ? chain->limit - end : 0;
            chain->tiles = true;
            return;
        }
    }
}

static bool is_wide(const struct shape *shape)
{
    return shape->form.width >= 2 || encoding_is_text(shape->form.encoding);
}

/* Adds the chain's members, up to the first that the target does not read. Returns how many. */
static size_t accept(struct workspace *w, const struct chain *chain, uint32_t kin_harm)
{
    const struct shape *shape = chain->shape;
    struct relation r;
    size_t added = 0;
    for (uint32_t pos = chain->first; added < chain->members && form_read(shape->form, w->input, pos, &r);
         added++) {
        bool vouches = !shape->form.bits && (is_wide(shape) || chain->spacing.is_regular);
        if (!vouches && !shape_has_tag(shape, w->input, pos))
            break;
        if (liveness_is_due(added) || added + 1 == chain->members) {
            const struct relation *outer = workspace_enclosing(w, r.pos, r.pos + r.width);
            if ((outer && outer->end < r.end) || workspace_is_in_rows(w, r.pos))
                break;
            uint32_t harm = liveness_of_byte(w, low_byte_of(&r));
            if (!harm && (added > 0 || chain->joins || is_wide(shape)))
                harm = liveness_of_fields(w, &r, 1);
            /* A parser may stop at the last record without a look at its length. */
            bool closes_tiling = shape->form.width >= 4 && chain->spacing.is_regular &&
                                 added + 1 == chain->members && chain->tiles &&
                                 chain->left_over == chain->spacing.trailer;
            if ((!harm && !closes_tiling) ||
                (added == 0 && !is_wide(shape) && harm < kin_harm / WEAKEST_SHARE))
                break;
        }
        r.flags |= RELATION_SUPPORTED;
        if (!workspace_add(w, &r, RESIZE_NONE))
            break;
        shapes_learn(w->shapes, &r, w->input);
        pos = padded_end(&r, chain->spacing) + chain->spacing.step;
    }
    return added;
}

static bool ends_as_linked(const struct chain *chain)
{
    return chain->joins || (chain->tiles && chain->left_over == chain->spacing.trailer);
}

/* With a known spacing, a wide field needs no exact ending: a broken input still has its first records. */
static bool is_convincing(const struct chain *chain)
{
    return chain->members &&
           (ends_as_linked(chain) || (is_wide(chain->shape) && 2 * chain->filled > chain->members));
}

static uint32_t harm_of(const struct workspace *w, const struct relation *r)
{
    uint32_t harm = w->harms[low_byte_of(r)];
    return harm == UINT16_MAX ? 0 : harm;
}

static uint32_t limit_of(const struct workspace *w, const struct relation *r)
{
    const struct relation *outer = workspace_enclosing(w, r->pos < r->start ? r->pos : r->start, r->end);
    /* A length that includes its header is not its own container. */
    if (outer && outer->pos == r->pos)
        outer = r->start > 0 ? workspace_enclosing(w, r->start - 1, r->end) : NULL;
    return workspace_end_of(w, outer);
}

/* The steps that known fields suggest: to the next sibling, and from a container to its first child. */
static uint64_t steps_seen(const struct workspace *w, const struct shape *shape)
{
    uint64_t steps = 0;
    for (size_t i = 0; i < w->known_count; i++) {
        const struct relation *r = &w->known[i].relation;
        struct form own = form_of(r);
        const uint32_t bounds[] = {r->end, r->start};
        for (size_t b = 0; b < COUNT_OF(bounds) && form_equal(own, shape->form); b++) {
            size_t next = workspace_first_at(w, bounds[b]);
            uint32_t pos = next < w->known_count ? w->known[next].relation.pos : UINT32_MAX;
            if (pos != r->pos && pos - bounds[b] <= MAX_STEP && is_known_at(w, shape, pos))
                steps |= 1ULL << (pos - bounds[b]);
        }
    }
    return steps;
}

/* Whether records from near the start of the input lead up to a known one. */
static bool is_led_up_to(const struct workspace *w, const struct shape *shape, struct spacing spacing)
{
    for (uint32_t first = 0; first < MAX_PREAMBLE; first++) {
        struct chain chain = {shape, spacing, first, (uint32_t)w->input.size, .members = 0};
        walk(w, &chain);
        if (chain.joins && chain.members && chain.filled == chain.members)
            return true;
    }
    return false;
}

/* Fills in the rest of a spacing, from where its step and alignment lead after each known field of the shape.
 */
static void weigh(const struct workspace *w, const struct shape *shape, struct spacing *spacing)
{
    uint32_t support = 0;
    uint32_t against = 0;
    uint32_t tried = 0;
    uint8_t trailers[MAX_STEP + 1] = {0};
    for (size_t i = 0; i < w->known_count && tried < MAX_WEIGHED; i++) {
        const struct relation *r = &w->known[i].relation;
        if (!form_equal(form_of(r), shape->form))
            continue;
        tried++;
        uint32_t end = padded_end(r, *spacing);
        struct chain chain = {shape, *spacing, end + spacing->step, limit_of(w, r), .members = 0};
        if (chain.first >= chain.limit) {
            trailers[end < chain.limit ? chain.limit - end : 0] += 2;
            continue;
        }
        walk(w, &chain);
        trailers[chain.left_over] += chain.tiles;
        uint32_t per_member = !is_wide(shape) ? 0 : shape->form.width >= 4 ? 4 : 2;
        uint32_t ending = chain.joins ? 6 : chain.tiles && !chain.left_over ? 4 : chain.tiles ? 2 : 0;
        /* Zeros read as records of any form. */
        bool is_end_mark = chain.members == 1 && chain.tiles;
        ending = 2 * chain.filled >= chain.members || !is_wide(shape) || is_end_mark ? ending : 0;
        support += (ending || chain.filled >= 3 ? chain.filled * per_member : 0) + ending;
        against += !ending;
    }
    if (support && !against && shape->form.width >= 4 && is_led_up_to(w, shape, *spacing))
        support += 6;
    for (uint8_t trailer = 1; trailer <= spacing->step; trailer++)
        spacing->trailer = trailers[trailer] > trailers[spacing->trailer] ? trailer : spacing->trailer;
    spacing->support = support > 3 * against ? support - 3 * against : 0;
    spacing->is_regular =
        is_wide(shape) ? 2 * against <= tried : 8 * against <= tried && spacing->support >= FIRM_SUPPORT;
}

static void learn_spacing(const struct workspace *w, struct shape *shape)
{
    uint64_t steps = is_wide(shape) ? (2ULL << MAX_STEP) - 1 : steps_seen(w, shape);
    for (size_t a = 0; a < COUNT_OF(alignments); a++)
        for (unsigned step = 0; step <= MAX_STEP; step++) {
            struct spacing spacing = {.step = (uint8_t)step, .alignment = alignments[a]};
            if (steps >> step & 1)
                weigh(w, shape, &spacing);
            if (spacing.support >= (is_wide(shape) ? WIDE_SUPPORT : NARROW_SUPPORT) &&
                spacing.support > shape->spacing.support)
                shape->spacing = spacing;
        }
}

static bool is_worth_walking(const struct workspace *w, uint32_t pos)
{
    return pos < w->input.size && !w->in_field[pos];
}

/* Records that begin `preamble` bytes or fewer into [start, limit), and fill the rest or reach a known one.
 */
static void fill(struct workspace *w, uint32_t start, uint32_t limit, uint32_t preamble, uint32_t kin_harm)
{
    for (size_t s = 0; s < w->shapes->count; s++) {
        const struct shape *shape = &w->shapes->known[s];
        /* An input seldom begins with a record, and single bytes tile too easily to show that it does. */
        if (!shape->spacing.alignment || (start == 0 && !is_wide(shape)))
            continue;
        uint32_t first = start + shape->spacing.step - shape->spacing.trailer;
        struct chain longest = {.members = 0};
        for (uint32_t skip = 0; skip <= preamble && first + skip < limit && is_worth_walking(w, first + skip);
             skip++) {
            struct chain chain = {shape, shape->spacing, first + skip, limit, .members = 0};
            walk(w, &chain);
            /* The more places it could have begun, the more it must show. */
            uint32_t needed = skip == 0 ? 0 : shape->form.width >= 4 ? 1 : is_wide(shape) ? 2 : UINT32_MAX;
            if (chain.members > longest.members && ends_as_linked(&chain) && chain.filled >= needed)
                longest = chain;
        }
        if (longest.members && accept(w, &longest, kin_harm))
            return;
    }
}

/* Some formats repeat a length after its span, so that they can be read backwards. */
static void add_echo(struct workspace *w, const struct relation *r)
{
    struct relation echo = *r;
    echo.pos = r->start <= r->pos ? r->end - r->width : r->end;
    if (r->width > 1 && r->start < r->end && relation_holds(&echo, w->input) && workspace_is_free(w, &echo) &&
        liveness_of_byte(w, low_byte_of(&echo)))
        workspace_add(w, &echo, RESIZE_NONE);
}

/* A record that fills the rest of another of its shape, and so on inwards. */
static void add_only_children(struct workspace *w, const struct shape *shape, struct relation outer)
{
    size_t depth = 0;
    for (uint32_t pos = outer.pos + outer.width;
         pos <= outer.pos + outer.width + MAX_WIDE_PREAMBLE_IN_SPAN && !workspace_must_stop(w); pos++) {
        struct relation r;
        if (!form_read(shape->form, w->input, pos, &r) || r.end != outer.end || r.start == r.end ||
            !shape_has_tag(shape, w->input, pos) || !workspace_is_free(w, &r))
            continue;
        r.flags = RELATION_SUPPORTED;
        if ((liveness_is_due(depth++) && !liveness_of_fields(w, &r, 1)) || !workspace_add(w, &r, RESIZE_NONE))
            return;
        outer = r;
    }
}

static void extend_from(struct workspace *w, struct relation r)
{
    struct shape *shape = shapes_learn(w->shapes, &r, w->input);
    if (!form_is_local(shape->form))
        return;
    uint32_t next =
        shape->spacing.alignment ? padded_end(&r, shape->spacing) + shape->spacing.step : UINT32_MAX;
    if (is_worth_walking(w, next)) {
        struct chain chain = {shape, shape->spacing, next, limit_of(w, &r), .members = 0};
        walk(w, &chain);
        if (is_convincing(&chain))
            accept(w, &chain, 0);
    }
    if (!shape->spacing.alignment || shape->spacing.step > 0 || shape->form.placement == SPAN_AROUND)
        add_echo(w, &r);
    if (shape->form.width >= 4 && shape->proofs >= TRUSTED_PROOFS)
        add_only_children(w, shape, r);
    uint32_t content = r.start <= r.pos ? r.pos + r.width : r.start;
    fill(w, content, r.end, MAX_WIDE_PREAMBLE_IN_SPAN, harm_of(w, &r));
}

static bool relearn_spacing(struct workspace *w)
{
    bool changed = false;
    for (struct shape *shape = w->shapes->known; shape < w->shapes->known + w->shapes->count; shape++) {
        struct spacing before = shape->spacing;
        if (!form_is_local(shape->form) || shape->proofs + (shape->form.width >= 4) < LEAST_PROOFS ||
            shape->spacing_proofs == shape->proofs + 1)
            continue;
        shape->spacing_proofs = shape->proofs + 1;
        learn_spacing(w, shape);
        changed |= before.support != shape->spacing.support;
        shape->has_news |= before.support != shape->spacing.support;
    }
    return changed;
}

void chains_extend(struct workspace *w)
{
    for (size_t i = 0; i < w->known_count; i++)
        if (!w->known[i].extended && is_size(&w->known[i].relation))
            shapes_learn(w->shapes, &w->known[i].relation, w->input);
    if (relearn_spacing(w))
        for (size_t i = w->known_count; i-- > 0;) {
            workspace_set_extended(w, i, false);
        }
    fill(w, 0, (uint32_t)w->input.size, MAX_PREAMBLE, 0);
    for (size_t count = 0; count != w->known_count && !workspace_must_stop(w);) {
        count = w->known_count;
        for (size_t i = 0; i < w->known_count && !workspace_must_stop(w); i++) {
            const struct known *known = &w->known[i];
            if (known->extended || !is_size(&known->relation))
                continue;
            workspace_set_extended(w, i, true);
            extend_from(w, known->relation);
        }
    }
}
