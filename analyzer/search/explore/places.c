#include "analyzer/search/explore/places.h"

#include <string.h>

#include "common/memory.h"

enum { REACH = 512 }; /* how many bytes of the right value are looked at, on each side of the focus */

void byte_index_build(struct byte_index *index, struct bytes input, uint32_t focus)
{
    *index = (struct byte_index){input, focus, .positions = must_alloc(input.size + 1, sizeof(uint32_t))};
    for (size_t pos = 0; pos < input.size; pos++)
        index->starts[input.data[pos]]++;
    for (size_t value = 1; value < COUNT_OF(index->starts); value++)
        index->starts[value] += index->starts[value - 1];
    for (size_t pos = input.size; pos-- > 0;)
        index->positions[--index->starts[input.data[pos]]] = (uint32_t)pos;
}

static struct place place_at(const struct byte_index *index, struct bytes operand, uint32_t pos, int8_t step)
{
    struct place place = {pos, step, 0, pos > index->focus ? pos - index->focus : index->focus - pos};
    for (size_t at = pos; at < index->input.size && place.matched < operand.size &&
                          index->input.data[at] == operand.data[place.matched];
         at += (size_t)step)
        place.matched++;
    return place;
}

/* Four bytes are as good as eight, since a narrow field is often compared as a wide number. */
static bool is_likelier(const struct place *a, const struct place *b)
{
    unsigned a_bytes = a->matched < 4 ? a->matched : 4, b_bytes = b->matched < 4 ? b->matched : 4;
    return a_bytes != b_bytes ? a_bytes > b_bytes : a->distance < b->distance;
}

static void offer(struct places *places, struct place place)
{
    size_t at = places->count;
    while (at > 0 && is_likelier(&place, &places->items[at - 1]))
        at--;
    if (at == MAX_PLACES)
        return;
    places->count += places->count < MAX_PLACES;
    memmove(&places->items[at + 1], &places->items[at], (places->count - 1 - at) * sizeof place);
    places->items[at] = place;
}

void places_find(const struct byte_index *index, struct bytes operand, size_t least, bool is_number,
                 struct places *places)
{
    const uint32_t *positions = index->positions + index->starts[operand.data[0]];
    size_t count = index->starts[operand.data[0] + 1] - index->starts[operand.data[0]], middle = 0;
    LOWER_BOUND(middle, count, positions[middle] < index->focus);
    places->count = 0;
    for (size_t i = middle > REACH ? middle - REACH : 0; i < count && i < middle + REACH; i++) {
        struct place forward = place_at(index, operand, positions[i], 1);
        struct place backward = is_number ? place_at(index, operand, positions[i], -1) : (struct place){0};
        if (least == 1) { /* one byte is the same in either order */
            offer(places, forward.matched >= backward.matched ? forward : backward);
            continue;
        }
        if (forward.matched >= least)
            offer(places, forward);
        if (backward.matched >= least)
            offer(places, backward);
    }
}
