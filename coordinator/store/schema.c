#include "coordinator/store/schema.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "coordinator/store/store.h"

enum { APPLICATION_ID = 0x53484657 }; /* "SHFW" */

/* docs/storage.md explains each table. Times are Unix milliseconds. Blobs come last in a row, so that
 * reading the other columns never follows an overflow chain. */
static const char first_format[] =
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE epochs (id INTEGER PRIMARY KEY, epoch INTEGER NOT NULL UNIQUE, serial INTEGER NOT NULL);"

    "CREATE TABLE inputs (id INTEGER PRIMARY KEY, prefix INTEGER NOT NULL, digest BLOB NOT NULL,"
    " size INTEGER NOT NULL, parent INTEGER NOT NULL, untrimmed INTEGER NOT NULL, added INTEGER NOT NULL,"
    " host TEXT NOT NULL, instance TEXT NOT NULL, name TEXT NOT NULL);"
    "CREATE INDEX inputs_by_prefix ON inputs (prefix);"
    "CREATE TABLE contents (input INTEGER PRIMARY KEY, content BLOB NOT NULL);"
    "CREATE TABLE wanted (input INTEGER PRIMARY KEY);"

    "CREATE TABLE results (input INTEGER PRIMARY KEY, generation INTEGER NOT NULL, job INTEGER NOT NULL,"
    " outcome INTEGER NOT NULL, complete INTEGER NOT NULL, rounds INTEGER NOT NULL,"
    " executions INTEGER NOT NULL, microseconds INTEGER NOT NULL, relation_count INTEGER NOT NULL,"
    " relations BLOB NOT NULL, edges BLOB NOT NULL, memo BLOB NOT NULL);"
    "CREATE INDEX results_with_relations ON results (input) WHERE relation_count > 0;"
    "CREATE TABLE sketches (hash INTEGER PRIMARY KEY, input INTEGER NOT NULL);"
    "CREATE TABLE edges (edge INTEGER PRIMARY KEY, input INTEGER NOT NULL, size INTEGER NOT NULL);"

    "CREATE TABLE jobs (kind INTEGER, subject INTEGER, priority INTEGER NOT NULL, turn INTEGER NOT NULL,"
    " suspicion INTEGER NOT NULL DEFAULT 0, reason TEXT NOT NULL DEFAULT '',"
    " PRIMARY KEY (kind, subject)) WITHOUT ROWID;"
    "CREATE INDEX jobs_in_order ON jobs (priority, turn, subject, suspicion);"

    "CREATE TABLE crashes (id INTEGER PRIMARY KEY, digest BLOB NOT NULL, outcome INTEGER NOT NULL,"
    " size INTEGER NOT NULL, added INTEGER NOT NULL, host TEXT NOT NULL, instance TEXT NOT NULL,"
    " name TEXT NOT NULL, crash_group INTEGER NOT NULL DEFAULT 0, runs INTEGER NOT NULL DEFAULT 0,"
    " reproduced INTEGER NOT NULL DEFAULT 0, content BLOB NOT NULL, UNIQUE (digest, outcome));"
    "CREATE TABLE crash_groups (id INTEGER PRIMARY KEY, signature TEXT NOT NULL UNIQUE,"
    " inputs INTEGER NOT NULL, first_seen INTEGER NOT NULL, last_seen INTEGER NOT NULL,"
    " runs INTEGER NOT NULL, reproduced INTEGER NOT NULL, smallest INTEGER NOT NULL,"
    " smallest_size INTEGER NOT NULL, announced INTEGER NOT NULL DEFAULT 0, signal INTEGER NOT NULL,"
    " title TEXT NOT NULL, command TEXT NOT NULL, report TEXT NOT NULL);"

    "CREATE TABLE nodes (id INTEGER PRIMARY KEY AUTOINCREMENT, node INTEGER NOT NULL UNIQUE,"
    " first_seen INTEGER NOT NULL, last_seen INTEGER NOT NULL, said_goodbye INTEGER NOT NULL,"
    " joined INTEGER NOT NULL, address TEXT NOT NULL, key_name TEXT NOT NULL, hello BLOB NOT NULL,"
    " report BLOB NOT NULL);"
    "CREATE TABLE holdings (input INTEGER, node INTEGER, PRIMARY KEY (input, node)) WITHOUT ROWID;"
    "CREATE TABLE outbox (node INTEGER, id INTEGER, input INTEGER NOT NULL,"
    " PRIMARY KEY (node, id)) WITHOUT ROWID;"
    "CREATE TABLE finds (id INTEGER PRIMARY KEY AUTOINCREMENT, outcome INTEGER NOT NULL,"
    " subject INTEGER NOT NULL, parent INTEGER NOT NULL);"

    "CREATE TABLE history (time INTEGER PRIMARY KEY, edges INTEGER NOT NULL, inputs INTEGER NOT NULL,"
    " analyzed INTEGER NOT NULL, pending INTEGER NOT NULL, crashes INTEGER NOT NULL,"
    " executions INTEGER NOT NULL, executions_per_second INTEGER NOT NULL);";

