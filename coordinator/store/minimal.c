#include "coordinator/store/minimal.h"

#include <stdlib.h>

#include "common/cover.h"
#include "common/memory.h"
#include "common/watch/names.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/results.h"
#include "proto/wire/edges.h"

/* The smallest input for each edge would do, but late inputs often reach the edges of several early ones. */
enum { NEWEST_CANDIDATES = 4096 };

struct choice {
    struct store *store;
    struct cover_candidate *candidates;
    size_t count, capacity;
    bool *lacks_input; /* by edge: the campaign reaches it, and no candidate so far does */
    size_t map_size, lacking;
};

static bool is_usable(struct store *store, uint64_t input)
{
    struct digest digest = corpus_get(store, input).digest;
    return !crashes_find_any(store, &digest) && corpus_content(store, input).data;
}

static void consider(struct choice *choice, uint64_t input)
{
    struct result_row result;
    if (!results_get(choice->store, input, &result) || !result_is_current(choice->store, &result) ||
        result.outcome != OUTCOME_OK || !is_usable(choice->store, input))
        return;
    size_t size = corpus_get(choice->store, input).size;
    struct edge_reader reader = {.rest = results_edges(choice->store, input)};
    choice->candidates =
        must_reserve(choice->candidates, &choice->capacity, choice->count + 1, sizeof *choice->candidates);
    choice->candidates[choice->count++] =
        (struct cover_candidate){.id = input,
                                 .size = size,
                                 .edges = {must_copy(reader.rest.data, reader.rest.size), reader.rest.size}};
    for (uint32_t edge; edges_next(&reader, &edge) && edge < choice->map_size;) {
        choice->lacking -= choice->lacks_input[edge];
        choice->lacks_input[edge] = false;
    }
}

/* Returns how many there are. */
static size_t load_edges(struct choice *choice)
{
    struct db *db = choice->store->db;
    choice->map_size = 1 + db_number(db, "SELECT max(edge) FROM edges WHERE edge BETWEEN 0 AND ?",
                                     VALUES(as_number(MAX_EDGE)));
    choice->lacks_input = must_alloc(choice->map_size, sizeof(bool));
    sqlite3_stmt *row = db_row(db, "SELECT edge FROM edges WHERE edge BETWEEN 0 AND ?",
                               VALUES(as_number(choice->map_size - 1)));
    for (; row; row = db_next(db, row), choice->lacking++)
        choice->lacks_input[row_number(row, 0)] = true;
    return choice->lacking;
}

static void consider_likely(struct choice *choice)
{
    struct db *db = choice->store->db;
    sqlite3_stmt *row =
        db_row(db,
               "SELECT input FROM edges UNION SELECT id FROM inputs"
               " WHERE id > (SELECT max(id) FROM inputs) - ? AND size <= (SELECT max(size) FROM edges)",
               VALUES(as_number(NEWEST_CANDIDATES)));
    for (; row; row = db_next(db, row))
        consider(choice, row_number(row, 0));
}

static bool fills_a_lack(const struct choice *choice, struct bytes edges)
{
    struct edge_reader reader = {.rest = edges};
    for (uint32_t edge; edges_next(&reader, &edge) && edge < choice->map_size;)
        if (choice->lacks_input[edge])
            return true;
    return false;
}

/* Only an edge whose smallest input cannot be used makes it read all results. */
static void consider_stand_ins(struct choice *choice)
{
    struct db *db = choice->store->db;
    sqlite3_stmt *row = db_row(db, "SELECT input, edges FROM results", NULL);
    for (; row && choice->lacking; row = db_next(db, row))
        if (fills_a_lack(choice, row_bytes(row, 1)))
            consider(choice, row_number(row, 0));
    db_end_rows(row);
}

static void keep(struct minimal_corpus *corpus, size_t *capacity, uint64_t input)
{
    corpus->inputs = must_reserve(corpus->inputs, capacity, corpus->count + 1, sizeof *corpus->inputs);
    corpus->inputs[corpus->count++] = input;
}

/* For these the word of the fuzzer must do. Trimming leaves an input's edges as they were. */
static void keep_unanalyzed(struct store *store, struct minimal_corpus *corpus, size_t *capacity)
{
    if (store->facts.analyzed >= store->facts.inputs && !store->facts.unverified)
        return;
    sqlite3_stmt *row = db_row(store->db,
                               "SELECT id, name FROM inputs LEFT JOIN results ON input = id"
                               " WHERE NOT untrimmed AND NOT ifnull(generation = ?1 AND ?1 OR outcome, 0)",
                               VALUES(as_number(store->facts.generation)));
    for (; row; row = db_next(store->db, row)) {
        if (name_may_have_new_edge(row_text(row, 1)) && is_usable(store, row_number(row, 0))) {
            keep(corpus, capacity, row_number(row, 0));
            corpus->unanalyzed++;
        }
    }
}

static int by_id(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

struct minimal_corpus minimal_corpus_choose(struct store *store)
{
    struct choice choice = {.store = store};
    struct minimal_corpus corpus = {0};
    size_t capacity = 0;
    db_script(store->db, "BEGIN"); /* an input that is analyzed meanwhile must be in one part or the other */
    size_t edges = load_edges(&choice);
    consider_likely(&choice);
    consider_stand_ins(&choice);
    keep_unanalyzed(store, &corpus, &capacity);
    db_commit(store->db, &(struct err){0});
    cover_choose(choice.candidates, choice.count, choice.map_size);
    for (size_t i = 0; i < choice.count; i++) {
        if (choice.candidates[i].is_chosen)
            keep(&corpus, &capacity, choice.candidates[i].id);
        free((void *)choice.candidates[i].edges.data);
    }
    if (corpus.count)
        qsort(corpus.inputs, corpus.count, sizeof *corpus.inputs, by_id);
    corpus.edges = edges - choice.lacking;
    corpus.left_out = choice.lacking;
    free(choice.candidates);
    free(choice.lacks_input);
    return corpus;
}
