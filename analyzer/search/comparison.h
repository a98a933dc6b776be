/* comparison: two operands that a run of the target compared, and that were not equal. */
#pragma once

#include "proto/bytes.h"

enum { COMPARISON_SITES = 1 << 16, MAX_OPERAND_BYTES = 32 };

enum comparison_kind {
    COMPARISON_EQUALITY, /* of whole numbers */
    COMPARISON_ORDER,    /* of whole numbers: less, or greater */
    COMPARISON_MEMORY,   /* what two pointers led to, in a call that may have compared only the first bytes */
};

struct comparison {
    uint16_t site; /* a hash of its place in the code, which holds until the target is started again */
    uint8_t kind;  /* enum comparison_kind */
    uint8_t size;  /* of each operand; a number has at most 8 bytes, the lowest first */
    uint8_t operands[2][MAX_OPERAND_BYTES];
};

/* Borrowed until the next run. Those of one site are together, and differ from each other. */
struct comparisons {
    const struct comparison *items;
    size_t count;
    uint64_t start; /* how many times the target had been started before */
};
