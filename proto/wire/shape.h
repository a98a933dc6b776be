/* shape: checks a MessagePack frame's outline without allocating. The unpacker reserves memory by the counts
 * that a frame declares, so it must never see one that lies. */
#pragma once

#include "proto/bytes.h"

enum { MAX_WIRE_DEPTH = 8, MAX_WIRE_ELEMENTS = 1 << 17 };

/* NULL if `frame` is exactly one value within those limits; otherwise what is wrong. */
const char *shape_problem(struct bytes frame);
