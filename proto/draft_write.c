/* Writing a draft's fields: widths, then lengths, then checksums. */
#include "proto/draft.h"

#include <string.h>

/* Past this many rounds fields only widen, so that settling must end. */
enum { SHRINKING_ROUNDS = 4 };

enum progress { UNWRITTEN, WRITING, WRITTEN };

static size_t drop(struct field *field)
{
    field->state = FIELD_DROPPED;
    return 1;
}

/* False when there is no exact value; *value is then the nearest below. */
static bool value_for(const struct draft *draft, const struct field *field, uint64_t *value)
{
    *value = field->forced_value;
    return field->state == FIELD_FORCED || relation_value(&field->relation, draft->data, value);
}

static uint32_t after_resize(uint32_t position, const struct relation *resized, unsigned width)
{
    if (position <= resized->pos)
        return position;
    return position < resized->pos + resized->width ? resized->pos + width
                                                    : position + width - resized->width;
}

/* Every span that holds the field changes with it. Returns how many fields it dropped. */
static size_t resize_field(struct draft *draft, struct field *field, unsigned width)
{
    const struct relation old = field->relation;
    if (width > old.width && draft->size + width - old.width > draft->max_size)
        return drop(field);
    size_t dropped = 0;
    for (struct field *other = draft->fields; other < draft->fields + draft->field_count; other++) {
        struct relation *r = &other->relation;
        if (other->state == FIELD_DROPPED)
            continue;
        if (other != field && r->pos < old.pos + old.width && old.pos < r->pos + r->width)
            dropped += drop(other);
        r->pos = after_resize(r->pos, &old, width);
        r->start = after_resize(r->start, &old, width);
        r->end = after_resize(r->end, &old, width);
        r->record_start = after_resize(r->record_start, &old, width);
        r->record_end = after_resize(r->record_end, &old, width);
    }
    size_t rest = old.pos + old.width;
    memmove(draft->data + old.pos + width, draft->data + rest, draft->size - rest);
    draft->size = draft->size + width - old.width;
    field->relation.width = (uint8_t)width;
    return dropped;
}

static size_t settle_widths(struct draft *draft)
{
    size_t dropped = 0;
    bool changed = true;
    for (unsigned round = 0; changed; round++) {
        changed = false;
        /* Inner fields tend to come later, so going backwards settles a nest in one round. */
        for (size_t i = draft->field_count; i-- > 0;) {
            struct field *field = &draft->fields[i];
            const struct relation *r = &field->relation;
            if (field->state == FIELD_DROPPED || !encoding_is_variable(r->encoding))
                continue;
            uint64_t value = 0;
            value_for(draft, field, &value);
            unsigned width = encoding_width_for(r->encoding, value);
            width = width < field->min_width ? field->min_width : width;
            if (width > r->width || (width < r->width && round < SHRINKING_ROUNDS)) {
                dropped += resize_field(draft, field, width);
                changed = true;
            }
        }
    }
    return dropped;
}

static size_t write_field(struct draft *draft, struct field *field)
{
    const struct relation *r = &field->relation;
    uint64_t value = 0;
    field->progress = WRITTEN;
    if (!value_for(draft, field, &value))
        return drop(field);
    /* A variable field has settled at a width that fits; a fixed one can overflow. */
    if (r->width < 8 && value >> (8 * r->width) && field->state != FIELD_FORCED)
        return drop(field);
    encoding_write(r->encoding, value, draft->data + r->pos, r->width);
    return 0;
}

/* The indices of a draft's checksums, by position. */
struct checksums {
    uint16_t indices[MAX_RELATIONS];
    size_t count;
};

static void add_checksum(struct checksums *checksums, const struct draft *draft, size_t index)
{
    size_t at = checksums->count++;
    uint32_t pos = draft->fields[index].relation.pos;
    for (; at > 0 && draft->fields[checksums->indices[at - 1]].relation.pos > pos; at--)
        checksums->indices[at] = checksums->indices[at - 1];
    checksums->indices[at] = (uint16_t)index;
}

static size_t first_checksum_reaching(const struct checksums *checksums, const struct draft *draft,
                                      uint32_t position)
{
    size_t low = 0;
    size_t high = checksums->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct relation *r = &draft->fields[checksums->indices[middle]].relation;
        if (r->pos + r->width <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Writes the checksums inside this one's span first. One that meets a checksum still waiting for it closes a
 * cycle, and is dropped. */
static size_t write_checksum(struct draft *draft, const struct checksums *checksums, struct field *field)
{
    const struct relation *r = &field->relation;
    size_t dropped = 0;
    field->progress = WRITING;
    bool reads_span = field->state != FIELD_FORCED && r->start < r->end;
    for (size_t i = first_checksum_reaching(checksums, draft, r->start); reads_span && i < checksums->count;
         i++) {
        struct field *inner = &draft->fields[checksums->indices[i]];
        if (inner->relation.pos >= r->end)
            break;
        if (inner->progress == WRITING) {
            field->progress = WRITTEN;
            return dropped + drop(field);
        }
        if (inner->progress == UNWRITTEN)
            dropped += write_checksum(draft, checksums, inner);
    }
    return dropped + write_field(draft, field);
}

size_t draft_write(struct draft *draft)
{
    size_t dropped = settle_widths(draft);
    struct checksums checksums;
    checksums.count = 0;
    for (size_t i = 0; i < draft->field_count; i++) {
        struct field *field = &draft->fields[i];
        if (field->state == FIELD_DROPPED)
            continue;
        field->progress = UNWRITTEN;
        if (relation_is_checksum(&field->relation))
            add_checksum(&checksums, draft, i);
        else
            dropped += write_field(draft, field);
    }
    for (size_t i = 0; i < checksums.count; i++) {
        struct field *field = &draft->fields[checksums.indices[i]];
        if (field->progress == UNWRITTEN)
            dropped += write_checksum(draft, &checksums, field);
    }
    return dropped;
}
