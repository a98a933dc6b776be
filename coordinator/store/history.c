#include "coordinator/store/history.h"

#include "coordinator/store/jobs.h"

enum { RECENT_SAMPLES = MAX_HISTORY_SAMPLES / 2, THINNED_SAMPLES = MAX_HISTORY_SAMPLES / 4 };

/* Leaves the recent samples alone, and of the older ones keeps one for each equal stretch of time. */
static void thin(struct store *store)
{
    uint64_t first_ms = db_number(store->db, "SELECT min(time) FROM history", NULL);
    uint64_t recent_ms = db_number(store->db, "SELECT time FROM history ORDER BY time DESC LIMIT 1 OFFSET ?",
                                   VALUES(as_number(RECENT_SAMPLES)));
    /* Stretches that only ever double nest in one another, so what was kept before is not thinned out of
     * turn. */
    uint64_t stretch_ms = 1;
    while (stretch_ms < (recent_ms - first_ms) / THINNED_SAMPLES)
        stretch_ms *= 2;
    db_write(store->db,
             "DELETE FROM history WHERE time < ?1 AND time NOT IN"
             " (SELECT min(time) FROM history WHERE time < ?1 GROUP BY time / ?2)",
             VALUES(as_number(recent_ms), as_number(stretch_ms)));
}

void history_add(struct store *store, uint64_t unix_ms, uint64_t executions, uint64_t executions_per_second)
{
    struct store_facts *facts = &store->facts;
    if (facts->unverified)
        facts->recount_executions = executions;
    db_write(store->db, "INSERT OR REPLACE INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
             VALUES(as_number(unix_ms), as_number(facts->edges), as_number(facts->inputs),
                    as_number(facts->analyzed), as_number(jobs_pending_count(store)),
                    as_number(facts->crashes), as_number(executions), as_number(executions_per_second)));
    if (db_number(store->db, "SELECT count(*) FROM history", NULL) > MAX_HISTORY_SAMPLES)
        thin(store);
}

bool history_next(struct store *store, uint64_t after_ms, struct history_sample *sample)
{
    sqlite3_stmt *row = db_row(store->db,
                               "SELECT time, edges, executions_per_second, pending, inputs, analyzed, crashes"
                               " FROM history WHERE time > ? ORDER BY time LIMIT 1",
                               VALUES(as_number(after_ms)));
    if (row)
        *sample = (struct history_sample){row_number(row, 0), row_number(row, 1), row_number(row, 2),
                                          row_number(row, 3), row_number(row, 4), row_number(row, 5),
                                          row_number(row, 6)};
    return row != NULL;
}

bool history_point_by(struct store *store, uint64_t executions, uint64_t earliest,
                      struct history_point *point)
{
    sqlite3_stmt *row = db_row(store->db,
                               "SELECT executions, edges FROM history WHERE executions > ?2 AND edges > 0"
                               " ORDER BY abs(executions - ?1), time DESC LIMIT 1",
                               VALUES(as_number(executions), as_number(earliest)));
    if (row)
        *point = (struct history_point){row_number(row, 0), row_number(row, 1)};
    return row != NULL;
}

uint64_t history_last_speed(struct store *store)
{
    return db_number(store->db,
                     "SELECT executions_per_second FROM history WHERE executions_per_second > 0"
                     " ORDER BY time DESC LIMIT 1",
                     NULL);
}
