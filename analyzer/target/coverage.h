/* coverage: turns the target's map of hit counts into a sparse trace. This runs once per execution. */
#pragma once

#include "proto/bytes.h"

enum { COVERAGE_BLOCK = 64 };

/* Lists the nonzero bytes of map[1, size) and leaves the map zero. `map` has room up to the next multiple of
 * COVERAGE_BLOCK; `edges` and `hits` have room for `size`. Returns how many it listed. */
size_t coverage_collect(uint8_t *map, size_t size, uint32_t *edges, uint8_t *hits);
