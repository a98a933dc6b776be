#include "analyzer/search/spelling.h"

#include "analyzer/search/sense.h"

enum {
    PAST_SEVEN_BITS = 128, /* takes a second byte in LEB128 and DER, and still fits a plain one */
    PAST_ONE_BYTE = 256,
};

static uint32_t value_of(const struct relation *r)
{
    return (r->end - r->start) / r->unit;
}

/* The same value read with another width, if no other field is in the way. */
static bool reread(const struct lab *lab, const struct claim *claim, const struct relation *r,
                   enum encoding encoding, unsigned width, struct relation *other)
{
    uint32_t low = sense_low_byte(r);
    *other = *r;
    other->encoding = (uint8_t)encoding;
    other->width = (uint8_t)width;
    other->pos = encoding == ENCODING_LE ? low : low + 1 - width;
    if (!relation_holds(other, lab->input) || !lab_is_free(lab, other))
        return false;
    for (const struct relation *peer = claim->relations; peer < claim->relations + claim->count; peer++)
        if ((peer != r && sense_low_byte(peer) - other->pos < width) ||
            (peer < r && peer->pos < other->pos + width && other->pos < peer->pos + peer->width))
            return false;
    return true;
}

static struct reading raise_byte(struct lab *lab, const struct relation *r, unsigned significance)
{
    lab_load_checksums(lab);
    uint32_t low = sense_low_byte(r);
    lab->probe->data[r->encoding == ENCODING_LE ? low + significance : low - significance]++;
    return lab_run(lab);
}

/* The upper bytes of one field all fail alike. A neighbour is ignored, or does less harm, or fails otherwise.
 */
static bool upper_bytes_belong(struct lab *lab, const struct relation *wide, unsigned narrower)
{
    uint32_t low_harm = sense_byte(lab, sense_low_byte(wide));
    struct reading added = raise_byte(lab, wide, narrower);
    if (!lab_matters(lab, added.harm))
        return false;
    if (narrower == 1)
        return 2 * added.harm >= low_harm || low_harm == UINT16_MAX;
    struct reading kept = raise_byte(lab, wide, narrower - 1);
    if (added.signature == kept.signature)
        return true;
    /* A value can also fail a limit before it fails to fit, and so a little earlier. */
    uint64_t least = kept.harm - kept.harm / 8;
    if (narrower < 4)
        return added.harm >= least;
    return added.harm >= least && added.harm <= kept.harm + kept.harm / 8 &&
           raise_byte(lab, wide, 7).signature == added.signature;
}

static struct relation widest_in(struct lab *lab, const struct claim *claim, const struct relation *r,
                                 enum encoding encoding)
{
    static const unsigned widths[] = {2, 3, 4, 8};
    struct relation best;
    if (!reread(lab, claim, r, encoding, encoding_width_for(encoding, value_of(r)), &best))
        return *r;
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        struct relation wider;
        if (widths[i] <= best.width)
            continue;
        if (!reread(lab, claim, r, encoding, widths[i], &wider) ||
            !upper_bytes_belong(lab, &wider, best.width))
            break;
        best = wider;
    }
    return best;
}

/* The harm when the claim's first span grows until the field at `index` reaches `value`. */
static uint32_t harm_when_grown(struct lab *lab, const struct claim *claim, size_t index,
                                const struct proof *proof, uint32_t value)
{
    size_t first = lab_load(lab, claim->relations, claim->count);
    enum edit edit = resize_amount(claim->relations, proof->edit) ? proof->edit : EDIT_REPEAT_8;
    for (size_t turn = 0; value_of(&lab->probe->fields[first + index].relation) < value; turn++)
        if (turn == value || !resize_apply_claim(lab, claim, edit))
            return HARM_TOTAL;
    return draft_write(lab->probe) ? HARM_TOTAL : lab_run(lab).harm;
}

static bool holds_when_padded(struct lab *lab, const struct claim *claim, const struct proof *proof)
{
    lab->probe->fields[lab_load(lab, claim->relations, claim->count)].min_width = 2;
    return lab_is_restored(lab, lab_run(lab).harm, proof->broken_harm);
}

