/* format: what the analyzed inputs show of the format: its kinds of record by tag, and its tables, checksums
 * and encoded regions. */
#pragma once

#include <jansson.h>

#include "coordinator/store/store.h"

/* Tallies an even sample of the inputs with fields, from the input `from` until the deadline, which is
 * monotonic. "next" is the `from` of the rest, or 0. The caller owns the result. */
json_t *format_tally(struct store *store, uint64_t from, uint64_t deadline_ms);
