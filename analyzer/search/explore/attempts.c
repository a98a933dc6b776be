#include "analyzer/search/explore/attempts.h"

#include <string.h>

#include "common/memory.h"
#include "proto/rng.h"

enum {
    AIM_SLOTS =
        1 << 20,     /* the last aim to be tried has the slot, so operands that vary cannot fill them up */
    SITE_RUNS = 128, /* without a find, after which a site's aims are tried ever less often */
};

struct site {
    uint64_t dry_runs[2]; /* for each operand, since it last brought a find */
    uint32_t second;      /* a hash of the second operand as last seen; 0 before that */
    bool second_varies;
};

struct slot {
    uint8_t tag; /* more of the aim's hash */
    uint8_t tries;
};

struct attempts {
    uint64_t start; /* of the target, for which the sites' numbers hold */
    struct site sites[COMPARISON_SITES];
    struct slot slots[AIM_SLOTS];
};

struct attempts *attempts_create(void)
{
    return must_alloc(1, sizeof(struct attempts));
}

/* Past its first bytes, memory often holds what is no part of the comparison. */
static uint64_t hash_of(const struct comparison *comparison, unsigned side)
{
    uint64_t first;
    memcpy(&first, comparison->operands[side], sizeof first);
    return rng_mix(rng_mix(first) + 2U * comparison->site + side);
}

static uint8_t tag_of(uint64_t hash)
{
    return (uint8_t)(hash / AIM_SLOTS);
}

static uint8_t tries_of(const struct attempts *attempts, uint64_t hash)
{
    struct slot slot = attempts->slots[hash % AIM_SLOTS];
    return slot.tag == tag_of(hash) ? slot.tries : 0;
}

void attempts_observe(struct attempts *attempts, struct comparisons comparisons)
{
    if (comparisons.count && comparisons.start != attempts->start) {
        memset(attempts, 0, sizeof *attempts);
        attempts->start = comparisons.start;
    }
    for (const struct comparison *c = comparisons.items; c < comparisons.items + comparisons.count; c++) {
        struct site *site = &attempts->sites[c->site];
        uint32_t hash = (uint32_t)hash_of(c, 1) | 1;
        site->second_varies |= site->second && site->second != hash;
        site->second = hash;
    }
}

bool attempts_is_fresh(const struct attempts *attempts, struct aim aim)
{
    return aim.side == 0 && !attempts->sites[aim.comparison->site].second_varies &&
           !tries_of(attempts, hash_of(aim.comparison, 1));
}

bool attempts_is_due(const struct attempts *attempts, struct aim aim, uint64_t chance)
{
    const struct site *site = &attempts->sites[aim.comparison->site];
    /* Compilers put a constant second. */
    if (aim.side == 1 && !site->second_varies && aim.comparison->kind != COMPARISON_MEMORY)
        return false;
    uint64_t hash = hash_of(aim.comparison, !aim.side), tries = tries_of(attempts, hash);
    uint64_t spent = site->dry_runs[aim.side] / SITE_RUNS;
    return rng_mix(hash ^ chance) % (1 + tries * tries / 2 + spent * spent) == 0;
}

void attempts_record(struct attempts *attempts, struct aim aim, uint64_t runs, bool has_found)
{
    uint64_t hash = hash_of(aim.comparison, !aim.side);
    uint8_t tries = tries_of(attempts, hash);
    attempts->slots[hash % AIM_SLOTS] = (struct slot){tag_of(hash), (uint8_t)(tries + (tries < UINT8_MAX))};
    uint64_t *dry_runs = &attempts->sites[aim.comparison->site].dry_runs[aim.side];
    /* One that needed no run has still cost a look through the input. */
    *dry_runs = has_found ? 0 : *dry_runs + runs + 1;
}
