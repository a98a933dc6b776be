#include "coordinator/store/db.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "proto/rng.h"

enum { STATEMENT_SLOTS = 256, BUSY_TIMEOUT_MS = 2000 };

struct cached_statement {
    const char *sql;
    sqlite3_stmt *statement;
};

struct db {
    sqlite3 *connection;
    char *path;
    bool failed;
    struct err error;
    struct cached_statement cache[STATEMENT_SLOTS];
    size_t cached;
};

static void fail(struct db *db)
{
    if (db->failed)
        return;
    db->failed = true;
    int code = sqlite3_errcode(db->connection) & 0xff;
    bool from_system = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    err_record(&db->error, from_system ? sqlite3_system_errno(db->connection) : 0, "%s: %s", db->path,
               sqlite3_errmsg(db->connection));
    if (code == SQLITE_FULL || code == SQLITE_IOERR)
        err_add_fix(&db->error, "free some space on that disk, or enlarge it");
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        err_add_fix(&db->error,
                    "put a backup in its place, or move it away: the workers send again what it lacks");
    else if (code == SQLITE_CANTOPEN || code == SQLITE_READONLY)
        err_add_fix(&db->error, "run as the user who owns that folder");
}

struct db *db_open(const char *path, int sqlite_flags, struct err *err)
{
    struct db *db = must_alloc(1, sizeof *db);
    db->path = must_format("%s", path);
    /* SQLite would take a relative path that begins with "file:" for a URI. */
    char *plain_path = must_format("%s%s", *path == '/' ? "" : "./", path);
    int status = sqlite3_open_v2(plain_path, &db->connection, sqlite_flags | SQLITE_OPEN_NOMUTEX, NULL);
    free(plain_path);
    if (status != SQLITE_OK) {
        fail(db);
        *err = db->error;
        db_close(db);
        return NULL;
    }
    sqlite3_busy_timeout(db->connection, BUSY_TIMEOUT_MS);
    return db;
}

void db_close(struct db *db)
{
    if (!db)
        return;
    for (size_t i = 0; i < STATEMENT_SLOTS; i++)
        sqlite3_finalize(db->cache[i].statement);
    sqlite3_close(db->connection);
    free(db->path);
    free(db);
}

sqlite3 *db_connection(struct db *db)
{
    return db->connection;
}

static sqlite3_stmt *statement_for(struct db *db, const char *sql)
{
    size_t slot = rng_mix((uintptr_t)sql) % STATEMENT_SLOTS;
    while (db->cache[slot].sql && db->cache[slot].sql != sql)
        slot = (slot + 1) % STATEMENT_SLOTS;
    struct cached_statement *entry = &db->cache[slot];
    if (entry->sql) {
        sqlite3_reset(entry->statement);
    } else if (sqlite3_prepare_v3(db->connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &entry->statement,
                                  NULL) == SQLITE_OK) {
        entry->sql = sql;
        db->cached++;
        assert(db->cached < STATEMENT_SLOTS);
    } else {
        fail(db);
    }
    return entry->statement;
}

static void bind_value(sqlite3_stmt *statement, int index, const struct db_value *value)
{
    /* A null pointer would bind NULL in place of an empty value. */
    const char *data = value->bytes.size ? (const char *)value->bytes.data : "";
    if (value->type == DB_NUMBER)
        sqlite3_bind_int64(statement, index, (sqlite3_int64)value->number);
    else if (value->type == DB_BLOB)
        sqlite3_bind_blob(statement, index, data, (int)value->bytes.size, SQLITE_STATIC);
    else
        sqlite3_bind_text(statement, index, data, (int)value->bytes.size, SQLITE_STATIC);
}

sqlite3_stmt *db_next(struct db *db, sqlite3_stmt *row)
{
    int status = db->failed ? SQLITE_DONE : sqlite3_step(row);
    if (status == SQLITE_ROW)
        return row;
    if (status != SQLITE_DONE)
        fail(db);
    sqlite3_reset(row);
    return NULL;
}

sqlite3_stmt *db_row(struct db *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *statement = db->failed ? NULL : statement_for(db, sql);
    if (!statement)
        return NULL;
    for (int i = 0; values && i < sqlite3_bind_parameter_count(statement); i++)
        bind_value(statement, i + 1, &values[i]);
    return db_next(db, statement);
}

uint64_t db_number(struct db *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *row = db_row(db, sql, values);
    if (!row)
        return 0;
    uint64_t number = row_number(row, 0);
    sqlite3_reset(row);
    return number;
}

void db_script(struct db *db, const char *sql)
{
    if (!db->failed && sqlite3_exec(db->connection, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail(db);
}

uint64_t db_write(struct db *db, const char *sql, const struct db_value *values)
{
    if (!db_in_transaction(db))
        db_row(db, "BEGIN IMMEDIATE", NULL);
    db_row(db, sql, values);
    return db->failed ? 0 : (uint64_t)sqlite3_changes(db->connection);
}

uint64_t db_insert(struct db *db, const char *sql, const struct db_value *values)
{
    return db_write(db, sql, values) ? (uint64_t)sqlite3_last_insert_rowid(db->connection) : 0;
}

void db_release_rows(struct db *db)
{
    for (size_t i = 0; i < STATEMENT_SLOTS; i++)
        if (db->cache[i].statement && sqlite3_stmt_busy(db->cache[i].statement))
            sqlite3_reset(db->cache[i].statement);
}

uint64_t row_number(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

struct bytes row_bytes(sqlite3_stmt *row, int column)
{
    const uint8_t *data = sqlite3_column_blob(row, column);
    return (struct bytes){data, (size_t)sqlite3_column_bytes(row, column)};
}

const char *row_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

struct digest row_digest(sqlite3_stmt *row, int column)
{
    struct digest digest = {{0}};
    struct bytes bytes = row_bytes(row, column);
    if (bytes.size == DIGEST_BYTES)
        memcpy(digest.bytes, bytes.data, DIGEST_BYTES);
    return digest;
}

bool db_failed(const struct db *db)
{
    return db->failed;
}

bool db_check(const struct db *db, struct err *err)
{
    if (db->failed)
        *err = db->error;
    return !db->failed;
}

bool db_in_transaction(const struct db *db)
{
    return !sqlite3_get_autocommit(db->connection);
}

bool db_commit(struct db *db, struct err *err)
{
    db_release_rows(db);
    if (db_in_transaction(db))
        db_row(db, "COMMIT", NULL);
    return db_check(db, err);
}

void db_rollback(struct db *db)
{
    db_release_rows(db);
    db->failed = false;
    /* A full disk may have rolled it back already. */
    if (db_in_transaction(db))
        db_row(db, "ROLLBACK", NULL);
}
