/* symbol_table: finds a function that an ELF file does not export. It needs no library, as it runs in the
 * target. */
#pragma once

#include "proto/bytes.h"

/* Its address as linked, or 0. `image` is a whole file for this machine, which may be malformed. */
uint64_t symbol_table_find(struct bytes image, const char *name);
