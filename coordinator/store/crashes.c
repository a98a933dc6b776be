#include "coordinator/store/crashes.h"

#include "coordinator/store/jobs.h"

uint64_t crashes_find(struct store *store, const struct digest *digest, enum outcome outcome)
{
    return db_number(store->db, "SELECT id FROM crashes WHERE digest = ? AND outcome = ?",
                     VALUES(as_digest(digest), as_number(outcome)));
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
    if (crash && outcome == OUTCOME_HANG) {
        store->facts.hangs++;
    } else if (crash) {
        store->facts.crashes++;
        jobs_add(store, (struct task){JOB_REPLAY, crash}, PRIORITY_REPLAY, 0);
    }
    return crash;
}

struct bytes crashes_content(struct store *store, uint64_t crash)
{
    sqlite3_stmt *row =
        db_row(store->db, "SELECT content FROM crashes WHERE id = ?", VALUES(as_number(crash)));
    return row ? row_bytes(row, 0) : (struct bytes){0};
}

static uint64_t group_for(struct store *store, const char *signature, uint64_t seen_ms)
{
    uint64_t group =
        db_number(store->db, "SELECT id FROM crash_groups WHERE signature = ?", VALUES(as_text(signature)));
    if (group)
        return group;
    store->facts.crash_groups++;
    return db_insert(store->db,
                     "INSERT INTO crash_groups VALUES (NULL, ?1, 0, ?2, ?2, 0, 0, 0, 0, 0, 0, '', '', '')",
                     VALUES(as_text(signature), as_number(seen_ms)));
}

void crashes_record_replay(struct store *store, uint64_t crash, const struct replay *replay)
{
    sqlite3_stmt *row = db_row(store->db, "SELECT size, added FROM crashes WHERE id = ? AND crash_group = 0",
                               VALUES(as_number(crash)));
    if (!row)
        return;
    uint64_t size = row_number(row, 0), seen_ms = row_number(row, 1);
    uint64_t group = group_for(store, replay->signature, seen_ms);
    db_write(store->db, "UPDATE crashes SET crash_group = ?, runs = ?, reproduced = ? WHERE id = ?",
             VALUES(as_number(group), as_number(replay->runs), as_number(replay->crashes), as_number(crash)));
    db_write(
        store->db,
        "UPDATE crash_groups SET inputs = inputs + 1, first_seen = min(first_seen, ?2),"
        " last_seen = max(last_seen, ?2), runs = runs + ?3, reproduced = reproduced + ?4 WHERE id = ?1",
        VALUES(as_number(group), as_number(seen_ms), as_number(replay->runs), as_number(replay->crashes)));
    db_write(store->db,
             "UPDATE crash_groups SET smallest = ?2, smallest_size = ?3, signal = ?4, title = ?5,"
             " command = ?6, report = ?7 WHERE id = ?1 AND (smallest = 0 OR smallest_size > ?3)",
             VALUES(as_number(group), as_number(crash), as_number(size), as_number(replay->signal),
                    as_text(replay->title), as_text(replay->command), as_text(replay->report)));
}
