#include "worker/core/ledger.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

enum { SCHEMA_VERSION = 1 };

static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL;";
static const char schema[] =
    "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304; BEGIN;"
    "CREATE TABLE IF NOT EXISTS inputs (digest BLOB, outcome INTEGER, tag INTEGER NOT NULL,"
    "  is_foreign INTEGER NOT NULL, PRIMARY KEY (digest, outcome)) WITHOUT ROWID;"
    "CREATE TABLE IF NOT EXISTS position (id INTEGER PRIMARY KEY, epoch, serial, acknowledged, cursor);"
    "PRAGMA user_version = 1; COMMIT;";

enum statement { FIND, PUT, LOAD_POSITION, STORE_POSITION, UNSEND_AFTER, STATEMENT_COUNT };

static const char *const statement_sql[STATEMENT_COUNT] = {
    [FIND] = "SELECT tag, is_foreign FROM inputs WHERE digest = ?1 AND outcome = ?2",
    [PUT] = "INSERT OR REPLACE INTO inputs VALUES (?1, ?2, ?3, ?4)",
    [LOAD_POSITION] = "SELECT epoch, serial, acknowledged, cursor FROM position",
    [STORE_POSITION] = "INSERT OR REPLACE INTO position VALUES (1, ?1, ?2, ?3, ?4)",
    [UNSEND_AFTER] = "UPDATE inputs SET tag = 0, is_foreign = 0 WHERE tag > ?1",
};

struct ledger {
    char *path;
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    struct ledger_position stored;
    /* Tags above this are void, on disk too from the next commit. Until that succeeds, every transaction
     * begins by voiding them again. */
    int64_t void_after;
    int failure; /* SQLite's code for what undid the open transaction */
};

#define NOTHING_VOID INT64_MAX

static void disconnect(struct ledger *ledger)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(ledger->statements[i]);
    memset(ledger->statements, 0, sizeof ledger->statements);
    sqlite3_close(ledger->db);
    ledger->db = NULL;
}

static int read_version(void *version, int columns, char **values, char **names)
{
    (void)columns, (void)names;
    *(long *)version = strtol(values[0], NULL, 10);
    return 0;
}

