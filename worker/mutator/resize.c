/* The operators that add bytes to a span or take them out. */
#include <string.h>

#include "worker/mutator/operators.h"

static uint32_t unit_of(const struct edit *edit, struct site site)
{
    return site.receiver == INTO_INPUT ? 1 : edit->draft->fields[site.receiver].relation.unit;
}

static uint32_t round_up(uint32_t size, uint32_t unit)
{
    return unit == 1 ? size : (size + unit - 1) / unit * unit;
}

static void fill_gap(struct edit *edit, uint8_t *gap, uint32_t size)
{
    struct bytes source = edit->subject.input;
    uint32_t choice = rng_below(&edit->rng, 8);
    if (choice < 3 && size <= source.size) {
        memcpy(gap, source.data + rng_below(&edit->rng, (uint32_t)source.size - size + 1), size);
    } else if (choice < 6) {
        memset(gap, choice < 5 ? 0 : (uint8_t)rng_next(&edit->rng), size);
    } else {
        uint64_t noise = 0;
        for (uint32_t i = 0; i < size; i++, noise >>= 8) {
            noise = i % sizeof noise ? noise : rng_next(&edit->rng);
            gap[i] = (uint8_t)noise;
        }
    }
}

bool insert_bytes(struct edit *edit)
{
    struct site site = edit_pick_site(edit);
    uint32_t size = round_up(edit_pick_size(edit, MAX_INPUT_BYTES), unit_of(edit, site));
    uint8_t *gap = draft_insert(edit->draft, edit_pick_boundary(edit, site.range), size, site.receiver);
    if (gap)
        fill_gap(edit, gap, size);
    return gap != NULL;
}

bool remove_bytes(struct edit *edit)
{
    struct site site = edit_pick_site(edit);
    if (range_size(site.range) == 0)
        return false;
    uint32_t size = round_up(edit_pick_size(edit, range_size(site.range)), unit_of(edit, site));
    if (size > range_size(site.range))
        return false;
    uint32_t at = edit_pick_boundary(edit, (struct range){site.range.start, site.range.end - size});
    return draft_remove(edit->draft, at, size);
}

/* Inserts `content` in a span, writes it over a part of one, or makes it the rest of one. */
static bool place_bytes(struct edit *edit, struct bytes content)
{
    struct site site = edit_pick_site(edit);
    uint32_t choice = rng_below(&edit->rng, 8);
    if (choice < 4 && content.size <= edit->draft->size) {
        size_t at = site.range.start + (choice == 0 ? 0 : rng_below(&edit->rng, range_size(site.range)));
        size_t last = edit->draft->size - content.size;
        memcpy(edit->draft->data + (at < last ? at : last), content.data, content.size);
        return true;
    }
    site.range.start = rng_one_in(&edit->rng, 4) ? site.range.start : edit_pick_boundary(edit, site.range);
    if (choice < 7 || site.receiver == INTO_INPUT)
        site.range.end = site.range.start;
    return edit_replace(edit, site, (struct annotated){.input = content},
                        (struct range){0, (uint32_t)content.size});
}

bool splice_bytes(struct edit *edit)
{
    struct bytes source = edit->partner.size ? edit->partner : edit->subject.input;
    return source.size && place_bytes(edit, edit_pick_stretch(edit, source, MAX_INPUT_BYTES));
}

bool place_token(struct edit *edit)
{
    const struct dictionary *dictionary = edit->dictionary;
    if (dictionary->count == 0)
        return false;
    const struct token *token = &dictionary->tokens[rng_below(&edit->rng, (uint32_t)dictionary->count)];
    int index = rng_one_in(&edit->rng, 4) ? edit_pick_length(edit) : NO_FIELD;
    if (index == NO_FIELD)
        return place_bytes(edit, (struct bytes){token->data, token->size});
    /* Beside a length is where a record's type goes. */
    struct range field = field_of(&edit->draft->fields[index].relation);
    size_t at =
        rng_one_in(&edit->rng, 2) && field.start >= token->size ? field.start - token->size : field.end;
    if (at + token->size > edit->draft->size)
        return false;
    memcpy(edit->draft->data + at, token->data, token->size);
    return true;
}
