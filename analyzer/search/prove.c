#include "analyzer/search/prove.h"

#include "analyzer/search/company.h"
#include "analyzer/search/family.h"
#include "analyzer/search/placing.h"
#include "analyzer/search/sense.h"
#include "analyzer/search/spelling.h"

enum {
    MAX_SIFTED = 12, /* company this small is also tried member by member */
    NEIGHBOURHOOD = 8,
};

static void adopt(struct lab *lab, struct shapes *shapes, struct claim *claim, const struct proof *proof)
{
    resize_drop_needless(lab, claim, proof);
    spelling_settle(lab, shapes, claim, proof);
    if (!placing_settle(lab, shapes, claim, proof))
        return;
    placing_settle_company(lab, shapes, claim, proof);
    if (claim->relations->width < 4 && lab_crosses_known(lab, claim->relations))
        return;
    bool is_clean = proof->harm <= HARM_OF_EDGE / 2 && !resize_is_mirrored(claim);
    for (size_t i = 0; i < claim->count && !trial_is_over(lab->trial); i++)
        if (lab_add(lab, &claim->relations[i], i == 0 && is_clean ? proof->edit : EDIT_NONE))
            shapes_learn(shapes, &claim->relations[i], lab->input)->proofs += i == 0;
}

/* In compressed data every byte is live, and some resizes come out nearly whole by chance. */
static bool is_among_live_bytes(const struct lab *lab, const struct relation *r)
{
    uint32_t low = r->pos > NEIGHBOURHOOD ? r->pos - NEIGHBOURHOOD : 0;
    uint32_t live = 0;
    uint32_t inert = 0;
    for (uint32_t pos = low; pos < r->pos + r->width + NEIGHBOURHOOD && pos < lab->input.size; pos++) {
        live += lab->states[pos] == BYTE_LIVE || lab->states[pos] == BYTE_SPENT;
        inert += lab->states[pos] == BYTE_INERT || lab->states[pos] == BYTE_DORMANT;
    }
    return live > inert;
}

/* There, only a number that chance could not have spelt, or one of a known kind, may do with nearly whole. */
static bool must_be_harmless(const struct lab *lab, const struct shapes *shapes, const struct relation *r)
{
    const struct shape *shape = shapes_find(shapes, r);
    bool is_familiar = shape && shape->proofs && shape_has_tag(shape, lab->input, r->pos);
    bool is_header = r->pos < NEIGHBOURHOOD && r->end == lab->input.size;
    return r->width < 3 && r->start < r->end && !is_familiar && !is_header && is_among_live_bytes(lab, r);
}

static bool try_claim(struct lab *lab, struct shapes *shapes, const struct guess *guess, struct claim *claim,
                      size_t edit_count)
{
    static const enum edit edits[] = {EDIT_REPEAT_8, EDIT_DOUBLE, EDIT_TRIM, EDIT_REPEAT_24};
    for (size_t i = 0; i < edit_count && i < COUNT_OF(edits); i++) {
        struct proof proof;
        if (!resize_proves(lab, claim, edits[i], &proof))
            continue;
        /* Less content is fewer turns of a loop. */
        uint32_t allowed =
            edits[i] == EDIT_TRIM && guess->is_prime && !proof.stale_is_harmless ? HARM_OF_EDGE / 4 : 0;
        if (proof.harm > allowed + trial_noise(lab->trial) && must_be_harmless(lab, shapes, claim->relations))
            continue;
        /* Any number that makes the parser want more bytes passes the weaker control. */
        if (proof.stale_is_harmless && !guess->meets_bound &&
            !shapes_trust(shapes, claim->relations, lab->input))
            continue;
        if (!(proof.harm == 0 && shapes_trust(shapes, claim->relations, lab->input)) &&
            !resize_repeats(lab, claim, &proof))
            return false;
        size_t before = lab->finding_count;
        adopt(lab, shapes, claim, &proof);
        return lab->finding_count > before;
    }
    return false;
}

/* One false member, such as a tag that happens to fit, spoils a whole claim. Rewriting it stops the parser
 * earlier, whereas rewriting a true one, from the outside in, never does. */
static bool try_sifted(struct lab *lab, struct shapes *shapes, const struct guess *guess, struct claim *whole)
{
    if (whole->count <= 2 || whole->count > MAX_SIFTED)
        return false;
    company_sort(whole);
    struct claim kept = {{whole->relations[0]}, 1};
    uint32_t harm = resize_harm(lab, &kept, EDIT_REPEAT_8, -1);
    for (size_t i = 1; i < whole->count; i++) {
        kept.relations[kept.count++] = whole->relations[i];
        uint32_t with = resize_harm(lab, &kept, EDIT_REPEAT_8, -1);
        kept.count -= with > harm + harm / 32;
        harm = with < harm ? with : harm;
    }
    if (try_claim(lab, shapes, guess, &kept, 2))
        return true;
    for (size_t i = 1; kept.count > 2 && i < kept.count; i++) {
        struct claim without = kept;
        without.relations[i] = without.relations[--without.count];
        if (try_claim(lab, shapes, guess, &without, 1))
            return true;
    }
    return false;
}

static bool try_guess(struct lab *lab, struct shapes *shapes, const struct guesses *guesses,
                      const struct guess *guess)
{
    bool is_likely = guess->score >= SCORE_LIKELY;
    bool is_plausible = guess->score >= SCORE_PLAUSIBLE;
    struct claim claim;
    for (enum company company = COMPANY_NONE; company < COMPANY_COUNT; company++) {
        bool is_worth_it = company <= COMPANY_ENCLOSING || company == COMPANY_MIRRORS || is_plausible ||
                           guess->relation.width >= 4;
        if (!is_worth_it || (company == COMPANY_LOOSE && !is_plausible))
            continue;
        size_t edit_count = is_likely ? 4 : !is_plausible ? 1 : guess->is_prime ? 3 : guess->is_usual ? 2 : 1;
        if (company_gather(lab, guesses, guess, company, &claim) &&
            try_claim(lab, shapes, guess, &claim,
                      company == COMPANY_NONE ? edit_count : (edit_count + 1) / 2))
            return true;
    }
    return is_likely && company_gather(lab, guesses, guess, COMPANY_ENCLOSING, &claim) &&
           try_sifted(lab, shapes, guess, &claim);
}

static bool is_open(const struct lab *lab, const struct guess *guess)
{
    const struct relation *r = &guess->relation;
    return lab->states[sense_low_byte(r)] == BYTE_LIVE && lab_is_free(lab, r) &&
           (r->width > 1 || !lab_crosses_known(lab, r));
}

size_t prove_guesses(struct lab *lab, struct shapes *shapes, struct guesses *guesses, int lowest_score,
                     uint32_t *progress)
{
    size_t proved = 0;
    /* Each new field can make an earlier failure succeed. Probes that it leaves unchanged are not run again.
     */
    for (size_t at_start = SIZE_MAX; at_start != proved && !lab_must_stop(lab);) {
        at_start = proved;
        guesses_make(guesses, lab, shapes);
        for (size_t i = *progress; i < guesses->count && !lab_must_stop(lab); i++) {
            const struct guess *guess = &guesses->items[i];
            if (guess->score < lowest_score || (proved > at_start && guess->score < SCORE_LIKELY))
                break;
            size_t before = lab->finding_count;
            if (is_open(lab, guess) && try_guess(lab, shapes, guesses, guess)) {
                proved += lab->finding_count - before;
                family_extend(lab, shapes);
            }
            if (!trial_is_over(lab->trial))
                *progress = proved > at_start ? 0 : (uint32_t)i + 1;
        }
    }
    return proved;
}
