#include "analyzer/search/family.h"

#include <stdlib.h>

#include "analyzer/search/resize.h"
#include "analyzer/search/sense.h"

enum {
    MAX_STEP = 32,
    MAX_PREAMBLE = 64, /* bytes of a container, or of the input, before its first record */
    MAX_WIDE_PREAMBLE_IN_SPAN = 16,
    MAX_MISPLACEMENT = 2,
    MAX_WEIGHED = 64,
    WIDE_SUPPORT = 8, /* the least for a link */
    NARROW_SUPPORT = 10,
    FIRM_SUPPORT = 18, /* for a link of single bytes to vouch for records with tags not seen before */
    WEAKEST_SHARE = 8, /* a member's spoiling must do at least 1/8 of the harm of its kin's */
};

static const uint8_t alignments[] = {1, 2, 4, 8};

/* Records of one shape from `first` on, inside a span that ends at `limit`. */
struct chain {
    const struct shape *shape;
    struct link link;
    uint32_t first, limit;
    /* Filled in by walk(): */
    uint32_t members, filled; /* `filled` have a span that is not empty */
    uint32_t left_over;
    bool joins; /* it runs into a known field of the same shape */
    bool tiles; /* or leaves too little for another record */
};

static uint32_t padded_end(const struct relation *r, struct link link)
{
    uint32_t size = r->end - r->start;
    return r->start + (size + link.alignment - 1) / link.alignment * link.alignment;
}

uint32_t family_record_end(const struct relation *relation, struct link link)
{
    return padded_end(relation, link) + link.trailer;
}

static bool is_known_at(const struct lab *lab, const struct shape *shape, uint32_t pos)
{
    size_t index = lab_first_at(lab, pos);
    if (index == lab->finding_count || lab->findings[index].relation.pos != pos)
        return false;
    struct form known = form_of(&lab->findings[index].relation);
    return form_equal(known, shape->form);
}

static void walk(const struct lab *lab, struct chain *chain)
{
    struct relation r;
    for (uint32_t pos = chain->first; chain->members < MAX_RELATIONS;) {
        if (pos >= chain->limit || !form_read(chain->shape->form, lab->input, pos, &r) ||
            r.end > chain->limit)
            return;
        if (!lab_is_free(lab, &r)) {
            chain->joins = is_known_at(lab, chain->shape, pos);
            return;
        }
        chain->members++;
        chain->filled += r.end > r.start;
        pos = padded_end(&r, chain->link) + chain->link.step;
        if (pos >= chain->limit) {
            uint32_t end = padded_end(&r, chain->link);
            chain->left_over = end < chain->limit ? chain->limit - end : 0;
            chain->tiles = true;
            return;
        }
    }
}

static bool is_wide(const struct shape *shape)
{
    return shape->form.width >= 2 || shape->form.encoding == ENCODING_DECIMAL;
}

/* Adds the chain's members, up to the first that the target does not read. Returns how many. */
static size_t accept(struct lab *lab, struct shapes *shapes, const struct chain *chain, uint32_t kin_harm)
{
    const struct shape *shape = chain->shape;
    struct relation r;
    size_t added = 0;
    for (uint32_t pos = chain->first; added < chain->members && form_read(shape->form, lab->input, pos, &r);
         added++) {
        if (!is_wide(shape) && !chain->link.is_regular && !shape_has_tag(shape, lab->input, pos))
            break;
        bool is_brittle = shape->tempers[shape_tag(lab->input, pos)] == TEMPER_BRITTLE;
        if (!is_brittle && (sense_is_due(added) || added + 1 == chain->members)) {
            uint32_t harm = sense_byte(lab, sense_low_byte(&r));
            if (!harm && (added > 0 || chain->joins || is_wide(shape)))
                harm = sense_fields(lab, &r, 1);
            /* A parser may stop at the last record without a look at its length. */
            bool closes_tiling = shape->form.width >= 4 && chain->link.is_regular &&
                                 added + 1 == chain->members && chain->tiles &&
                                 chain->left_over == chain->link.trailer;
            if ((!harm && !closes_tiling) ||
                (added == 0 && !is_wide(shape) && harm < kin_harm / WEAKEST_SHARE))
                break;
        }
        if (!lab_add(lab, &r, EDIT_NONE))
            break;
        shapes_learn(shapes, &r, lab->input);
        pos = padded_end(&r, chain->link) + chain->link.step;
    }
    return added;
}

