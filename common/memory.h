/* memory: allocation for the daemons and commands, which abort when it fails. Their sizes are bounded, and
 * everything they acknowledge is on disk. The mutator lives in someone else's process and must not use these.
 */
#pragma once

#include "common/err.h"
#include "proto/bytes.h"

void *must_alloc(size_t count, size_t size);      /* zeroed */
void *must_copy(const void *source, size_t size); /* with a NUL after it */
char *must_format(const char *format, ...) PRINTF_LIKE(1);
/* Returns `items`, moved if need be so that it has room for `needed` of them. */
void *must_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);