/* A result with no row here is the first release's. As columns of `results`, these would lie behind its
 * blobs. */
#define SEARCHES_TABLE                                                                                       \
    "TABLE searches (input INTEGER PRIMARY KEY, version INTEGER NOT NULL, unfamiliar INTEGER NOT NULL,"      \
    " stalls INTEGER NOT NULL);"

#define REPRODUCERS_TABLE                                                                                    \
    "TABLE reproducers (crash_group INTEGER PRIMARY KEY, digest BLOB NOT NULL, content BLOB NOT NULL);"
#define SANITIZER_BUILDS_TABLE                                                                               \
    "TABLE sanitizer_builds (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, name TEXT NOT NULL,"       \
    " sanitizers INTEGER NOT NULL, active INTEGER NOT NULL, batched INTEGER NOT NULL DEFAULT 0,"             \
    " crashes INTEGER NOT NULL DEFAULT 0, microseconds INTEGER NOT NULL DEFAULT 0);"
#define BATCHES_TABLE                                                                                        \
    "TABLE batches (id INTEGER PRIMARY KEY AUTOINCREMENT, build INTEGER NOT NULL, first INTEGER NOT NULL,"   \
    " last INTEGER NOT NULL);"

/* Earlier formats do not say on which build a group was seen, unless there has been only one. */
#define OLD_GROUPS_FROM(table)                                                                               \
    "SELECT id, inputs, first_seen, last_seen, runs, reproduced, smallest, smallest_size, announced,"        \
    " signal, 0 hang, 0 state, 0 known, 0 in_baseline, 0 regressions, 0 merged_into, 1 seen,"                \
    " 0 new_sanitizer_build, 0 abilities, 0 sanitizers, 0 access, 0 near_null,"                              \
    " build first_build, build last_build, x'' fixed_build,"                                                 \
    " '' fingerprint, signature, title, '' note, '' message, '[]' frames, command, report FROM " table       \
    ", (SELECT coalesce((SELECT value FROM facts WHERE name = 'build'"                                       \
    " AND (SELECT value FROM facts WHERE name = 'generation') = 1), x'') build);"
#define OLD_MEMBERS "SELECT crash_group, id crash, 0 abilities FROM crashes WHERE crash_group;"

_Static_assert(PRIORITY_HANG == 17 && JOB_REPLAY == 1 && OUTCOME_HANG == 2, "the fourth format names these");

/* clang-format off */
static const char fourth_format[] =
    "ALTER TABLE crash_groups RENAME TO old_groups;"
    "CREATE TABLE crash_groups (id INTEGER PRIMARY KEY, inputs INTEGER NOT NULL, first_seen INTEGER NOT NULL,"
    " last_seen INTEGER NOT NULL, runs INTEGER NOT NULL, reproduced INTEGER NOT NULL,"
    " smallest INTEGER NOT NULL, smallest_size INTEGER NOT NULL, announced INTEGER NOT NULL,"
    " signal INTEGER NOT NULL, hang INTEGER NOT NULL, state INTEGER NOT NULL, known INTEGER NOT NULL,"
    " in_baseline INTEGER NOT NULL, regressions INTEGER NOT NULL, merged_into INTEGER NOT NULL,"
    " seen INTEGER NOT NULL, new_sanitizer_build INTEGER NOT NULL, abilities INTEGER NOT NULL,"
    " sanitizers INTEGER NOT NULL, access INTEGER NOT NULL, near_null INTEGER NOT NULL,"
    " first_build BLOB NOT NULL, last_build BLOB NOT NULL, fixed_build BLOB NOT NULL,"
    " fingerprint TEXT NOT NULL, signature TEXT NOT NULL, title TEXT NOT NULL, note TEXT NOT NULL,"
    " message TEXT NOT NULL, frames TEXT NOT NULL, command TEXT NOT NULL, report TEXT NOT NULL);"
    "INSERT INTO crash_groups " OLD_GROUPS_FROM("old_groups")
    "DROP TABLE old_groups;"
    "CREATE INDEX groups_by_fingerprint ON crash_groups (fingerprint);"
    "CREATE TABLE members (crash_group INTEGER, crash INTEGER, abilities INTEGER NOT NULL,"
    " PRIMARY KEY (crash_group, crash)) WITHOUT ROWID;"
    "CREATE INDEX members_by_crash ON members (crash);"
    "INSERT INTO members " OLD_MEMBERS
    "CREATE TABLE signatures (signature TEXT PRIMARY KEY, crash_group INTEGER NOT NULL) WITHOUT ROWID;"
    "INSERT INTO signatures SELECT signature, id FROM crash_groups;"
    "CREATE TABLE rechecks (crash_group INTEGER PRIMARY KEY, position INTEGER NOT NULL,"
    " tried INTEGER NOT NULL);"
    "CREATE TABLE sightings (crash_group INTEGER NOT NULL, signature TEXT NOT NULL, count INTEGER NOT NULL,"
    " crash INTEGER NOT NULL, replay BLOB NOT NULL, UNIQUE (crash_group, signature));"
    "CREATE " REPRODUCERS_TABLE "CREATE " SANITIZER_BUILDS_TABLE "CREATE " BATCHES_TABLE
    "INSERT INTO facts SELECT 'judge', value FROM facts WHERE name = 'build';"
    "INSERT OR IGNORE INTO jobs (kind, subject, priority, turn) SELECT 1, id, 17, 0 FROM crashes"
    " WHERE outcome = 2;"
    "INSERT INTO facts SELECT 'jobs_hang', count(*) FROM jobs WHERE priority = 17;";

