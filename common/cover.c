#include "common/cover.h"

#include <stdlib.h>

#include "common/memory.h"
#include "proto/wire/edges.h"

#define FOR_EACH_EDGE(edge, candidate, cover)                                                                \
    for (struct edge_reader reader_ = {.rest = (candidate)->edges};                                          \
         edges_next(&reader_, &(edge)) && (edge) < (cover)->map_size;)

struct cover {
    size_t map_size;
    uint32_t *offers; /* by edge: how many candidates reach it */
    uint32_t *taken;  /* and how many chosen ones */
};

struct bid {
    struct cover_candidate *candidate;
    double gain; /* when it was last worked out; it can only have fallen */
};

/* An edge counts for more the fewer reach it: one of those must be taken anyway, and brings common ones
 * along. */
static double gain_of(const struct cover *cover, const struct cover_candidate *candidate)
{
    double gain = 0;
    uint32_t edge;
    FOR_EACH_EDGE (edge, candidate, cover)
        gain += cover->taken[edge] ? 0 : 1.0 / cover->offers[edge];
    return gain;
}

static int best_first(const void *a, const void *b)
{
    const struct bid *left = a, *right = b;
    if (left->gain != right->gain)
        return left->gain > right->gain ? -1 : 1;
    if (left->candidate->size != right->candidate->size)
        return left->candidate->size < right->candidate->size ? -1 : 1;
    return (left->candidate > right->candidate) - (left->candidate < right->candidate);
}

static void sift_down(struct bid *heap, size_t count)
{
    for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && best_first(&heap[child + 1], &heap[child]) < 0;
        if (best_first(&heap[at], &heap[child]) < 0)
            return;
        struct bid parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static void set_chosen(struct cover *cover, struct cover_candidate *candidate, bool is_chosen)
{
    uint32_t edge;
    FOR_EACH_EDGE (edge, candidate, cover)
        cover->taken[edge] += is_chosen ? 1 : UINT32_MAX;
    candidate->is_chosen = is_chosen;
}

static bool is_needed(const struct cover *cover, const struct cover_candidate *candidate)
{
    uint32_t edge;
    FOR_EACH_EDGE (edge, candidate, cover)
        if (cover->taken[edge] == 1)
            return true;
    return false;
}

/* Leaves those that it has dealt with behind the heap, the last of them first. */
static void choose_greedily(struct cover *cover, struct bid *heap, size_t count)
{
    while (count > 0) {
        struct bid best = {heap->candidate, gain_of(cover, heap->candidate)};
        if (best.gain > 0 && best.gain < heap->gain) {
            *heap = best;
        } else {
            if (best.gain > 0)
                set_chosen(cover, best.candidate, true);
            *heap = heap[--count];
            heap[count] = best;
        }
        sift_down(heap, count);
    }
}

void cover_choose(struct cover_candidate *candidates, size_t count, size_t map_size)
{
    struct cover cover = {map_size, must_alloc(map_size, sizeof(uint32_t)),
                          must_alloc(map_size, sizeof(uint32_t))};
    struct bid *bids = must_alloc(count + 1, sizeof *bids);
    uint32_t edge;
    for (size_t i = 0; i < count; i++)
        FOR_EACH_EDGE (edge, &candidates[i], &cover)
            cover.offers[edge]++;
    for (size_t i = 0; i < count; i++)
        bids[i] = (struct bid){&candidates[i], gain_of(&cover, &candidates[i])};
    qsort(bids, count, sizeof *bids, best_first);
    choose_greedily(&cover, bids, count);
    for (size_t i = 0; i < count; i++)
        if (bids[i].candidate->is_chosen && !is_needed(&cover, bids[i].candidate))
            set_chosen(&cover, bids[i].candidate, false);
    free(bids);
    free(cover.offers);
    free(cover.taken);
}
