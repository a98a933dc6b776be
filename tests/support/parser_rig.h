/* An executor for a parser that runs in the test's own process. Each of the parser's CHECKs is a branch, with
 * some edges for either way, as if it were instrumented. */
#pragma once

#include "tests/support/unit.h"

#include <string.h>

#include "analyzer/search/search.h"

enum { RIG_LINES = 512, RIG_EDGES_PER_WAY = 3, RIG_EDGES = 2 * RIG_LINES * RIG_EDGES_PER_WAY + 1 };

#define CHECK(condition) rig_branch(__LINE__, (condition))

static struct {
    void (*parse)(struct bytes input);
    uint64_t runs;
    uint8_t ways[2 * RIG_LINES];
    uint32_t edges[RIG_EDGES];
    uint8_t hits[RIG_EDGES];
} rig;

static inline bool rig_branch(unsigned line, bool is_taken)
{
    uint8_t *way = &rig.ways[2 * (line % RIG_LINES) + is_taken];
    *way += *way < UINT8_MAX;
    return is_taken;
}

static inline bool rig_run(void *context, struct bytes input, struct trace *trace, struct err *err)
{
    (void)context, (void)err;
    rig.runs++;
    memset(rig.ways, 0, sizeof rig.ways);
    rig.parse(input);
    *trace = (struct trace){.edges = rig.edges, .hits = rig.hits};
    for (uint32_t way = 0; way < 2 * RIG_LINES; way++)
        for (uint32_t i = 1; rig.ways[way] && i <= RIG_EDGES_PER_WAY; i++) {
            rig.edges[trace->edge_count] = way * RIG_EDGES_PER_WAY + i;
            rig.hits[trace->edge_count++] = rig.ways[way];
        }
    return true;
}

static inline uint64_t rig_runs(const void *context)
{
    (void)context;
    return rig.runs;
}

/* The caller destroys the search before it makes another. */
static inline struct search *rig_search(void (*parse)(struct bytes input))
{
    struct err err;
    rig.parse = parse;
    struct search *search = search_create((struct executor){rig_run, rig_runs, NULL, RIG_EDGES, NULL, NULL},
                                          (struct search_settings){0}, &err);
    assert_non_null(search);
    return search;
}