static const char *const steps[] = {
    first_format,
    "CREATE " SEARCHES_TABLE,
    "ALTER TABLE outbox ADD COLUMN kind INTEGER NOT NULL DEFAULT 0",
    fourth_format,
    "ALTER TABLE edges ADD COLUMN first INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE edges ADD COLUMN finder INTEGER NOT NULL DEFAULT 0",
};
/* For each step but the first, what lets a reader do without it. */
static const char *const stand_ins[] = {
    NULL,
    "CREATE TEMP " SEARCHES_TABLE,
    "", /* readers leave the outbox alone */
    "CREATE TEMP VIEW crash_groups AS " OLD_GROUPS_FROM("main.crash_groups")
    "CREATE TEMP VIEW members AS " OLD_MEMBERS
    "CREATE TEMP " REPRODUCERS_TABLE "CREATE TEMP " SANITIZER_BUILDS_TABLE "CREATE TEMP " BATCHES_TABLE,
    "", /* readers have the credit from the facts */
};
/* clang-format on */
_Static_assert(COUNT_OF(stand_ins) == COUNT_OF(steps), "every step needs a stand-in");

const struct migrations campaign_migrations = {steps, COUNT_OF(steps)};

bool schema_read_format(struct db *db, struct migrations migrations, uint64_t *format, struct err *err)
{
    *format = db_number(db, "PRAGMA user_version", NULL);
    uint64_t application = db_number(db, "PRAGMA application_id", NULL);
    bool is_unknown = application != APPLICATION_ID &&
                      (*format > 0 || db_number(db, "SELECT count(*) FROM sqlite_master", NULL));
    if (!db_check(db, err))
        return false;
    const char *path = sqlite3_db_filename(db_connection(db), "main");
    if (*format > migrations.count) {
        err_set(err, "%s has format %" PRIu64 ", which is newer than the format %zu of shiftwork %s", path,
                *format, migrations.count, SHIFTWORK_VERSION);
        return err_fix(err, "use the newer shiftwork that wrote it; nothing has been changed");
    }
    if (is_unknown) {
        err_set(err, "%s is not a shiftwork campaign", path);
        return err_fix(err, "choose another state folder");
    }
    return true;
}

bool schema_migrate(struct db *db, struct migrations migrations, struct err *err)
{
    uint64_t format;
    if (!schema_read_format(db, migrations, &format, err))
        return false;
    if (format == migrations.count)
        return true;
    db_script(db, "BEGIN IMMEDIATE");
    for (size_t i = format; i < migrations.count; i++)
        db_script(db, migrations.steps[i]);
    char *stamp = must_format("PRAGMA application_id = %d; PRAGMA user_version = %zu", APPLICATION_ID,
                              migrations.count);
    db_script(db, stamp);
    free(stamp);
    if (db_commit(db, err))
        return true;
    db_rollback(db);
    return err_wrap(err, "bring the database to format %zu", migrations.count);
}

void schema_stand_in(struct db *db, uint64_t format)
{
    db_script(db, "PRAGMA temp_store = MEMORY");
    for (size_t i = format; i < COUNT_OF(stand_ins); i++)
        db_script(db, stand_ins[i]);
}
