#include "proto/wire/edges.h"

size_t edges_pack(const uint32_t *edges, size_t count, uint8_t *packed)
{
    size_t size = 0;
    uint32_t floor = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t gap = edges[i] - floor;
        floor = edges[i] + 1;
        for (; gap >= 0x80; gap >>= 7)
            packed[size++] = (uint8_t)(gap | 0x80);
        packed[size++] = (uint8_t)gap;
    }
    return size;
}

bool edges_next(struct edge_reader *reader, uint32_t *edge)
{
    uint32_t gap = 0;
    for (size_t i = 0; i < reader->rest.size && i < MAX_PACKED_EDGE_BYTES; i++) {
        gap |= (uint32_t)(reader->rest.data[i] & 0x7f) << (7 * i);
        if (reader->rest.data[i] & 0x80)
            continue;
        if (reader->floor + gap > MAX_EDGE)
            return false;
        *edge = reader->floor + gap;
        reader->floor = *edge + 1;
        reader->rest = bytes_slice(reader->rest, i + 1, reader->rest.size);
        return true;
    }
    return false;
}

bool edges_are_valid(struct bytes packed)
{
    struct edge_reader reader = {.rest = packed};
    uint32_t edge;
    while (edges_next(&reader, &edge))
        continue;
    return reader.rest.size == 0;
}
