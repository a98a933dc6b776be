#include "analyzer/search/checksums.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/search/crc_scan.h"
#include "analyzer/search/resize.h"
#include "analyzer/search/sense.h"

enum { MAX_PROPOSALS = MAX_RELATIONS / 2, REPAIR_TRIES = 4, MAX_DOUBTFUL = 16 };

static const double DOUBTFUL_CHANCE = 0.01;

/* How many matches as simple as this one chance alone would give in an input of this size. */
static double chance_of(const struct relation *r, size_t input_size)
{
    uint32_t distance = r->pos >= r->end ? r->pos - r->end : r->start - r->pos;
    double placements = r->start == 0 || r->end == input_size ? 1 : r->end - r->start;
    return 2.0 * (double)input_size * placements * (distance + 1) / 4294967296.0;
}

/* In compressed data a chance match is live too. Only a true checksum mends a change to its span. */
static bool repair_mends(struct lab *lab, const struct relation *r, uint32_t broken_harm)
{
    for (uint32_t i = 0; i < REPAIR_TRIES; i++) {
        uint32_t pos = r->end - 1 - i * (r->end - r->start) / REPAIR_TRIES;
        lab_load(lab, r, 1);
        lab->probe->data[pos] ^= 1;
        if (!lab_is_restored(lab, lab_run(lab).harm, broken_harm))
            continue;
        lab_load(lab, NULL, 0);
        lab->probe->data[pos] ^= 1;
        if (lab_matters(lab, lab_run(lab).harm))
            return true;
    }
    return false;
}

/* A checksum that follows the one before it closely is the next record's. */
static bool follows_known(const struct lab *lab, const struct relation *r)
{
    size_t next = lab_first_at(lab, r->start);
    for (size_t i = next; i-- > 0 && next - i <= 2;) {
        const struct relation *known = &lab->findings[i].relation;
        if (relation_is_checksum(known) && known->encoding == r->encoding && r->start - known->pos <= 32)
            return true;
    }
    return false;
}

/* Outer ones first: under an unknown checksum, one that is never checked would look live. */
static int compare_proposals(const void *left, const void *right)
{
    const struct relation *a = left;
    const struct relation *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->end == b->end ? (a->pos > b->pos) - (a->pos < b->pos) : a->end > b->end ? -1 : 1;
}

static void forget_bytes_beneath(struct lab *lab, const struct relation *r)
{
    for (uint32_t pos = r->start; pos < r->end; pos++)
        if (lab->states[pos] == BYTE_LIVE || lab->states[pos] == BYTE_SPENT) {
            lab->states[pos] = BYTE_UNTESTED;
            lab->harms[pos] = 0;
        }
}

static bool is_settled(const struct lab *lab, const struct relation *r)
{
    uint8_t state = lab->states[sense_low_byte(r)];
    return state == BYTE_INERT || state == BYTE_DORMANT || !lab_is_free(lab, r);
}

static size_t keep_checked(struct lab *lab, const struct relation *proposals, size_t count)
{
    size_t added = 0;
    size_t doubtful = 0;
    for (size_t i = 0, in_a_row = 0; i < count && !trial_is_over(lab->trial); i++) {
        const struct relation *r = &proposals[i];
        bool is_next = follows_known(lab, r);
        bool is_doubtful =
            !is_next && (r->end - r->start < 4 || chance_of(r, lab->input.size) > DOUBTFUL_CHANCE);
        if (is_settled(lab, r) ||
            (is_doubtful && doubtful >= MAX_DOUBTFUL && r->end - r->start > lab->input.size / 64))
            continue;
        if (!is_next || sense_is_due(in_a_row)) {
            uint32_t harm = sense_byte(lab, sense_low_byte(r));
            if (!harm || (is_doubtful && !repair_mends(lab, r, harm))) {
                doubtful += is_doubtful;
                in_a_row = is_doubtful ? in_a_row : 0;
                continue;
            }
        }
        if (lab_add(lab, r, EDIT_NONE)) {
            forget_bytes_beneath(lab, r);
            added++;
            in_a_row++;
        }
    }
    return added;
}

/* Content that occurs twice matches twice. The span that the checksum directly follows is the likelier. */
static bool is_among(const struct relation *r, const struct relation *proposals, size_t count)
{
    for (const struct relation *other = proposals; other < proposals + count; other++)
        if (other->pos == r->pos && other->pos == other->end)
            return true;
    return false;
}

size_t checksums_find(struct lab *lab, enum checksum_reach reach)
{
    struct crc_matches matches = {.limit = MAX_PROPOSALS};
    crc_scan_trailing(lab->input, &matches);
    size_t trailing = matches.count;
    if (reach == CHECKSUMS_ANYWHERE)
        crc_scan_apart(lab->input, &matches);
    size_t count = 0;
    for (size_t i = 0; i < matches.count; i++)
        if (!is_settled(lab, &matches.items[i]) &&
            (i < trailing || !is_among(&matches.items[i], matches.items, count)))
            matches.items[count++] = matches.items[i];
    size_t added = 0;
    /* A target that checks none of them says so in one run. */
    if (count > 1 && !sense_fields(lab, matches.items, count)) {
        for (size_t i = 0; i < count && !trial_is_over(lab->trial); i++)
            lab->states[sense_low_byte(&matches.items[i])] = BYTE_INERT;
    } else if (count) {
        qsort(matches.items, count, sizeof *matches.items, compare_proposals);
        added = keep_checked(lab, matches.items, count);
    }
    free(matches.items);
    return added;
}