static bool ends_as_linked(const struct chain *chain)
{
    return chain->joins || (chain->tiles && chain->left_over == chain->link.trailer);
}

/* With a known link, a wide field needs no exact ending: a broken input still has its first records. */
static bool is_convincing(const struct chain *chain)
{
    return chain->members &&
           (ends_as_linked(chain) || (is_wide(chain->shape) && 2 * chain->filled > chain->members));
}

static uint32_t harm_of(const struct lab *lab, const struct relation *r)
{
    uint32_t harm = lab->harms[sense_low_byte(r)];
    return harm == UINT16_MAX ? 0 : harm;
}

static uint32_t limit_of(const struct lab *lab, const struct relation *r)
{
    const struct relation *outer = lab_enclosing(lab, r->pos < r->start ? r->pos : r->start, r->end);
    /* A length that includes its header is not its own container. */
    if (outer && outer->pos == r->pos)
        outer = r->start > 0 ? lab_enclosing(lab, r->start - 1, r->end) : NULL;
    return outer ? outer->end : (uint32_t)lab->input.size;
}

/* The steps that known fields suggest: to the next sibling, and from a container to its first child. */
static uint64_t steps_seen(const struct lab *lab, const struct shape *shape)
{
    uint64_t steps = 0;
    for (size_t i = 0; i < lab->finding_count; i++) {
        const struct relation *r = &lab->findings[i].relation;
        struct form own = form_of(r);
        const uint32_t bounds[] = {r->end, r->start};
        for (size_t b = 0; b < COUNT_OF(bounds) && form_equal(own, shape->form); b++) {
            size_t next = lab_first_at(lab, bounds[b]);
            uint32_t pos = next < lab->finding_count ? lab->findings[next].relation.pos : UINT32_MAX;
            if (pos != r->pos && pos - bounds[b] <= MAX_STEP && is_known_at(lab, shape, pos))
                steps |= 1ULL << (pos - bounds[b]);
        }
    }
    return steps;
}

/* Whether records from near the start of the input lead up to a known one. */
static bool is_led_up_to(const struct lab *lab, const struct shape *shape, struct link link)
{
    for (uint32_t first = 0; first < MAX_PREAMBLE; first++) {
        struct chain chain = {shape, link, first, (uint32_t)lab->input.size, .members = 0};
        walk(lab, &chain);
        if (chain.joins && chain.members && chain.filled == chain.members)
            return true;
    }
    return false;
}

