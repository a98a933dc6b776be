#include "analyzer/search/explore/replace.h"

#include <stdlib.h>
#include <string.h>

#include "analyzer/search/probe/experiment.h"

enum {
    MAX_RESIZE_BYTES = 4096,
    RESIZES_PER_VALUE = 4,
    MEMORY_PLACES = 2,
    MEMORY_MATCH_BYTES = 4, /* that must be found in the input, unless the operand is a shorter string */
};

static void write_and_run(struct workspace *w, struct place place, struct bytes value)
{
    for (size_t i = 0, at = place.pos; i < value.size && at < w->probe->size; i++, at += (size_t)place.step)
        w->probe->data[at] = value.data[i];
    workspace_run(w);
}

static void overwrite(struct workspace *w, struct place place, struct bytes value)
{
    if (workspace_must_stop(w))
        return;
    workspace_load_checksums(w);
    write_and_run(w, place, value);
}

/* Repeats the smallest record or row of the probe that holds the byte. Returns its size, or 0. */
static uint32_t repeat_record_at(struct workspace *w, uint32_t pos)
{
    uint32_t start = 0, end = UINT32_MAX;
    int holder = INTO_INPUT;
    for (size_t i = 0; i < w->known_count; i++) {
        const struct relation *r = &w->known[i].relation;
        bool is_row = r->unit > 1 && r->start <= pos && pos < r->end;
        uint32_t first = is_row ? pos - (pos - r->start) % r->unit : r->record_start;
        uint32_t last = is_row ? first + r->unit : r->record_end;
        if (first <= pos && pos < last && last - first < end - start) {
            start = first;
            end = last;
            holder = is_row ? (int)i : draft_enclosing(w->probe, first, last, (int)i);
        }
    }
    return end <= w->input.size && draft_repeat(w->probe, end, holder, start, end) ? end - start : 0;
}

/* Makes a new type of record, without losing one that the input needs. */
static void overwrite_in_copy(struct workspace *w, struct place place, struct bytes value)
{
    if (workspace_must_stop(w) || w->in_field[place.pos])
        return;
    workspace_load(w, NULL, 0);
    uint32_t size = repeat_record_at(w, place.pos);
    place.pos += size;
    if (size)
        write_and_run(w, place, value);
}

static uint64_t number_of(const struct comparison *comparison, unsigned side)
{
    uint64_t value = 0;
    encoding_read(ENCODING_LE, (struct bytes){comparison->operands[side], comparison->size}, &value);
    return value;
}

/* The fewest bytes that give the number when they are widened to `size`, with or without a sign. */
static unsigned width_of(uint64_t value, unsigned size)
{
    uint64_t high = value << (64 - 8 * size);
    uint64_t magnitude = high >> 63 ? (~high >> (64 - 8 * size)) << 1 : high >> (64 - 8 * size);
    return encoding_width_for(ENCODING_LE, magnitude);
}

static void overwrite_number(struct workspace *w, const struct byte_index *index, struct aim aim,
                             uint64_t wanted)
{
    const struct comparison *c = aim.comparison;
    unsigned seen_width = width_of(number_of(c, aim.side), c->size), wanted_width = width_of(wanted, c->size);
    uint8_t bytes[sizeof wanted];
    encoding_write(ENCODING_LE, wanted, bytes, sizeof bytes);
    struct places places;
    places_find(index, (struct bytes){c->operands[aim.side], c->size},
                wanted_width > seen_width ? wanted_width : seen_width, true, &places);
    /* All the bytes that match are written, in case one of the two numbers is negative. */
    for (size_t i = 0; i < places.count; i++)
        overwrite(w, places.items[i], (struct bytes){bytes, places.items[i].matched});
    if (places.count && c->kind == COMPARISON_EQUALITY)
        overwrite_in_copy(w, places.items[0], (struct bytes){bytes, places.items[0].matched});
}

/* A size or a count that is only overwritten would no longer fit its span. */
static void resize_spans(struct workspace *w, uint32_t focus, uint64_t seen, uint64_t wanted)
{
    size_t first = workspace_first_at(w, focus), tried = 0;
    first -= first > 0;
    for (size_t i = 0; wanted <= MAX_INPUT_BYTES && i < w->known_count && tried < RESIZES_PER_VALUE; i++) {
        size_t index = (first + i) % w->known_count;
        const struct relation *r = &w->known[index].relation;
        if (!(is_size(r) || (r->kind == KIND_COUNT && r->unit)) || field_value(r) != seen)
            continue;
        int64_t growth = ((int64_t)wanted - (int64_t)seen) * r->unit;
        if (llabs(growth) > MAX_RESIZE_BYTES || workspace_must_stop(w))
            continue;
        tried++;
        workspace_load(w, NULL, 0);
        if (resize_by(w->probe, index, (int32_t)growth))
            workspace_run(w);
    }
}

/* The log does not tell whether the operands have a sign, so a bound is both met and passed. */
static void replace_number(struct workspace *w, const struct byte_index *index, struct aim aim)
{
    uint64_t seen = number_of(aim.comparison, aim.side), other = number_of(aim.comparison, !aim.side);
    uint64_t wanted[] = {other, other > seen ? other + 1 : other - 1};
    for (size_t i = 0; i < (aim.comparison->kind == COMPARISON_ORDER ? 2U : 1U); i++) {
        overwrite_number(w, index, aim, wanted[i]);
        resize_spans(w, index->focus, seen, wanted[i]);
    }
}

/* How many bytes the call compared is not known, and those after them may matter as they are. */
static void replace_memory(struct workspace *w, const struct byte_index *index, struct aim aim)
{
    const struct comparison *c = aim.comparison;
    const uint8_t *seen = c->operands[aim.side], *wanted = c->operands[!aim.side];
    size_t seen_text = strnlen((const char *)seen, c->size), text = strnlen((const char *)wanted, c->size);
    size_t least = seen_text > 1 && seen_text < MEMORY_MATCH_BYTES ? seen_text : MEMORY_MATCH_BYTES;
    struct places places;
    places_find(index, (struct bytes){seen, c->size}, least < c->size ? least : c->size, false, &places);
    const size_t sizes[] = {text, text + 1, 4, 8, 16, c->size};
    for (size_t i = 0; i < places.count && i < MEMORY_PLACES; i++)
        for (size_t j = 0; j < COUNT_OF(sizes); j++)
            if (sizes[j] && sizes[j] <= c->size)
                overwrite(w, places.items[i], (struct bytes){wanted, sizes[j]});
}

void replace_operand(struct workspace *w, const struct byte_index *index, struct aim aim)
{
    (aim.comparison->kind == COMPARISON_MEMORY ? replace_memory : replace_number)(w, index, aim);
}