/* Twins must carry together, so all that are spelt alike change together. */
static uint32_t harm_of_carry(struct lab *lab, const struct claim *claim, size_t index, enum encoding order,
                              const struct proof *proof)
{
    struct claim other = *claim;
    for (size_t i = 0; i < claim->count; i++) {
        const struct relation *r = &claim->relations[i];
        struct relation wider;
        if (!encoding_is_variable(r->encoding) && value_of(r) < PAST_ONE_BYTE &&
            reread(lab, claim, r, order, 2, &wider))
            other.relations[i] = wider;
    }
    return harm_when_grown(lab, &other, index, proof, PAST_ONE_BYTE);
}

/* With live zeros on both sides of a small number, its byte order shows when it outgrows one byte. Failing
 * that, the target's other fields decide, and then the wider reading. */
static void settle_width(struct lab *lab, const struct shapes *shapes, struct claim *claim, size_t index,
                         const struct proof *proof)
{
    struct relation *r = &claim->relations[index];
    struct relation best = widest_in(lab, claim, r, r->encoding);
    if (value_of(r) < PAST_ONE_BYTE) {
        struct relation other =
            widest_in(lab, claim, r, r->encoding == ENCODING_BE ? ENCODING_LE : ENCODING_BE);
        int preference = other.width - best.width;
        if (other.width > 1 && best.width > 1) {
            enum encoding usual = shapes_usual_order(shapes);
            uint32_t other_harm = harm_of_carry(lab, claim, index, other.encoding, proof);
            uint32_t best_harm = harm_of_carry(lab, claim, index, best.encoding, proof);
            preference += 64 * ((2 * other_harm < best_harm) - (2 * best_harm < other_harm));
            preference += 16 * ((usual == other.encoding) - (usual == best.encoding));
        }
        best = preference > 0 ? other : best;
    }
    best.encoding = best.width == 1 ? ENCODING_BE : best.encoding;
    *r = best;
}

static bool is_small_byte(const struct lab *lab, const struct relation *r)
{
    return r->width == 1 && r->encoding != ENCODING_DECIMAL && lab->input.data[r->pos] < PAST_SEVEN_BITS;
}

static void respell(const struct lab *lab, struct claim *claim, enum encoding encoding)
{
    for (size_t i = 0; i < claim->count; i++)
        if (is_small_byte(lab, &claim->relations[i]))
            claim->relations[i].encoding = (uint8_t)encoding;
}

/* A strict parser refuses a padded number, and a small limit refuses a large one, so both are tried. */
static void settle_encoding(struct lab *lab, struct claim *claim, const struct proof *proof)
{
    static const enum encoding encodings[] = {ENCODING_BE, ENCODING_LEB128, ENCODING_DER};
    struct claim other = *claim;
    for (size_t i = 0; i < 2 * COUNT_OF(encodings); i++) {
        enum encoding encoding = encodings[i % COUNT_OF(encodings)];
        respell(lab, &other, encoding);
        if (i < COUNT_OF(encodings)
                ? lab_is_restored(lab, harm_when_grown(lab, &other, 0, proof, PAST_SEVEN_BITS),
                                  proof->broken_harm)
                : encoding != ENCODING_BE && holds_when_padded(lab, &other, proof)) {
            *claim = other;
            return;
        }
    }
}

static void move_clear(const struct lab *lab, struct claim *claim, const struct relation *widened)
{
    const struct relation old = *widened;
    uint32_t field_end = old.pos + old.width;
    bool is_cut =
        (old.pos < old.start && old.start < field_end) || (old.pos < old.end && old.end < field_end);
    if (!is_cut || field_end + old.end - old.start > lab->input.size)
        return;
    for (struct relation *r = claim->relations; r < claim->relations + claim->count; r++)
        if (r->start == old.start && r->end == old.end) {
            r->start = field_end;
            r->end = field_end + old.end - old.start;
        }
}

void spelling_settle(struct lab *lab, const struct shapes *shapes, struct claim *claim,
                     const struct proof *proof)
{
    for (size_t i = 0; i < claim->count; i++) {
        const struct relation *r = &claim->relations[i];
        if (!encoding_is_variable(r->encoding) && !shapes_trust(shapes, r, lab->input))
            settle_width(lab, shapes, claim, i, proof);
    }
    if (is_small_byte(lab, claim->relations) && !shapes_trust(shapes, claim->relations, lab->input))
        settle_encoding(lab, claim, proof);
    for (size_t i = 0; i < claim->count; i++)
        move_clear(lab, claim, &claim->relations[i]);
}
