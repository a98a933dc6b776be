#include "coordinator/store/facts.h"

#include <stdlib.h>

#include "common/memory.h"
#include "coordinator/store/campaign_id.h"
#include "coordinator/store/coverage.h"

#define FACT(member) #member, offsetof(struct store_facts, member)
#define EDGES_BY(name, finder) name, offsetof(struct store_facts, edges_by[finder])
#define JOBS(name, priority) name, offsetof(struct store_facts, jobs[priority])

static const struct {
    const char *name;
    size_t offset;
} fact_names[] = {
    {FACT(campaign)},
    {FACT(created_ms)},
    {FACT(generation)},
    {FACT(inputs)},
    {FACT(input_bytes)},
    {FACT(inputs_received)},
    {FACT(analyzed)},
    {FACT(with_relations)},
    {FACT(relations)},
    {FACT(incomplete)},
    {FACT(unverified)},
    {FACT(analyses)},
    {FACT(analysis_executions)},
    {FACT(analysis_microseconds)},
    {FACT(background_analyses)},
    {FACT(background_microseconds)},
    {FACT(search_version)},
    {FACT(edges)},
    {FACT(last_edge_ms)},
    {EDGES_BY("edges_by_unknown", FINDER_UNKNOWN)},
    {EDGES_BY("edges_by_seeds", FINDER_SEEDS)},
    {EDGES_BY("edges_by_afl", FINDER_AFL)},
    {EDGES_BY("edges_by_mutator", FINDER_MUTATOR)},
    {EDGES_BY("edges_by_analyzers", FINDER_ANALYZERS)},
    {EDGES_BY("edges_by_engines", FINDER_ENGINES)},
    {FACT(cpu_ms)},
    {FACT(last_edge_cpu_ms)},
    {FACT(last_bug_cpu_ms)},
    {FACT(recount_executions)},
    {FACT(crashes)},
    {FACT(hangs)},
    {FACT(crash_groups)},
    {FACT(announcements)},
    {FACT(abilities)},
    {FACT(is_rechecking)},
    {FACT(unbatched)},
    {FACT(analyzer_finds)},
    {FACT(bad_messages)},
    {FACT(restores_noticed)},
    {FACT(mended)},
    {JOBS("jobs_wanted", PRIORITY_WANTED)},
    {JOBS("jobs_replay", PRIORITY_REPLAY)},
    {JOBS("jobs_new_edges", PRIORITY_NEW_EDGES)},
    {JOBS("jobs_verify_wanted", PRIORITY_VERIFY_WANTED)},
    {JOBS("jobs_ordinary", PRIORITY_ORDINARY)},
    {JOBS("jobs_verify", PRIORITY_VERIFY)},
    {JOBS("jobs_continue", PRIORITY_DEEPEN)},
    {JOBS("jobs_set_aside", PRIORITY_SET_ASIDE)},
    {JOBS("jobs_replay_set_aside", PRIORITY_REPLAY_SET_ASIDE)},
    {JOBS("jobs_outdated", PRIORITY_OUTDATED)},
    {JOBS("jobs_routine", PRIORITY_ROUTINE)},
    {JOBS("jobs_damaged_input", PRIORITY_DAMAGED_INPUT)},
    {JOBS("jobs_damaged_crash", PRIORITY_DAMAGED_CRASH)},
    {JOBS("jobs_recheck", PRIORITY_RECHECK)},
    {JOBS("jobs_regroup", PRIORITY_REGROUP)},
    {JOBS("jobs_sanitize", PRIORITY_SANITIZE)},
    {JOBS("jobs_minimize", PRIORITY_MINIMIZE)},
    {JOBS("jobs_hang", PRIORITY_HANG)},
    {JOBS("jobs_triage_set_aside", PRIORITY_TRIAGE_SET_ASIDE)},
    {FACT(last_outbox_id)},
    {FACT(verify_cursor)},
    {FACT(sweep_cursor)},
    {FACT(input_patrol_cursor)},
    {FACT(crash_patrol_cursor)},
};

_Static_assert(COUNT_OF(fact_names) * sizeof(uint64_t) == sizeof(struct store_facts),
               "every fact needs a name");

static const char get_fact[] = "SELECT value FROM facts WHERE name = ?";
static const char set_fact[] = "INSERT OR REPLACE INTO facts VALUES (?, ?)";

static uint64_t *fact_at(struct store_facts *facts, size_t index)
{
    return (uint64_t *)((char *)facts + fact_names[index].offset);
}

struct bytes store_get_blob(struct store *store, const char *name)
{
    sqlite3_stmt *row = db_row(store->db, get_fact, VALUES(as_text(name)));
    return row ? row_bytes(row, 0) : (struct bytes){0};
}

void store_set_blob(struct store *store, const char *name, struct bytes value)
{
    db_write(store->db, set_fact, VALUES(as_text(name), as_blob(value)));
}

static void load_knowledge(struct store *store)
{
    struct bytes packed = store_get_blob(store, "knowledge");
    store->knowledge->count = store->knowledge->revision = 0;
    if (knowledge_is_valid(packed))
        knowledge_merge(store->knowledge, packed);
    store->saved_revision = store->knowledge->revision;
}

static void save_knowledge(struct store *store)
{
    if (store->knowledge->revision == store->saved_revision)
        return;
    uint8_t *packed = must_alloc(store->knowledge->count, FACT_BYTES);
    store_set_blob(store, "knowledge", (struct bytes){packed, knowledge_pack(store->knowledge, 0, packed)});
    free(packed);
}

static struct digest load_digest(struct store *store, const char *name)
{
    sqlite3_stmt *row = db_row(store->db, get_fact, VALUES(as_text(name)));
    return row ? row_digest(row, 0) : (struct digest){{0}};
}

void facts_reload_caches(struct store *store)
{
    store->build = load_digest(store, "build");
    store->judge = load_digest(store, "judge");
    load_knowledge(store);
    if (store->coverage)
        coverage_reload(store);
    db_release_rows(store->db);
}

void facts_load(struct store *store)
{
    db_script(store->db, "BEGIN");
    for (size_t i = 0; i < COUNT_OF(fact_names); i++)
        *fact_at(&store->facts, i) = db_number(store->db, get_fact, VALUES(as_text(fact_names[i].name)));
    if (db_failed(store->db))
        store->facts = (struct store_facts){0};
    store->saved_facts = store->facts;
    sqlite3_stmt *row =
        db_row(store->db, "SELECT id, epoch, serial FROM epochs ORDER BY id DESC LIMIT 1", NULL);
    if (row) {
        store->mark = (struct mark){row_number(row, 1), row_number(row, 2)};
        store->place = commit_place(row_number(row, 0), store->mark.serial);
    }
    facts_reload_caches(store);
    db_commit(store->db, &(struct err){0});
}

void facts_save(struct store *store)
{
    for (size_t i = 0; i < COUNT_OF(fact_names); i++) {
        uint64_t value = *fact_at(&store->facts, i);
        if (value != *fact_at(&store->saved_facts, i))
            db_write(store->db, set_fact, VALUES(as_text(fact_names[i].name), as_number(value)));
    }
    save_knowledge(store);
}
