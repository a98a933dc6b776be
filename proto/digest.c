#include "proto/digest.h"

#include <sodium.h>
#include <string.h>

struct digest digest_of(struct bytes content)
{
    struct digest digest;
    crypto_generichash(digest.bytes, DIGEST_BYTES, content.data, content.size, NULL, 0);
    return digest;
}

bool digest_equal(const struct digest *a, const struct digest *b)
{
    return memcmp(a->bytes, b->bytes, DIGEST_BYTES) == 0;
}

struct digest_text digest_hex(const struct digest *digest)
{
    struct digest_text hex;
    sodium_bin2hex(hex.text, sizeof hex.text, digest->bytes, DIGEST_BYTES);
    return hex;
}

bool digest_parse(const char *hex, struct digest *digest)
{
    size_t size = 0;
    return sodium_hex2bin(digest->bytes, DIGEST_BYTES, hex, strlen(hex), NULL, &size, NULL) == 0 &&
           size == DIGEST_BYTES;
}
