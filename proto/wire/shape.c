#include "proto/wire/shape.h"

enum { FIRST_LONG_TAG = 0xc0, UNUSED_TAG = 0xc1, FIRST_NEGATIVE_TAG = 0xe0 };

/* What follows a tag: a count of `count_bytes` bytes, `fixed` bytes, and then as many bytes as the count says
 * or, if `children` is not 0, that many times as many values. */
struct layout {
    uint8_t count_bytes, fixed, children;
};

static const struct layout long_layouts[FIRST_NEGATIVE_TAG - FIRST_LONG_TAG] = {
    {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0},             /* nil, unused, false, true */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* bin */
    {1, 1, 0}, {2, 1, 0}, {4, 1, 0},                        /* ext */
    {0, 4, 0}, {0, 8, 0},                                   /* float */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* unsigned */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* signed */
    {0, 2, 0}, {0, 3, 0}, {0, 5, 0}, {0, 9, 0}, {0, 17, 0}, /* fixext */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* str */
    {2, 0, 1}, {4, 0, 1},                                   /* array */
    {2, 0, 2}, {4, 0, 2},                                   /* map */
};

/* The short forms keep their count in the tag. */
static struct layout layout_of(uint8_t tag, uint64_t *count)
{
    *count = 0;
    if (tag < 0x80 || tag >= FIRST_NEGATIVE_TAG)
        return (struct layout){0};
    if (tag >= FIRST_LONG_TAG)
        return long_layouts[tag - FIRST_LONG_TAG];
    *count = tag & (tag < 0xa0 ? 0x0f : 0x1f);
    return (struct layout){.children = tag < 0x90 ? 2 : tag < 0xa0};
}

/* Steps over one value, or only the head of an array or a map. */
static bool skip_head(struct bytes frame, size_t *at, uint64_t *children)
{
    if (*at == frame.size || frame.data[*at] == UNUSED_TAG)
        return false;
    uint64_t count;
    struct layout layout = layout_of(frame.data[(*at)++], &count);
    if (layout.count_bytes > frame.size - *at)
        return false;
    for (unsigned i = 0; i < layout.count_bytes; i++)
        count = count << 8 | frame.data[(*at)++];
    *children = count * layout.children;
    uint64_t payload = layout.fixed + (layout.children ? 0 : count);
    if (payload + *children > frame.size - *at)
        return false;
    *at += payload;
    return true;
}

const char *shape_problem(struct bytes frame)
{
    if (frame.size == 0)
        return "it is empty";
    uint64_t owed[MAX_WIRE_DEPTH + 1] = {1};
    uint64_t elements = 0;
    size_t at = 0, depth = 0;
    while (depth > 0 || owed[0] > 0) {
        if (owed[depth] == 0) {
            depth--;
            continue;
        }
        owed[depth]--;
        uint64_t children;
        if (!skip_head(frame, &at, &children))
            return "it is truncated, or is not MessagePack";
        if (children == 0)
            continue;
        elements += children;
        if (elements > MAX_WIRE_ELEMENTS)
            return "it has too many elements";
        if (depth == MAX_WIRE_DEPTH)
            return "it is nested too deeply";
        owed[++depth] = children;
    }
    return at == frame.size ? NULL : "it has trailing bytes";
}
