/* scramble: fills the bytes that an input's path does not depend on with random ones, so that a value which
 * the target compares is found in one place and not in hundreds. */
#pragma once

#include "analyzer/search/probe/workspace.h"

/* Returns the scrambled input, which the caller frees. Its checksums are stale. */
uint8_t *scramble_input(struct workspace *w, uint64_t runs);
