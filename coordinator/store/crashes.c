#include "coordinator/store/crashes.h"

#include "coordinator/store/damage.h"

uint64_t crashes_find(struct store *store, const struct digest *digest, enum outcome outcome)
{
    return db_number(store->db, "SELECT id FROM crashes WHERE digest = ? AND outcome = ?",
                     VALUES(as_digest(digest), as_number(outcome)));
}

uint64_t crashes_find_any(struct store *store, const struct digest *digest)
{
    uint64_t crash = crashes_find(store, digest, OUTCOME_CRASH);
    return crash ? crash : crashes_find(store, digest, OUTCOME_HANG);
}

uint64_t crashes_add(struct store *store, const struct digest *digest, struct bytes content,
                     enum outcome outcome, const struct provenance *provenance)
{
    uint64_t crash = db_insert(
        store->db,
        "INSERT OR IGNORE INTO crashes (digest, outcome, size, added, host, instance, name, content)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        VALUES(as_digest(digest), as_number(outcome), as_number(content.size), as_number(provenance->unix_ms),
               as_text(provenance->host), as_text(provenance->instance), as_text(provenance->name),
               as_blob(content)));
    if (crash) {
        ++*(outcome == OUTCOME_HANG ? &store->facts.hangs : &store->facts.crashes);
        crashes_queue_replay(store, crash);
    }
    return crash;
}

void crashes_queue_replay(struct store *store, uint64_t crash)
{
    struct crash_row row;
    if (crashes_get(store, crash, &row))
        jobs_add(store, (struct task){JOB_REPLAY, crash},
                 row.outcome == OUTCOME_HANG ? PRIORITY_HANG
                 : row.group                 ? PRIORITY_REGROUP
                                             : PRIORITY_REPLAY,
                 0);
}

struct bytes crashes_content(struct store *store, uint64_t crash)
{
    return damage_read(store, (struct task){JOB_REPLAY, crash});
}

bool crashes_get(struct store *store, uint64_t crash, struct crash_row *found)
{
    sqlite3_stmt *row = db_row(
        store->db,
        "SELECT digest, outcome, size, crash_group, host, instance, name, added FROM crashes WHERE id = ?",
        VALUES(as_number(crash)));
    if (row)
        *found =
            (struct crash_row){row_digest(row, 0),
                               row_number(row, 1) == OUTCOME_HANG ? OUTCOME_HANG : OUTCOME_CRASH,
                               row_number(row, 2),
                               row_number(row, 3),
                               {row_text(row, 4), row_text(row, 5), row_text(row, 6), row_number(row, 7)}};
    return row != NULL;
}