/* Fills in the rest of a link, from where its step and alignment lead after each known field of the shape. */
static void weigh(const struct lab *lab, const struct shape *shape, struct link *link)
{
    uint32_t support = 0;
    uint32_t against = 0;
    uint32_t tried = 0;
    uint8_t trailers[MAX_STEP + 1] = {0};
    for (size_t i = 0; i < lab->finding_count && tried < MAX_WEIGHED; i++) {
        const struct relation *r = &lab->findings[i].relation;
        if (!form_equal(form_of(r), shape->form))
            continue;
        tried++;
        uint32_t end = padded_end(r, *link);
        struct chain chain = {shape, *link, end + link->step, limit_of(lab, r), .members = 0};
        if (chain.first >= chain.limit) {
            trailers[end < chain.limit ? chain.limit - end : 0] += 2;
            continue;
        }
        walk(lab, &chain);
        trailers[chain.left_over] += chain.tiles;
        uint32_t per_member = !is_wide(shape) ? 0 : shape->form.width >= 4 ? 4 : 2;
        uint32_t ending = chain.joins ? 6 : chain.tiles && !chain.left_over ? 4 : chain.tiles ? 2 : 0;
        /* Zeros read as records of any form. */
        bool is_end_mark = chain.members == 1 && chain.tiles;
        ending = 2 * chain.filled >= chain.members || !is_wide(shape) || is_end_mark ? ending : 0;
        support += (ending || chain.filled >= 3 ? chain.filled * per_member : 0) + ending;
        against += !ending;
    }
    if (support && !against && shape->form.width >= 4 && is_led_up_to(lab, shape, *link))
        support += 6;
    for (uint8_t trailer = 1; trailer <= link->step; trailer++)
        link->trailer = trailers[trailer] > trailers[link->trailer] ? trailer : link->trailer;
    link->support = support > 3 * against ? support - 3 * against : 0;
    link->is_regular =
        is_wide(shape) ? 2 * against <= tried : 8 * against <= tried && link->support >= FIRM_SUPPORT;
}

static void learn_link(const struct lab *lab, struct shape *shape)
{
    uint64_t steps = is_wide(shape) ? (2ULL << MAX_STEP) - 1 : steps_seen(lab, shape);
    for (size_t a = 0; a < COUNT_OF(alignments); a++)
        for (unsigned step = 0; step <= MAX_STEP; step++) {
            struct link link = {.step = (uint8_t)step, .alignment = alignments[a]};
            if (steps >> step & 1)
                weigh(lab, shape, &link);
            if (link.support >= (is_wide(shape) ? WIDE_SUPPORT : NARROW_SUPPORT) &&
                link.support > shape->link.support)
                shape->link = link;
        }
}

static bool is_worth_walking(const struct lab *lab, uint32_t pos)
{
    return pos < lab->input.size && !lab->in_field[pos];
}

/* A count in a header can land on some later record by chance. A true container would already be known, as
 * what lies in it could not have been resized without it. */
static bool hides_known_field(const struct lab *lab, const struct chain *chain)
{
    struct relation r;
    if (!form_read(chain->shape->form, lab->input, chain->first, &r))
        return false;
    size_t next = lab_first_at(lab, r.pos);
    return next < lab->finding_count && lab->findings[next].relation.pos < r.end &&
           !relation_is_checksum(&lab->findings[next].relation);
}

/* Records that begin `preamble` bytes or fewer into [start, limit), and fill the rest or reach a known one.
 */
static void fill(struct lab *lab, struct shapes *shapes, uint32_t start, uint32_t limit, uint32_t preamble,
                 uint32_t kin_harm)
{
    for (size_t s = 0; s < shapes->count; s++) {
        const struct shape *shape = &shapes->known[s];
        /* An input seldom begins with a record, and single bytes tile too easily to show that it does. */
        if (!shape->link.alignment || (start == 0 && !is_wide(shape)))
            continue;
        uint32_t first = start + shape->link.step - shape->link.trailer;
        struct chain longest = {.members = 0};
        for (uint32_t skip = 0;
             skip <= preamble && first + skip < limit && is_worth_walking(lab, first + skip); skip++) {
            struct chain chain = {shape, shape->link, first + skip, limit, .members = 0};
            walk(lab, &chain);
            /* The more places it could have begun, the more it must show. */
            uint32_t needed = skip == 0 ? 0 : shape->form.width >= 4 ? 1 : is_wide(shape) ? 2 : UINT32_MAX;
            if (chain.members > longest.members && ends_as_linked(&chain) && chain.filled >= needed &&
                !(start == 0 && hides_known_field(lab, &chain)))
                longest = chain;
        }
        if (longest.members && accept(lab, shapes, &longest, kin_harm))
            return;
    }
}

