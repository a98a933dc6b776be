#include "coordinator/status/outlook.h"

#include <math.h>

#include "coordinator/status/document.h"

enum {
    S_PER_DAY = 86400,
    FURTHEST_MEASURED = 7, /* the error is known for going on this many times as long as so far */
    SHORTEST_STRETCH = 50, /* one over the least share of the campaign that shows a trend */
};

bool outlook_estimate(struct history_point earlier, struct history_point now, double more, double *edges)
{
    if (!earlier.executions || now.executions <= earlier.executions + now.executions / SHORTEST_STRETCH)
        return false;
    double gained = now.edges > earlier.edges ? (double)(now.edges - earlier.edges) : 0;
    double so_far = (double)now.executions;
    *edges = gained * log1p(more / so_far) / log(so_far / (double)earlier.executions);
    return true;
}

static json_t *next_day_json(struct store *store, const struct fleet *fleet)
{
    struct history_point earlier, now = {fleet->totals.workers.executions, store->facts.edges};
    if (!now.edges || store->facts.unverified ||
        !history_point_by(store, now.executions / 2, store->facts.recount_executions, &earlier))
        return json_null();
    uint64_t speed = fleet_executions_per_second(fleet);
    double edges, more = (double)(speed ? speed : history_last_speed(store)) * S_PER_DAY;
    if (more == 0 || !outlook_estimate(earlier, now, more, &edges))
        return json_null();
    return json_pack("{s:I, s:b}", "edges", (json_int_t)llround(edges), "too_early",
                     more > FURTHEST_MEASURED * (double)now.executions);
}

static json_t *cpu_since(const struct store_facts *facts, bool has_happened, uint64_t then_ms)
{
    return has_happened ? json_integer(whole(facts->cpu_ms - then_ms)) : json_null();
}

json_t *outlook_json(struct store *store, const struct fleet *fleet)
{
    const struct store_facts *facts = &store->facts;
    return json_pack("{s:I, s:o, s:o, s:o}", "cpu_ms", whole(facts->cpu_ms), "cpu_ms_since_edge",
                     cpu_since(facts, facts->edges, facts->last_edge_cpu_ms), "cpu_ms_since_bug",
                     cpu_since(facts, facts->crash_groups, facts->last_bug_cpu_ms), "next_day",
                     next_day_json(store, fleet));
}

json_t *outlook_credit_json(const struct store_facts *facts)
{
    static const char *const keys[FINDER_COUNT] = {"unknown", "seeds",     "afl",
                                                   "mutator", "analyzers", "other_engines"};
    json_t *credit = json_object();
    uint64_t left = facts->edges; /* an earlier format has no credit to read */
    for (enum finder finder = FINDER_SEEDS; finder < FINDER_COUNT; finder++) {
        json_object_set_new(credit, keys[finder], json_integer(whole(facts->edges_by[finder])));
        left -= facts->edges_by[finder];
    }
    json_object_set_new(credit, keys[FINDER_UNKNOWN], json_integer(whole(left)));
    return credit;
}
