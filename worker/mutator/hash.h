/* hash: a quick hash of bytes, for tables where a collision costs little. */
#pragma once

#include <string.h>

#include "proto/bytes.h"
#include "proto/rng.h"

static inline uint64_t hash_bytes(uint64_t hash, struct bytes content)
{
    size_t at = 0;
    uint64_t word = 0;
    for (; at + sizeof word <= content.size; at += sizeof word) {
        memcpy(&word, content.data + at, sizeof word);
        hash = rng_mix(hash ^ word);
    }
    for (word = content.size; at < content.size; at++)
        word = word << 8 | content.data[at];
    return rng_mix(hash ^ word);
}
