/* The log of a CmpLog build, which a target may have written anything to, and the search for its operands.
 * The data is rows of a 24-bit place in the log and 8 bytes to put there. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/search/explore/places.h"
#include "analyzer/target/comparison_log.h"
#include "proto/encoding.h"

enum { PLACE_BYTES = 3, VALUE_BYTES = 8, ROW_BYTES = PLACE_BYTES + VALUE_BYTES };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_rows(uint8_t *log, struct bytes rows, bool erases)
{
    for (size_t at = 0; at + ROW_BYTES <= rows.size; at += ROW_BYTES) {
        uint64_t place = 0;
        encoding_read(ENCODING_LE, bytes_slice(rows, at, at + PLACE_BYTES), &place);
        memcpy(log + place, erases ? (uint8_t[VALUE_BYTES]){0} : rows.data + at + PLACE_BYTES, VALUE_BYTES);
    }
}

static void check(const struct comparison *c, const struct byte_index *index)
{
    bool is_number = c->kind != COMPARISON_MEMORY;
    assert(c->size && c->size <= (is_number ? sizeof(uint64_t) : MAX_OPERAND_BYTES));
    assert(memcmp(c->operands[0], c->operands[1], c->size) != 0);
    struct places places;
    places_find(index, (struct bytes){c->operands[0], c->size}, 1 + c->site % 2, is_number, &places);
    for (const struct place *place = places.items; place < places.items + places.count; place++)
        for (int i = 0; i < place->matched; i++)
            assert(index->input.data[(int)place->pos + i * place->step] == c->operands[0][i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t log[COMPARISON_LOG_BYTES];
    static struct comparison comparisons[MAX_COMPARISONS];
    struct bytes rows = {data, size};
    write_rows(log, rows, false);
    const struct log_layout *layout = comparison_log_layout(log);
    size_t count = layout ? comparison_log_take(log, layout, comparisons) : 0;
    struct byte_index index;
    byte_index_build(&index, rows, (uint32_t)size / 2);
    for (size_t i = 0; i < count; i++)
        check(&comparisons[i], &index);
    assert(!layout || comparison_log_take(log, layout, comparisons) == 0);
    free(index.positions);
    write_rows(log, rows, true);
    return 0;
}
