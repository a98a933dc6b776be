/* checksums: finds CRC-32 fields by arithmetic, and keeps those that the target checks. Until they are known,
 * every byte beneath them looks live and no resize can succeed. */
#pragma once

#include "analyzer/search/lab.h"

enum checksum_reach {
    CHECKSUMS_TRAILING, /* directly after their span */
    CHECKSUMS_ANYWHERE, /* costs more arithmetic */
};

/* Returns how many it added. */
size_t checksums_find(struct lab *lab, enum checksum_reach reach);
