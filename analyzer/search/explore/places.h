/* places: finds where in an input an operand may have come from. No I/O. */
#pragma once

#include "proto/bytes.h"

enum { MAX_PLACES = 8 };

struct place {
    uint32_t pos;      /* of the operand's first byte, which is a number's lowest */
    int8_t step;       /* to its next: 1, or -1 in a big-endian number */
    uint8_t matched;   /* how many of its bytes are there */
    uint32_t distance; /* from the focus */
};

/* The likeliest first: the longest matches, and of those the nearest to the focus. */
struct places {
    struct place items[MAX_PLACES];
    size_t count;
};

/* The positions of each byte value in an input. */
struct byte_index {
    struct bytes input; /* borrowed */
    uint32_t focus;     /* where the input has something new */
    uint32_t starts[UINT8_MAX + 2];
    uint32_t *positions; /* the caller frees it */
};

void byte_index_build(struct byte_index *index, struct bytes input, uint32_t focus);
/* The places with at least the first `least` bytes of the operand. */
void places_find(const struct byte_index *index, struct bytes operand, size_t least, bool is_number,
                 struct places *places);
