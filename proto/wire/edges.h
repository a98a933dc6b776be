/* edges: a rising list of edge numbers, packed as the LEB128 gaps between them: about a byte each. */
#pragma once

#include "proto/bytes.h"

enum { MAX_EDGE = (1 << 28) - 1, MAX_PACKED_EDGE_BYTES = 4 };

/* `edges` rise strictly, up to MAX_EDGE. `packed` has room for count * MAX_PACKED_EDGE_BYTES. Returns its
 * size. */
size_t edges_pack(const uint32_t *edges, size_t count, uint8_t *packed);

/* Start with {.rest = packed}. */
struct edge_reader {
    struct bytes rest;
    uint32_t floor; /* the lowest that the next edge can be */
};

/* False at the end, and at a malformed edge, which stays in `rest`. */
bool edges_next(struct edge_reader *reader, uint32_t *edge);
bool edges_are_valid(struct bytes packed);
