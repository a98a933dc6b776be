#include "analyzer/search/sense.h"

enum {
    SPOIL_STEP = 29,       /* large enough to cross most slack, and no multiple of a likely record size */
    OTHER_SPOIL_STEP = 37, /* for where the first happens to skip exactly one record */
    SPOIL_HIGH_BIT = 0x40,
    ALWAYS_CHECKED = 24,
};

/* Upwards, since a length that is too short may be forgiven. ASCII stays ASCII, so that text stays inert. */
static uint8_t spoiled(uint8_t byte, int step)
{
    int limit = byte < 0x80 ? 0x7e : 0xff;
    if (byte >= limit)
        return (uint8_t)(byte - step);
    return (uint8_t)(byte + step < limit ? byte + step : limit);
}

/* A target that has shown noise must show a small harm twice. */
static uint32_t run_spoiled(struct lab *lab)
{
    struct reading reading = lab_run(lab);
    if (reading.harm && trial_is_noisy(lab->trial) &&
        (reading.harm < 4 * HARM_OF_EDGE || reading.harm >= HARM_TOTAL)) {
        struct reading again = trial_run_afresh(lab->trial, draft_bytes(lab->probe));
        reading = again.harm < reading.harm ? again : reading;
    }
    /* A few hits fewer, and no error path taken, is content being read. */
    bool is_content = reading.harm < HARM_OF_EDGE && !reading.gained;
    return lab_matters(lab, reading.harm) && !is_content ? reading.harm : 0;
}

static uint32_t spoil_group(struct lab *lab, const uint32_t *positions, size_t count)
{
    lab_load_checksums(lab);
    for (size_t i = 0; i < count; i++)
        lab->probe->data[positions[i]] = spoiled(lab->input.data[positions[i]], SPOIL_STEP);
    uint32_t harm = run_spoiled(lab);
    if (trial_is_over(lab->trial))
        return 0;
    for (size_t i = 0; !harm && i < count; i++)
        lab->states[positions[i]] = BYTE_INERT;
    if (harm && count == 1) {
        lab->states[positions[0]] = BYTE_LIVE;
        lab->harms[positions[0]] = harm < UINT16_MAX ? (uint16_t)harm : UINT16_MAX;
    }
    return harm;
}

uint32_t sense_byte(struct lab *lab, uint32_t pos)
{
    if (lab->states[pos] != BYTE_INERT && !lab->harms[pos])
        spoil_group(lab, &pos, 1);
    return lab->harms[pos];
}

size_t sense_bytes(struct lab *lab, const uint32_t *positions, size_t count, size_t first_group)
{
    size_t live = 0;
    size_t group = first_group;
    size_t suspects = 0; /* the next this many hold a live byte; 0 when that is not known */
    for (size_t at = 0; at < count && !lab_must_stop(lab);) {
        size_t size = suspects ? (suspects + 1) / 2 : group;
        size = size < count - at ? size : count - at;
        if (!spoil_group(lab, positions + at, size)) {
            at += size;
            group = suspects ? group : 2 * size;
            suspects = suspects ? suspects - size : 0;
        } else if (size > 1) {
            suspects = size;
        } else {
            at++;
            live++;
            group = 1;
            suspects = 0;
        }
    }
    return live;
}

uint32_t sense_fields(struct lab *lab, const struct relation *fields, size_t count)
{
    lab_load_checksums(lab);
    for (const struct relation *field = fields; field < fields + count; field++) {
        uint32_t low = sense_low_byte(field);
        lab->probe->data[low] = spoiled(lab->input.data[low], OTHER_SPOIL_STEP);
        if (field->width > 1 && !encoding_is_variable(field->encoding)) {
            unsigned high = field->width > 2 ? 2 : 1;
            lab->probe->data[low == field->pos ? low + high : low - high] ^= SPOIL_HIGH_BIT;
        }
        for (size_t i = 0; relation_is_checksum(field) && i < lab->probe->field_count; i++)
            if (lab->probe->fields[i].relation.pos == field->pos)
                lab->probe->fields[i].state = FIELD_DROPPED;
    }
    return run_spoiled(lab);
}

bool sense_is_due(size_t passed_in_a_row)
{
    return passed_in_a_row < ALWAYS_CHECKED || (passed_in_a_row & (passed_in_a_row - 1)) == 0;
}
