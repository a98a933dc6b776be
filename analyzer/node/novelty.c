#include "analyzer/node/novelty.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/memory.h"
#include "proto/wire/edges.h"

enum { SEEN_ENDING = 1, SEEN_CRASHING = 2, SEEN_HANGING = 4 };

struct novelty {
    size_t map_size;
    _Atomic uint8_t seen[];
};

struct novelty *novelty_create(size_t map_size)
{
    struct novelty *novelty = must_alloc(1, sizeof *novelty + map_size);
    novelty->map_size = map_size;
    return novelty;
}

void novelty_destroy(struct novelty *novelty)
{
    free(novelty);
}

size_t novelty_map_size(const struct novelty *novelty)
{
    return novelty->map_size;
}

void novelty_learn(struct novelty *novelty, struct bytes packed)
{
    struct edge_reader reader = {.rest = packed};
    for (uint32_t edge; edges_next(&reader, &edge) && edge < novelty->map_size;)
        atomic_fetch_or(&novelty->seen[edge], SEEN_ENDING | SEEN_HANGING);
}

void novelty_forget(struct novelty *novelty)
{
    for (size_t edge = 0; edge < novelty->map_size; edge++)
        atomic_store_explicit(&novelty->seen[edge], 0, memory_order_relaxed);
}

/* This runs once per execution, and nearly always only reads. */
bool novelty_claim(struct novelty *novelty, const struct trace *trace)
{
    static const struct {
        uint8_t tested, set;
    } marks[] = {
        [OUTCOME_OK] = {SEEN_ENDING, SEEN_ENDING | SEEN_HANGING},
        [OUTCOME_CRASH] = {SEEN_CRASHING, SEEN_CRASHING},
        [OUTCOME_HANG] = {SEEN_HANGING, SEEN_HANGING},
    };
    uint8_t tested = marks[trace->outcome].tested, set = marks[trace->outcome].set;
    const uint32_t *edges = trace->edges;
    bool is_new = false;
    for (size_t i = 0, count = trace->edge_count; i < count; i++) {
        _Atomic uint8_t *seen = &novelty->seen[edges[i]];
        if (!(atomic_load_explicit(seen, memory_order_relaxed) & tested))
            is_new |= !(atomic_fetch_or(seen, set) & tested);
    }
    return is_new;
}
