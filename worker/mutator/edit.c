#include "worker/mutator/edit.h"

enum { PICK_ATTEMPTS = 8 };

int edit_pick_length(struct edit *edit)
{
    const struct draft *draft = edit->draft;
    for (int attempt = 0; draft->field_count && attempt < PICK_ATTEMPTS; attempt++) {
        uint32_t index = rng_below(&edit->rng, (uint32_t)draft->field_count);
        if (draft->fields[index].state != FIELD_DROPPED && draft->fields[index].relation.kind == KIND_LENGTH)
            return (int)index;
    }
    return NO_FIELD;
}

int edit_pick_record(struct edit *edit, struct range *record)
{
    for (int attempt = 0; attempt < PICK_ATTEMPTS; attempt++) {
        int index = edit_pick_length(edit);
        if (index == NO_FIELD || record_of(&edit->draft->fields[index].relation, edit->draft->size, record))
            return index;
    }
    return NO_FIELD;
}

struct site edit_pick_site(struct edit *edit)
{
    bool whole = rng_one_in(&edit->rng, 4) || rng_one_in(&edit->rng, (uint32_t)edit->draft->field_count + 1);
    int index = whole ? NO_FIELD : edit_pick_length(edit);
    if (index == NO_FIELD)
        return (struct site){{0, (uint32_t)edit->draft->size}, INTO_INPUT};
    return (struct site){span_of(&edit->draft->fields[index].relation), index};
}

uint32_t edit_pick_size(struct edit *edit, size_t limit)
{
    static const uint16_t CEILINGS[] = {1, 1, 2, 2, 4, 4, 4, 8, 8, 8, 16, 16, 32, 32, 64, 256};
    enum { RARE_CEILING = 4096, RARITY = 128 };
    uint32_t ceiling = CEILINGS[rng_below(&edit->rng, COUNT_OF(CEILINGS))];
    if (rng_one_in(&edit->rng, RARITY))
        ceiling = RARE_CEILING;
    return 1 + rng_below(&edit->rng, ceiling < limit ? ceiling : (uint32_t)limit);
}

struct bytes edit_pick_stretch(struct edit *edit, struct bytes source, size_t max_size)
{
    uint32_t size = edit_pick_size(edit, source.size < max_size ? source.size : max_size);
    return (struct bytes){source.data + rng_below(&edit->rng, (uint32_t)source.size - size + 1), size};
}

uint32_t edit_pick_boundary(struct edit *edit, struct range range)
{
    uint32_t choice = rng_below(&edit->rng, 8);
    if (choice < 3)
        return choice == 0 ? range.start : range.end;
    return range.start + rng_below(&edit->rng, range_size(range) + 1);
}

int edit_holder(const struct edit *edit, struct range record)
{
    int holder = INTO_INPUT;
    uint32_t holder_size = UINT32_MAX;
    for (size_t i = 0; i < edit->draft->field_count; i++) {
        const struct field *field = &edit->draft->fields[i];
        struct range span = span_of(&field->relation);
        if (range_holds(span, record) && range_size(span) < holder_size && field->state != FIELD_DROPPED &&
            field->relation.kind == KIND_LENGTH && !range_holds(record, field_of(&field->relation))) {
            holder = (int)i;
            holder_size = range_size(span);
        }
    }
    return holder;
}

/* Inserts first: once a span is empty, its place among its neighbours is less certain. */
bool edit_replace(struct edit *edit, struct site old, struct annotated source, struct range stretch)
{
    struct draft *draft = edit->draft;
    size_t max_size = draft->max_size, while_both = max_size + range_size(old.range);
    draft->max_size = while_both < MAX_INPUT_BYTES ? while_both : MAX_INPUT_BYTES;
    bool placed = range_size(stretch) == 0 ||
                  draft_graft(draft, old.range.end, old.receiver, source, stretch.start, stretch.end);
    draft->max_size = max_size;
    return placed && draft_remove(draft, old.range.start, range_size(old.range));
}
