#include "coordinator/store/coverage.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "coordinator/store/results.h"
#include "proto/wire/edges.h"

/* Twice AFL++'s largest default map. Edges past it are not counted, which bounds the memory here at 128 MiB.
 */
enum { COUNTED_EDGES = 1 << 24 };

struct coverage {
    uint32_t *smallest; /* by edge: 1 + the size of the smallest input that reaches it, or 0 */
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
    free(coverage->smallest);
    free(coverage->edges);
    coverage->smallest = coverage->edges = NULL;
    coverage->map_size = coverage->edge_count = coverage->edge_capacity = 0;
}

void coverage_destroy(struct coverage *coverage)
{
    if (coverage)
        clear(coverage);
    free(coverage);
}

/* False unless this is now the smallest input for the edge. */
static bool offer(struct coverage *coverage, uint32_t edge, size_t size)
{
    if (edge >= COUNTED_EDGES)
        return false;
    if (edge >= coverage->map_size) {
        size_t old_size = coverage->map_size;
        coverage->smallest =
            must_reserve(coverage->smallest, &coverage->map_size, edge + 1, sizeof(uint32_t));
        memset(coverage->smallest + old_size, 0, (coverage->map_size - old_size) * sizeof(uint32_t));
    }
    if (!coverage->smallest[edge]) {
        coverage->edges = must_reserve(coverage->edges, &coverage->edge_capacity, coverage->edge_count + 1,
                                       sizeof(uint32_t));
        coverage->edges[coverage->edge_count++] = edge;
    } else if (coverage->smallest[edge] <= size + 1) {
        return false;
    }
    coverage->smallest[edge] = (uint32_t)size + 1;
    return true;
}

void coverage_reload(struct store *store)
{
    clear(store->coverage);
    for (sqlite3_stmt *row = db_row(store->db, "SELECT edge, size FROM edges", NULL); row;
         row = db_next(store->db, row))
        offer(store->coverage, (uint32_t)row_number(row, 0), row_number(row, 1));
    store->facts.edges = store->coverage->edge_count;
}

void coverage_add(struct store *store, uint64_t input, size_t size, struct bytes packed_edges,
                  uint64_t unix_ms)
{
    struct edge_reader reader = {.rest = packed_edges};
    for (uint32_t edge; edges_next(&reader, &edge);)
        if (offer(store->coverage, edge, size))
            db_write(store->db, "INSERT OR REPLACE INTO edges VALUES (?, ?, ?)",
                     VALUES(as_number(edge), as_number(input), as_number(size)));
    if (store->coverage->edge_count > store->facts.edges)
        store->facts.last_edge_ms = unix_ms;
    store->facts.edges = store->coverage->edge_count;
}

void coverage_forget(struct store *store)
{
    db_write(store->db, "DELETE FROM edges", NULL);
    clear(store->coverage);
    store->facts.edges = 0;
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