/* Some formats repeat a length after its span, so that they can be read backwards. */
static void add_echo(struct lab *lab, const struct relation *r)
{
    struct relation echo = *r;
    echo.pos = r->start <= r->pos ? r->end - r->width : r->end;
    if (r->width > 1 && r->start < r->end && relation_holds(&echo, lab->input) && lab_is_free(lab, &echo) &&
        sense_byte(lab, sense_low_byte(&echo)))
        lab_add(lab, &echo, EDIT_NONE);
}

static void extend_from(struct lab *lab, struct shapes *shapes, struct relation r)
{
    struct shape *shape = shapes_learn(shapes, &r, lab->input);
    if (!form_is_local(shape->form))
        return;
    uint32_t next = shape->link.alignment ? padded_end(&r, shape->link) + shape->link.step : UINT32_MAX;
    if (is_worth_walking(lab, next)) {
        struct chain chain = {shape, shape->link, next, limit_of(lab, &r), .members = 0};
        walk(lab, &chain);
        if (is_convincing(&chain))
            accept(lab, shapes, &chain, 0);
    }
    if (!shape->link.alignment || shape->link.step > 0 || shape->form.placement == SPAN_AROUND)
        add_echo(lab, &r);
    uint32_t content = r.start <= r.pos ? r.pos + r.width : r.start;
    fill(lab, shapes, content, r.end, MAX_WIDE_PREAMBLE_IN_SPAN, harm_of(lab, &r));
}

static bool relearn_links(struct lab *lab, struct shapes *shapes)
{
    bool changed = false;
    for (struct shape *shape = shapes->known; shape < shapes->known + shapes->count; shape++) {
        struct link before = shape->link;
        if (!form_is_local(shape->form) || shape->link_proofs == shape->proofs + 1)
            continue;
        shape->link_proofs = shape->proofs + 1;
        learn_link(lab, shape);
        changed |= before.support != shape->link.support;
    }
    return changed;
}

/* An early proof can misplace a span by a byte or two, which a firm link of the same spelling shows up. */
static void realign(struct lab *lab, const struct shapes *shapes, struct finding *finding)
{
    struct form own = form_of(&finding->relation);
    const struct shape *current = shapes_find(shapes, &finding->relation);
    if (!form_is_local(own) || (current && current->link.alignment))
        return;
    for (const struct shape *shape = shapes->known; shape < shapes->known + shapes->count; shape++) {
        struct relation r;
        if (shape->link.support < FIRM_SUPPORT || shape->form.encoding != own.encoding ||
            shape->form.width != own.width || shape->form.unit != own.unit ||
            !form_read(shape->form, lab->input, finding->relation.pos, &r))
            continue;
        if (is_known_at(lab, shape, padded_end(&r, shape->link) + shape->link.step) &&
            abs((int)r.end - (int)finding->relation.end) <= MAX_MISPLACEMENT) {
            *finding = (struct finding){.relation = r};
            return;
        }
    }
}

void family_extend(struct lab *lab, struct shapes *shapes)
{
    for (size_t i = 0; i < lab->finding_count; i++)
        if (!lab->findings[i].extended && !relation_is_checksum(&lab->findings[i].relation))
            shapes_learn(shapes, &lab->findings[i].relation, lab->input);
    if (relearn_links(lab, shapes))
        for (size_t i = lab->finding_count; i-- > 0;) {
            lab->findings[i].extended = false;
            if (!relation_is_checksum(&lab->findings[i].relation))
                realign(lab, shapes, &lab->findings[i]);
        }
    fill(lab, shapes, 0, (uint32_t)lab->input.size, MAX_PREAMBLE, 0);
    for (size_t count = 0; count != lab->finding_count && !trial_is_over(lab->trial);) {
        count = lab->finding_count;
        for (size_t i = 0; i < lab->finding_count && !trial_is_over(lab->trial); i++) {
            struct finding *finding = &lab->findings[i];
            if (finding->extended || relation_is_checksum(&finding->relation))
                continue;
            finding->extended = true;
            extend_from(lab, shapes, finding->relation);
        }
    }
}
