#include "analyzer/target/coverage.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

static inline uint64_t zero_bits(__m128i lane)
{
    return (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(lane, _mm_setzero_si128()));
}

/* Bit i says that byte i of the block is not zero. */
static inline uint64_t touched_bits(const uint8_t *block)
{
    const __m128i *lanes = (const void *)block;
    __m128i a = _mm_loadu_si128(lanes), b = _mm_loadu_si128(lanes + 1);
    __m128i c = _mm_loadu_si128(lanes + 2), d = _mm_loadu_si128(lanes + 3);
    if (zero_bits(_mm_or_si128(_mm_or_si128(a, b), _mm_or_si128(c, d))) == 0xffff)
        return 0;
    return ~(zero_bits(a) | zero_bits(b) << 16 | zero_bits(c) << 32 | zero_bits(d) << 48);
}
#else
static inline uint64_t touched_bits(const uint8_t *block)
{
    uint64_t bits = 0;
    for (unsigned at = 0; at < COVERAGE_BLOCK; at += 8) {
        uint64_t word;
        memcpy(&word, block + at, sizeof word);
        for (unsigned i = at; word && i < at + 8; i++)
            bits |= (uint64_t)(block[i] != 0) << i;
    }
    return bits;
}
#endif

size_t coverage_collect(uint8_t *map, size_t size, uint32_t *edges, uint8_t *hits)
{
    size_t count = 0;
    for (size_t base = 0; base < size; base += COVERAGE_BLOCK) {
        uint64_t bits = touched_bits(map + base);
        if (!bits)
            continue;
        if (base == 0)
            bits &= ~UINT64_C(1); /* the runtime's own mark */
        if (size - base < COVERAGE_BLOCK)
            bits &= (UINT64_C(1) << (size - base)) - 1;
        for (; bits; bits &= bits - 1) {
            size_t edge = base + (size_t)__builtin_ctzll(bits);
            edges[count] = (uint32_t)edge;
            hits[count++] = map[edge];
        }
        memset(map + base, 0, COVERAGE_BLOCK);
    }
    return count;
}
