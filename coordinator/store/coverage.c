#include "coordinator/store/coverage.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/watch/names.h"
#include "coordinator/store/corpus.h"
#include "coordinator/store/results.h"
#include "proto/wire/edges.h"

/* Twice AFL++'s largest default map. Edges past it are not counted, which bounds the memory here at 256 MiB.
 */
enum { COUNTED_EDGES = 1 << 24 };

/* Of the inputs that reach one edge. */
struct reach {
    uint32_t smallest : 24; /* 1 + the least size; 0 if there is none */
    uint32_t finder : 8;
    uint32_t first; /* the earliest to arrive; 0 if the edge was stored before format 5 */
};

struct coverage {
    struct reach *map; /* by edge */
    size_t map_size;
    uint32_t *edges;
    size_t edge_count, edge_capacity;
};

struct coverage *coverage_create(void)
{
    return must_alloc(1, sizeof(struct coverage));
}

static void clear(struct coverage *coverage)
{
    free(coverage->map);
    free(coverage->edges);
    memset(coverage, 0, sizeof *coverage);
}

void coverage_destroy(struct coverage *coverage)
{
    if (coverage)
        clear(coverage);
    free(coverage);
}

static void add_edge(struct coverage *coverage, uint32_t edge, struct reach reach)
{
    size_t old_size = coverage->map_size;
    coverage->map = must_reserve(coverage->map, &coverage->map_size, edge + 1, sizeof *coverage->map);
    memset(coverage->map + old_size, 0, (coverage->map_size - old_size) * sizeof *coverage->map);
    coverage->map[edge] = reach;
    coverage->edges =
        must_reserve(coverage->edges, &coverage->edge_capacity, coverage->edge_count + 1, sizeof(uint32_t));
    coverage->edges[coverage->edge_count++] = edge;
}

void coverage_reload(struct store *store)
{
    clear(store->coverage);
    memset(store->facts.edges_by, 0, sizeof store->facts.edges_by);
    sqlite3_stmt *row =
        db_row(store->db, "SELECT edge, size, finder, first FROM edges WHERE edge BETWEEN 0 AND ?",
               VALUES(as_number(COUNTED_EDGES - 1)));
    for (; row; row = db_next(store->db, row)) {
        struct reach reach = {(uint32_t)row_number(row, 1) + 1, row_number(row, 2) % FINDER_COUNT,
                              (uint32_t)row_number(row, 3)};
        add_edge(store->coverage, (uint32_t)row_number(row, 0), reach);
        store->facts.edges_by[reach.finder]++;
    }
    store->facts.edges = store->coverage->edge_count;
}

static enum finder finder_of(struct store *store, uint64_t input)
{
    struct listed_input listed;
    const char *name = corpus_describe(store, input, &listed) ? listed.provenance.name : "";
    if (!*name || strstr(name, ",sync:"))
        return FINDER_UNKNOWN;
    const char *stage = strstr(name, "op:");
    if (!stage || provenance_is_given(&listed.provenance))
        return FINDER_SEEDS;
    if (strstr(stage, ENGINE_FIND_PREFIX) == stage)
        return FINDER_ENGINES;
    if (strstr(stage, "op:shiftwork") == stage)
        return FINDER_MUTATOR;
    return strstr(stage, ANALYZER_FIND_NAME) == stage ? FINDER_ANALYZERS : FINDER_AFL;
}

/* Inputs are not analyzed in the order of their arrival, so the credit for an edge can move to an earlier
 * one. */
static void note_reach(struct store *store, uint32_t edge, uint64_t input, struct reach offered)
{
    struct coverage *coverage = store->coverage;
    if (edge >= coverage->map_size || !coverage->map[edge].smallest) {
        add_edge(coverage, edge, offered);
        store->facts.edges_by[offered.finder]++;
        db_write(store->db, "INSERT OR REPLACE INTO edges VALUES (?1, ?2, ?3, ?2, ?4)",
                 VALUES(as_number(edge), as_number(input), as_number(offered.smallest - 1U),
                        as_number(offered.finder)));
        return;
    }
    struct reach *known = &coverage->map[edge];
    if (offered.smallest < known->smallest) {
        known->smallest = offered.smallest;
        db_write(store->db, "UPDATE edges SET input = ?, size = ? WHERE edge = ?",
                 VALUES(as_number(input), as_number(offered.smallest - 1U), as_number(edge)));
    }
    if (offered.first < known->first) {
        store->facts.edges_by[known->finder]--;
        store->facts.edges_by[offered.finder]++;
        *known = (struct reach){known->smallest, offered.finder, offered.first};
        db_write(store->db, "UPDATE edges SET first = ?, finder = ? WHERE edge = ?",
                 VALUES(as_number(input), as_number(offered.finder), as_number(edge)));
    }
}

void coverage_add(struct store *store, uint64_t input, size_t size, struct bytes packed_edges,
                  uint64_t unix_ms)
{
    struct reach offered = {(uint32_t)size + 1, finder_of(store, input), (uint32_t)input};
    struct edge_reader reader = {.rest = packed_edges};
    for (uint32_t edge; edges_next(&reader, &edge) && edge < COUNTED_EDGES;)
        note_reach(store, edge, input, offered);
    if (store->coverage->edge_count > store->facts.edges) {
        store->facts.last_edge_ms = unix_ms;
        store->facts.last_edge_cpu_ms = store->facts.cpu_ms;
    }
    store->facts.edges = store->coverage->edge_count;
}

size_t coverage_count_first_reached(struct store *store, uint64_t input)
{
    size_t count = 0;
    struct edge_reader reader = {.rest = results_edges(store, input)};
    for (uint32_t edge; edges_next(&reader, &edge) && edge < store->coverage->map_size;)
        count += store->coverage->map[edge].first == input;
    return count;
}

void coverage_forget(struct store *store)
{
    db_write(store->db, "DELETE FROM edges", NULL);
    coverage_reload(store);
}

const uint32_t *coverage_edges(const struct store *store)
{
    return store->coverage->edges;
}

uint64_t *coverage_cover(struct store *store, size_t *count)
{
    size_t map_size = store->coverage->map_size, capacity = 0;
    bool *covered = must_alloc(map_size, sizeof *covered);
    uint64_t *cover = NULL;
    *count = 0;
    /* An input that only a large one can stand in for goes first: it brings many easier edges with it. */
    sqlite3_stmt *row = db_row(store->db, "SELECT edge, input FROM edges ORDER BY size DESC, input", NULL);
    for (; row; row = db_next(store->db, row)) {
        uint64_t input = row_number(row, 1);
        if (row_number(row, 0) >= map_size || covered[row_number(row, 0)] ||
            (*count && cover[*count - 1] == input))
            continue;
        cover = must_reserve(cover, &capacity, *count + 1, sizeof *cover);
        cover[(*count)++] = input;
        struct edge_reader reader = {.rest = results_edges(store, input)};
        for (uint32_t edge; edges_next(&reader, &edge) && edge < map_size;)
            covered[edge] = true;
    }
    free(covered);
    return cover;
}
