/* hash: a quick hash of bytes, for tables where a collision costs little. */
#pragma once

#include <string.h>

#include "proto/bytes.h"
#include "proto/rng.h"

static inline uint64_t hash_bytes(uint64_t hash, struct bytes content)
{
    enum { LANES = 4 }; /* which the processor works on at once */
    size_t at = 0;
    uint64_t word = 0;
    if (content.size >= sizeof word * LANES * 2) {
        uint64_t lanes[LANES] = {0, 1, 2, 3};
        while (at + sizeof lanes <= content.size) {
#pragma GCC unroll 4
            for (size_t lane = 0; lane < LANES; lane++, at += sizeof word) {
                memcpy(&word, content.data + at, sizeof word);
                lanes[lane] = rng_mix(lanes[lane] ^ word);
            }
        }
        for (size_t lane = 0; lane < LANES; lane++)
            hash = rng_mix(hash ^ lanes[lane]);
    }
    for (; at + sizeof word <= content.size; at += sizeof word) {
        memcpy(&word, content.data + at, sizeof word);
        hash = rng_mix(hash ^ word);
    }
    for (word = content.size; at < content.size; at++)
        word = word << 8 | content.data[at];
    return rng_mix(hash ^ word);
}
