#include "worker/mutator/libfuzzer/known_inputs.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"

enum {
    SLOTS = 1 << 16,
    WAYS = 4,                      /* neighbouring slots in which an input may lie */
    MAX_RELATION_BYTES = 64 << 20, /* of all together */
    FIRST_RETRY_US = 50000,        /* for an input with no result; it doubles each time */
    REFRESH_US = 20000000,         /* a deeper search may have found more */
    REST_PER_QUERY = 50,           /* times as long as it took */
    WANT_EVERY_US = 100000,
};

struct slot {
    uint64_t hash; /* 0: empty */
    uint64_t picked_us, due_us;
    struct relation *relations;
    uint32_t size, count, misses;
    bool has_hit;
};

struct known_inputs {
    struct local_reader *reader;
    size_t relation_bytes, sweep;
    uint64_t query_due_us, want_due_us;
    struct slot slots[SLOTS];
    struct relation result[MAX_RELATIONS];
};

struct known_inputs *known_inputs_create(struct local_reader *reader)
{
    struct known_inputs *known = calloc(1, sizeof *known);
    if (known)
        known->reader = reader;
    return known;
}

static void drop_relations(struct known_inputs *known, struct slot *slot)
{
    known->relation_bytes -= slot->count * sizeof *slot->relations;
    free(slot->relations);
    slot->relations = NULL;
    slot->count = 0;
    slot->due_us = 0;
}

void known_inputs_destroy(struct known_inputs *known)
{
    for (size_t i = 0; known && i < SLOTS; i++)
        free(known->slots[i].relations);
    free(known);
}

/* The input's own, or else the longest unpicked that it may have. */
static struct slot *slot_for(struct known_inputs *known, uint64_t hash, size_t size)
{
    struct slot *first = &known->slots[hash % (SLOTS / WAYS) * WAYS], *oldest = first;
    for (struct slot *slot = first; slot < first + WAYS; slot++) {
        if (slot->hash == hash && slot->size == size)
            return slot;
        oldest = slot->picked_us < oldest->picked_us ? slot : oldest;
    }
    return oldest;
}

static void keep_result(struct known_inputs *known, struct slot *slot, size_t count)
{
    size_t size = count * sizeof *slot->relations;
    drop_relations(known, slot);
    while (known->relation_bytes + size > MAX_RELATION_BYTES)
        drop_relations(known, &known->slots[known->sweep++ % SLOTS]);
    if (!count || !(slot->relations = malloc(size)))
        return;
    memcpy(slot->relations, known->result, size);
    slot->count = (uint32_t)count;
    known->relation_bytes += size;
}

static void ask(struct known_inputs *known, struct slot *slot, struct lookup_answer *answer, uint64_t now_us)
{
    struct bytes input = answer->subject.input;
    size_t count;
    answer->want = (struct want_note){.input = digest_of(input), .entry = "unnamed"};
    if (local_reader_result(known->reader, &answer->want.input, input.size, known->result, &count)) {
        keep_result(known, slot, count);
        slot->due_us = now_us + REFRESH_US;
    } else {
        uint64_t wait_us = (uint64_t)FIRST_RETRY_US << slot->misses;
        slot->misses += wait_us < REFRESH_US;
        slot->due_us = now_us + wait_us;
        answer->wanted = now_us >= known->want_due_us;
        known->want_due_us = answer->wanted ? now_us + WANT_EVERY_US : known->want_due_us;
    }
    uint64_t took_us = clock_monotonic_us() - now_us;
    known->query_due_us = now_us + (took_us < FIRST_RETRY_US ? took_us * REST_PER_QUERY : FIRST_RETRY_US);
}

struct lookup_answer known_inputs_pick(struct known_inputs *known, struct bytes input, uint64_t hash,
                                       uint64_t now_us, bool *is_first_hit)
{
    struct slot *slot = slot_for(known, hash, input.size);
    struct lookup_answer answer = {.subject.input = input,
                                   .first_pick = slot->hash != hash || slot->size != input.size};
    if (answer.first_pick) { /* it may be a stacked mutant, which never comes again */
        drop_relations(known, slot);
        *slot = (struct slot){.hash = hash, .size = (uint32_t)input.size};
    } else if (now_us >= slot->due_us && now_us >= known->query_due_us) {
        ask(known, slot, &answer, now_us);
    }
    *is_first_hit = slot->count && !slot->has_hit;
    slot->has_hit |= *is_first_hit;
    slot->picked_us = now_us;
    answer.subject = (struct annotated){input, slot->relations, slot->count};
    answer.source = slot->count ? SOURCE_RESULT : SOURCE_NONE;
    return answer;
}
