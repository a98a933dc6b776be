/* rng: a small seeded generator (SplitMix64), for choices that must repeat. Not for secrets. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct rng {
    uint64_t state; /* any value is a good seed */
};

/* Also a good hash of one word. */
static inline uint64_t rng_mix(uint64_t word)
{
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9U;
    word = (word ^ (word >> 27)) * 0x94d049bb133111ebU;
    return word ^ (word >> 31);
}

static inline uint64_t rng_next(struct rng *rng)
{
    rng->state += 0x9e3779b97f4a7c15U;
    return rng_mix(rng->state);
}

/* In [0, limit); 0 when limit is 0. */
static inline uint32_t rng_below(struct rng *rng, uint32_t limit)
{
    return (uint32_t)(((rng_next(rng) >> 32) * limit) >> 32);
}

static inline bool rng_one_in(struct rng *rng, uint32_t n)
{
    return rng_below(rng, n) == 0;
}
