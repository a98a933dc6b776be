/* A log has a header for each site, and after all of those a ring of entries for each site. */
#include "analyzer/target/comparison_log.h"

#include <string.h>

enum { RING_ENTRIES = 32 };
enum { TESTS_GREATER = 2, TESTS_LESS = 4, TESTS_FLOATS = 8 };

struct bit_run {
    uint8_t shift, count;
};

struct entry_layout {
    uint8_t bytes, count; /* of the entries in a ring */
    uint8_t second_at;    /* where the second operand begins */
    uint8_t most;         /* bytes of an operand that we read */
};

struct log_layout {
    uint8_t header_bytes;
    struct bit_run hits, last_byte, is_call, tests;
    struct entry_layout number, call;
};

/* clang-format off */
static const struct log_layout layouts[] = {
    /*   hits     last_byte is_call  tests    number           call */
    {2, {0, 6},  {6, 5},  {11, 1}, {12, 4}, {72, 32, 32, 8}, {72, 16, 32, 32}}, /* 5.02c */
    {2, {0, 6},  {6, 5},  {11, 1}, {12, 4}, {42, 32, 8, 8},  {66, 16, 33, 32}}, /* 4.21c */
    {8, {0, 24}, {48, 5}, {54, 1}, {55, 4}, {32, 32, 8, 8},  {64, 8, 32, 31}},  /* 4.04c */
};
/* clang-format on */

static uint64_t header_of(const uint8_t *log, const struct log_layout *layout, size_t site)
{
    uint64_t header = 0;
    memcpy(&header, log + site * layout->header_bytes, layout->header_bytes);
    return header;
}

static unsigned bits_of(uint64_t header, struct bit_run run)
{
    return (unsigned)(header >> run.shift) & ((1U << run.count) - 1);
}

static const uint8_t *ring_of(const uint8_t *log, const struct log_layout *layout, size_t site)
{
    return log + (size_t)COMPARISON_SITES * layout->header_bytes + site * RING_ENTRIES * layout->number.bytes;
}

/* Hot, as nearly all headers are empty. COMPARISON_SITES if there is no site from `site` on. */
static size_t next_site(const uint8_t *log, const struct log_layout *layout, size_t site)
{
    size_t at = site * layout->header_bytes, end = (size_t)COMPARISON_SITES * layout->header_bytes;
    while (at < end) {
        uint64_t word;
        memcpy(&word, log + at, sizeof word);
        if (word) {
            at += (size_t)__builtin_ctzll(word) / 8;
            break;
        }
        at += sizeof word;
    }
    return (at < end ? at : end) / layout->header_bytes;
}

static size_t count_filled_rings(const uint8_t *log, const struct log_layout *layout)
{
    enum { SAMPLE = 256 }; /* reading a page of shared memory allocates it */
    static const uint8_t empty[UINT8_MAX];
    size_t filled = 0, seen = 0;
    for (size_t site = 0; seen < SAMPLE && (site = next_site(log, layout, site)) < COMPARISON_SITES;
         site++, seen++)
        filled += memcmp(ring_of(log, layout, site), empty, layout->number.bytes) != 0;
    return filled >= seen / 4 ? filled : 0; /* older versions also log zero against zero */
}

/* A build does not state its version. But under a wrong layout, the headers lead to rings that are empty. */
const struct log_layout *comparison_log_layout(const uint8_t *log)
{
    const struct log_layout *best = NULL;
    size_t most = 0;
    for (const struct log_layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++) {
        size_t filled = count_filled_rings(log, layout);
        if (filled > most) {
            most = filled;
            best = layout;
        }
    }
    return best;
}

static bool is_among(const struct comparison *comparison, const struct comparison *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (memcmp(comparison->operands, others[i].operands, sizeof comparison->operands) == 0)
            return true;
    return false;
}

/* Into room for RING_ENTRIES. */
static size_t read_site(const uint8_t *log, const struct log_layout *layout, size_t site,
                        struct comparison *comparisons)
{
    uint64_t header = header_of(log, layout, site);
    bool is_call = bits_of(header, layout->is_call);
    const struct entry_layout *entries = is_call ? &layout->call : &layout->number;
    unsigned hits = bits_of(header, layout->hits), size = bits_of(header, layout->last_byte) + 1;
    unsigned tests = bits_of(header, layout->tests);
    if (!is_call && (tests & TESTS_FLOATS || size > entries->most))
        return 0;
    size_t count = 0, filled = hits && hits < entries->count ? hits : entries->count; /* the hits wrap */
    for (size_t i = 0; i < filled; i++) {
        const uint8_t *entry = ring_of(log, layout, site) + i * entries->bytes;
        struct comparison *next = &comparisons[count];
        *next = (struct comparison){.site = (uint16_t)site,
                                    .kind = is_call                                ? COMPARISON_MEMORY
                                            : tests & (TESTS_GREATER | TESTS_LESS) ? COMPARISON_ORDER
                                                                                   : COMPARISON_EQUALITY,
                                    .size = size < entries->most ? (uint8_t)size : entries->most};
        memcpy(next->operands[0], entry, next->size);
        memcpy(next->operands[1], entry + entries->second_at, next->size);
        count += memcmp(next->operands[0], next->operands[1], MAX_OPERAND_BYTES) != 0 &&
                 !is_among(next, comparisons, count);
    }
    return count;
}

size_t comparison_log_take(uint8_t *log, const struct log_layout *layout, struct comparison *comparisons)
{
    size_t count = 0;
    for (size_t site = 0; (site = next_site(log, layout, site)) < COMPARISON_SITES; site++) {
        if (count + RING_ENTRIES <= MAX_COMPARISONS)
            count += read_site(log, layout, site, comparisons + count);
        memset(log + site * layout->header_bytes, 0, layout->header_bytes);
    }
    return count;
}
