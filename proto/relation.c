#include "proto/relation.h"

#include <zlib.h>

static bool length_of(const struct relation *relation, struct bytes span, uint64_t *value)
{
    *value = relation->unit == 1 ? span.size : span.size / relation->unit;
    return *value * relation->unit == span.size;
}

static bool crc32_of(const struct relation *relation, struct bytes span, uint64_t *value)
{
    (void)relation;
    *value = crc32_z(0, span.data, span.size);
    return true;
}

static const struct {
    const char *name;
    uint8_t checksum_width; /* 0 for a kind that depends on the span's size alone */
    bool (*value_of)(const struct relation *relation, struct bytes span, uint64_t *value);
} kinds[KIND_COUNT] = {
    [KIND_LENGTH] = {"length", 0, length_of},
    [KIND_CRC32] = {"crc32", 4, crc32_of},
};

const char *relation_kind_name(enum relation_kind kind)
{
    return kinds[kind].name;
}

bool relation_is_checksum(const struct relation *relation)
{
    return kinds[relation->kind].checksum_width != 0;
}

bool relation_has_record(const struct relation *relation)
{
    return relation->record_end != 0;
}

static bool is_known(const struct relation *relation)
{
    return relation->kind < KIND_COUNT && relation->encoding < ENCODING_COUNT;
}

static bool is_well_formed(const struct relation *relation)
{
    if (!is_known(relation) || !encoding_allows_width(relation->encoding, relation->width) || !relation->unit)
        return false;
    return !relation_is_checksum(relation) ||
           (relation->width == kinds[relation->kind].checksum_width && relation->unit == 1 &&
            !encoding_is_variable(relation->encoding));
}

bool relation_fits(const struct relation *relation, size_t input_size)
{
    size_t low = relation->record_start;
    size_t high = relation_has_record(relation) ? relation->record_end : input_size;
    if (!is_well_formed(relation) || high > input_size || (low && !relation_has_record(relation)))
        return false;
    return low <= relation->pos && (uint64_t)relation->pos + relation->width <= high &&
           low <= relation->start && relation->start <= relation->end && relation->end <= high;
}

bool relation_read(const struct relation *relation, struct bytes input, uint64_t *value)
{
    return relation_fits(relation, input.size) &&
           encoding_read(relation->encoding, (struct bytes){input.data + relation->pos, relation->width},
                         value);
}

bool relation_value(const struct relation *relation, const uint8_t *input, uint64_t *value)
{
    struct bytes span = {input + relation->start, relation->end - relation->start};
    return kinds[relation->kind].value_of(relation, span, value);
}

bool relation_expected(const struct relation *relation, struct bytes input, uint64_t *value)
{
    return relation_fits(relation, input.size) && relation_value(relation, input.data, value);
}

bool relation_holds(const struct relation *relation, struct bytes input)
{
    uint64_t found = 0;
    uint64_t expected = 0;
    return relation_read(relation, input, &found) && relation_value(relation, input.data, &expected) &&
           found == expected;
}

/* Packed: kind, encoding, width and unit, then five little-endian 32-bit positions. */
void relations_pack(const struct relation *relations, size_t count, uint8_t *packed)
{
    for (size_t i = 0; i < count; i++) {
        const struct relation *r = &relations[i];
        *packed++ = r->kind;
        *packed++ = r->encoding;
        *packed++ = r->width;
        *packed++ = r->unit;
        const uint32_t positions[] = {r->pos, r->start, r->end, r->record_start, r->record_end};
        for (size_t k = 0; k < COUNT_OF(positions); k++, packed += 4)
            encoding_write(ENCODING_LE, positions[k], packed, 4);
    }
}

static uint32_t packed_position(const uint8_t *packed, size_t index)
{
    const uint8_t *word = packed + 4 + 4 * index;
    return word[0] | (uint32_t)word[1] << 8 | (uint32_t)word[2] << 16 | (uint32_t)word[3] << 24;
}

bool relations_unpack(struct bytes packed, size_t input_size, struct relation *relations, size_t *count)
{
    *count = 0;
    if (packed.size % RELATION_BYTES || packed.size / RELATION_BYTES > MAX_RELATIONS)
        return false;
    size_t kept = 0;
    for (size_t at = 0; at < packed.size; at += RELATION_BYTES) {
        const uint8_t *one = packed.data + at;
        struct relation relation = {
            .kind = one[0],
            .encoding = one[1],
            .width = one[2],
            .unit = one[3],
            .pos = packed_position(one, 0),
            .start = packed_position(one, 1),
            .end = packed_position(one, 2),
            .record_start = packed_position(one, 3),
            .record_end = packed_position(one, 4),
        };
        if (!is_known(&relation))
            continue;
        if (!relation_fits(&relation, input_size))
            return false;
        if (relations)
            relations[kept] = relation;
        kept++;
    }
    *count = kept;
    return true;
}
