/* "TABL", a count byte, and that many rows of a type byte, an offset and a size. The sections follow the
 * table in order, and must meet one another and the end of the input. */
#include "strict.h"

#ifndef RELATIVE
#define RELATIVE false /* offsets count from the end of the table, not from the start of the input */
#endif

enum { ROW_BYTES = 1 + 2 * WIDTH };

static bool walk(const uint8_t *input, struct reader rows, struct reader body, bool use)
{
    const uint8_t *base = RELATIVE ? body.at : input;
    while (remaining(&rows)) {
        uint8_t type = *rows.at++;
        uint64_t offset, size;
        struct reader section;
        if (type < FIRST_LEAF || type > LAST_LEAF || !read_number(&rows, &offset) ||
            !read_number(&rows, &size))
            return false;
        if (offset != (uint64_t)(body.at - base) || !take(&body, size, &section))
            return false;
        if (use)
            use_leaf(type, section);
    }
    return !remaining(&body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reader reader = {data, data + size}, rows;
    uint64_t count;
    if (expect(&reader, "TABL") && read_fixed(&reader, BE, 1, &count) &&
        take(&reader, count * ROW_BYTES, &rows) && walk(data, rows, reader, false))
        walk(data, rows, reader, true);
    return 0;
}