/* Returns SQLite's code. */
static int connect_to(struct ledger *ledger, const char *path, long *version)
{
    int code = sqlite3_open(path, &ledger->db);
    if (code == SQLITE_OK)
        code = sqlite3_exec(ledger->db, settings, NULL, NULL, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_exec(ledger->db, "PRAGMA user_version", read_version, version, NULL);
    if (code == SQLITE_OK)
        code =
            *version > SCHEMA_VERSION ? SQLITE_MISMATCH : sqlite3_exec(ledger->db, schema, NULL, NULL, NULL);
    for (size_t i = 0; code == SQLITE_OK && i < STATEMENT_COUNT; i++)
        code = sqlite3_prepare_v2(ledger->db, statement_sql[i], -1, &ledger->statements[i], NULL);
    if (code != SQLITE_OK)
        disconnect(ledger);
    return code;
}

static bool means_damage(int code)
{
    return code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
}

static int start_anew(struct ledger *ledger)
{
    disconnect(ledger);
    char *log = must_format("%s-wal", ledger->path);
    unlink(log);
    unlink(ledger->path);
    free(log);
    ledger->stored = (struct ledger_position){0};
    long version = 0;
    return connect_to(ledger, ledger->path, &version);
}

struct ledger *ledger_open(const char *path, struct err *err)
{
    struct ledger *ledger = must_alloc(1, sizeof *ledger);
    *ledger = (struct ledger){.path = must_format("%s", path), .void_after = NOTHING_VOID};
    long version = 0;
    int code = connect_to(ledger, path, &version);
    if (means_damage(code))
        code = start_anew(ledger);
    if (code == SQLITE_FULL || code == SQLITE_IOERR) /* the crashes on a full disk must still get out */
        code = connect_to(ledger, ":memory:", &version);
    if (code == SQLITE_OK)
        return ledger;
    if (code == SQLITE_MISMATCH) {
        err_record(err, 0, "%s has version %ld, and this shiftwork knows only %d", path, version,
                   SCHEMA_VERSION);
        err_add_fix(err, "upgrade shiftwork, or delete that file: it is only a cache");
    } else {
        err_record(err, 0, "open %s: %s", path, sqlite3_errstr(code));
    }
    ledger_close(ledger);
    return NULL;
}

void ledger_close(struct ledger *ledger)
{
    if (!ledger)
        return;
    disconnect(ledger);
    free(ledger->path);
    free(ledger);
}

static bool in_transaction(const struct ledger *ledger)
{
    return ledger->db && !sqlite3_get_autocommit(ledger->db);
}

static void roll_back(struct ledger *ledger)
{
    if (in_transaction(ledger))
        sqlite3_exec(ledger->db, "ROLLBACK", NULL, NULL, NULL);
}

static bool succeeded(struct ledger *ledger, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    ledger->failure = code;
    roll_back(ledger);
    return false;
}

static bool execute(struct ledger *ledger, enum statement statement)
{
    int code = sqlite3_step(ledger->statements[statement]);
    sqlite3_reset(ledger->statements[statement]);
    return succeeded(ledger, code);
}

static bool apply_void(struct ledger *ledger)
{
    sqlite3_bind_int64(ledger->statements[UNSEND_AFTER], 1, ledger->void_after);
    return ledger->void_after == NOTHING_VOID || execute(ledger, UNSEND_AFTER);
}

/* After a failure nothing more is tried until the next commit, and every input is unknown. */
static bool begin(struct ledger *ledger)
{
    if (ledger->failure || !ledger->db)
        return false;
    return in_transaction(ledger) ||
           (succeeded(ledger, sqlite3_exec(ledger->db, "BEGIN", NULL, NULL, NULL)) && apply_void(ledger));
}

struct ledger_position ledger_recover(struct ledger *ledger)
{
    roll_back(ledger);
    ledger->failure = 0;
    ledger->stored = (struct ledger_position){0};
    sqlite3_stmt *load = ledger->statements[LOAD_POSITION];
    if (load && sqlite3_step(load) == SQLITE_ROW)
        ledger->stored = (struct ledger_position){
            {(uint64_t)sqlite3_column_int64(load, 0), (uint64_t)sqlite3_column_int64(load, 1)},
            (uint64_t)sqlite3_column_int64(load, 2),
            (uint64_t)sqlite3_column_int64(load, 3)};
    sqlite3_reset(load);
    ledger->void_after = (int64_t)ledger->stored.acknowledged;
    return ledger->stored;
}

static sqlite3_stmt *bind_key(struct ledger *ledger, enum statement statement, const struct digest *input,
                              enum outcome outcome)
{
    sqlite3_stmt *prepared = ledger->statements[statement];
    sqlite3_bind_blob(prepared, 1, input->bytes, DIGEST_BYTES, SQLITE_STATIC);
    sqlite3_bind_int(prepared, 2, (int)outcome);
    return prepared;
}

bool ledger_find(struct ledger *ledger, const struct digest *input, enum outcome outcome,
                 struct ledger_entry *entry)
{
    *entry = (struct ledger_entry){0};
    if (!begin(ledger))
        return false;
    sqlite3_stmt *find = bind_key(ledger, FIND, input, outcome);
    int code = sqlite3_step(find);
    if (code == SQLITE_ROW)
        *entry = (struct ledger_entry){(uint64_t)sqlite3_column_int64(find, 0), sqlite3_column_int(find, 1)};
    sqlite3_reset(find);
    return succeeded(ledger, code) && code == SQLITE_ROW;
}

void ledger_put(struct ledger *ledger, const struct digest *input, enum outcome outcome,
                struct ledger_entry entry)
{
    if (!begin(ledger))
        return;
    sqlite3_stmt *put = bind_key(ledger, PUT, input, outcome);
    sqlite3_bind_int64(put, 3, (int64_t)entry.tag);
    sqlite3_bind_int(put, 4, entry.is_foreign);
    execute(ledger, PUT);
}

void ledger_mark_all_unsent(struct ledger *ledger)
{
    ledger->void_after = -1;
    if (in_transaction(ledger))
        apply_void(ledger);
}

static bool store_position(struct ledger *ledger, const struct ledger_position *position)
{
    const uint64_t values[] = {position->mark.epoch, position->mark.serial, position->acknowledged,
                               position->corpus_cursor};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        sqlite3_bind_int64(ledger->statements[STORE_POSITION], (int)i + 1, (int64_t)values[i]);
    return execute(ledger, STORE_POSITION);
}

bool ledger_commit(struct ledger *ledger, const struct ledger_position *position, struct err *err)
{
    bool is_idle = ledger->db && !in_transaction(ledger) && !ledger->failure &&
                   ledger->void_after == NOTHING_VOID &&
                   position->acknowledged == ledger->stored.acknowledged &&
                   position->corpus_cursor == ledger->stored.corpus_cursor;
    if (is_idle)
        return true;
    if (begin(ledger) && store_position(ledger, position) &&
        succeeded(ledger, sqlite3_exec(ledger->db, "COMMIT", NULL, NULL, NULL))) {
        ledger->stored = *position;
        ledger->void_after = NOTHING_VOID;
        return true;
    }
    int code = ledger->db ? ledger->failure : SQLITE_CANTOPEN;
    ledger->failure = 0;
    if (!ledger->db || means_damage(code))
        start_anew(ledger);
    return err_set(err, "write %s: %s", ledger->path, sqlite3_errstr(code));
}
