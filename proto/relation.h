/* relation: a field that equals a function of a span of the same input. */
#pragma once

#include "proto/encoding.h"

/* These values are stored and sent: add at the end. */
enum relation_kind { KIND_LENGTH, KIND_CRC32, KIND_COUNT };

enum {
    MAX_RELATIONS = 4096, /* per input */
    RELATION_BYTES = 24,  /* one relation, packed */
};

struct relation {
    uint32_t pos;                      /* the field is [pos, pos + width) */
    uint32_t start, end;               /* the span; an offset is a length that starts at its base */
    uint32_t record_start, record_end; /* the movable record round field and span; both 0 when unknown */
    uint8_t kind;                      /* enum relation_kind */
    uint8_t encoding;                  /* enum encoding */
    uint8_t width;
    uint8_t unit; /* a length is the span's size divided by this; 1 for other kinds */
};

const char *relation_kind_name(enum relation_kind kind);
/* Whether the value depends on the span's content, and not only on its size. */
bool relation_is_checksum(const struct relation *relation);
bool relation_has_record(const struct relation *relation);
/* Whether it is well formed and lies inside an input of this size. The functions below check this themselves.
 */
bool relation_fits(const struct relation *relation, size_t input_size);
/* The number now in the field. */
bool relation_read(const struct relation *relation, struct bytes input, uint64_t *value);
/* The number that belongs in the field. False when the span is not a whole number of units. */
bool relation_expected(const struct relation *relation, struct bytes input, uint64_t *value);
bool relation_holds(const struct relation *relation, struct bytes input);
/* relation_expected() for hot code that already knows that the relation fits. */
bool relation_value(const struct relation *relation, const uint8_t *input, uint64_t *value);

/* The packed form, for databases and messages: `count * RELATION_BYTES` bytes. */
void relations_pack(const struct relation *relations, size_t count, uint8_t *packed);
/* Unpacks into room for `packed.size / RELATION_BYTES` relations, or MAX_RELATIONS if that is less. Those of
 * an unknown kind or encoding are skipped. False, with *count 0, if `packed` is malformed, too long, or has a
 * relation that does not fit `input_size`. With `relations` NULL it only checks and counts. */
bool relations_unpack(struct bytes packed, size_t input_size, struct relation *relations, size_t *count);
