#include "coordinator/server/sharing.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/watch/names.h"
#include "coordinator/store/corpus.h"
#include "coordinator/store/results.h"
#include "proto/wire/edges.h"

enum {
    INPUTS_PER_CALL = 1024,
    PATIENCE_MS = 20000, /* for an input's analysis; a backlog must not hold up all sharing */
};

enum verdict { WAIT, SHARE, WITHHOLD };

void sharing_clear(struct sharing *sharing)
{
    free(sharing->shared.bytes);
    free(sharing->reached.bytes);
    memset(sharing, 0, sizeof *sharing);
}

static bool has_bit(const struct bit_set *set, uint64_t bit)
{
    return bit / 8 < set->size && set->bytes[bit / 8] >> bit % 8 & 1;
}

static void set_bit(struct bit_set *set, uint64_t bit)
{
    size_t old_size = set->size;
    set->bytes = must_reserve(set->bytes, &set->size, bit / 8 + 1, 1);
    memset(set->bytes + old_size, 0, set->size - old_size);
    set->bytes[bit / 8] |= (uint8_t)(1U << bit % 8);
}

/* Returns whether any was new. */
static bool add_edges(struct bit_set *reached, struct bytes packed)
{
    bool is_any_new = false;
    struct edge_reader reader = {.rest = packed};
    for (uint32_t edge; edges_next(&reader, &edge);) {
        if (!has_bit(reached, edge)) {
            set_bit(reached, edge);
            is_any_new = true;
        }
    }
    return is_any_new;
}

/* Without its edges, the word of the fuzzer that found it must do. With no analyzer, there is no better
 * choice to come, and every input is shared. */
static enum verdict judge(struct sharing *sharing, struct store *store, uint64_t input, bool has_analyzer,
                          uint64_t unix_ms)
{
    struct result_row result;
    bool is_current = results_get(store, input, &result) && result_is_current(store, &result);
    bool has_run_well = is_current && result.outcome == OUTCOME_OK;
    struct bytes edges = has_run_well ? results_edges(store, input) : (struct bytes){0};
    if (edges.size)
        return add_edges(&sharing->reached, edges) ? SHARE : WITHHOLD;
    struct listed_input listed;
    if (!has_analyzer || !corpus_describe(store, input, &listed))
        return SHARE;
    if (!is_current && unix_ms - listed.provenance.unix_ms < PATIENCE_MS)
        return WAIT;
    return name_may_have_new_edge(listed.provenance.name) ? SHARE : WITHHOLD;
}

bool sharing_advance(struct sharing *sharing, struct store *store, bool has_analyzer, uint64_t unix_ms)
{
    if (sharing->generation != store->facts.generation) {
        sharing_clear(sharing);
        sharing->generation = store->facts.generation;
    }
    for (int i = 0; i < INPUTS_PER_CALL && sharing->decided < store->facts.inputs; i++) {
        enum verdict verdict = judge(sharing, store, sharing->decided + 1, has_analyzer, unix_ms);
        if (verdict == WAIT || store_failed(store))
            return false;
        sharing->decided++;
        if (verdict == SHARE)
            set_bit(&sharing->shared, sharing->decided);
    }
    return sharing->decided < store->facts.inputs;
}

bool sharing_includes(const struct sharing *sharing, uint64_t input)
{
    return has_bit(&sharing->shared, input);
}

bool sharing_has_given_up_on(struct store *store, uint64_t input, uint64_t unix_ms)
{
    struct listed_input listed;
    return corpus_describe(store, input, &listed) && unix_ms - listed.provenance.unix_ms >= PATIENCE_MS &&
           !name_may_have_new_edge(listed.provenance.name);
}
