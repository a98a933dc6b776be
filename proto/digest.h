/* digest: the identity of an input or a build, its BLAKE2b-256. */
#pragma once

#include "proto/bytes.h"

enum { DIGEST_BYTES = 32 };

struct digest {
    uint8_t bytes[DIGEST_BYTES];
};

struct digest_text {
    char text[2 * DIGEST_BYTES + 1];
};

/* Call sodium_init() once first: without it this is right, but slower. */
struct digest digest_of(struct bytes content);
bool digest_equal(const struct digest *a, const struct digest *b);
struct digest_text digest_hex(const struct digest *digest);
/* False unless `hex` is exactly 64 hex digits. */
bool digest_parse(const char *hex, struct digest *digest);
