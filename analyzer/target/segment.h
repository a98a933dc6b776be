/* segment: SysV shared memory that goes away with the last process that uses it. */
#pragma once

#include "common/err.h"
#include "proto/bytes.h"

/* All zeros is none. */
struct segment {
    int id;
    uint8_t *data; /* zeroed; pages cost nothing until they are touched */
};

bool segment_create(struct segment *segment, size_t size, struct err *err);
void segment_destroy(struct segment *segment);
