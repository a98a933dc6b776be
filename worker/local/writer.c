#include "worker/local/writer.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/local/database.h"
#include "worker/local/layout.h"

enum {
    DONOR_TABLE_BYTES = 8 << 20,
    FIND_TABLE_BYTES = 64 << 20,
    ROW_OVERHEAD_BYTES = 96, /* a digest, a key and their index entries */
};

/* In every table `age` is the number of bytes ever put in it, up to and including that row. So it orders the
 * rows, serves readers as a cursor, and bounding a table is deleting the rows below some age. */
static const char SCHEMA[] =
    "CREATE TABLE results (key INTEGER PRIMARY KEY, age INTEGER NOT NULL, digest BLOB NOT NULL,"
    "                      relations BLOB NOT NULL);"
    "CREATE INDEX results_by_age ON results (age);"
    "CREATE TABLE donors (age INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE, input BLOB NOT NULL,"
    "                     relations BLOB NOT NULL);"
    "CREATE TABLE finds (age INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE, input BLOB NOT NULL);";

enum statement {
    PUT_RESULT,
    PUT_DONOR,
    PUT_FIND,
    TRIM_RESULTS,
    TRIM_DONORS,
    TRIM_FINDS,
    HAS_RESULT,
    STATEMENTS
};

#define NEXT_AGE(table) "?2 + (SELECT coalesce(max(age), 0) FROM " table ")"
#define TRIM(table) "DELETE FROM " table " WHERE age <= (SELECT max(age) FROM " table ") - ?1"

static const char *const SQL[STATEMENTS] = {
    [PUT_RESULT] = "INSERT OR REPLACE INTO results VALUES (?1, " NEXT_AGE("results") ", ?3, ?4)",
    [PUT_DONOR] = "INSERT OR IGNORE INTO donors VALUES (" NEXT_AGE("donors") ", ?1, ?3, ?4)",
    [PUT_FIND] = "INSERT OR IGNORE INTO finds VALUES (" NEXT_AGE("finds") ", ?1, ?3)",
    [TRIM_RESULTS] = TRIM("results"),
    [TRIM_DONORS] = TRIM("donors"),
    [TRIM_FINDS] = TRIM("finds"),
    [HAS_RESULT] = "SELECT 1 FROM results WHERE key = ?1 AND digest = ?2",
};

struct local_writer {
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENTS];
    struct database_files files;
    struct database_stamp stamp;
    uint64_t max_result_bytes;
    bool broken;
};

static bool means_corrupt(int status)
{
    return status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
}

static int execute(struct local_writer *writer, const char *sql)
{
    return sqlite3_exec(writer->db, sql, NULL, NULL, NULL);
}

static int create_schema(struct local_writer *writer)
{
    char sql[sizeof SCHEMA + 128];
    snprintf(sql, sizeof sql, "BEGIN; %s PRAGMA user_version = %d; COMMIT", SCHEMA, LOCAL_SCHEMA_VERSION);
    return execute(writer, sql);
}

/* Sets *version, and stops there if it is newer than ours. */
static int connect_database(struct local_writer *writer, sqlite3_int64 *version)
{
    int status =
        sqlite3_open_v2(writer->files.main, &writer->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL);
    if (status != SQLITE_OK)
        return status;
    int keep_log = 1; /* a read-only reader cannot make the log again */
    sqlite3_file_control(writer->db, "main", SQLITE_FCNTL_PERSIST_WAL, &keep_log);
    sqlite3_db_config(writer->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_busy_timeout(writer->db, 1000);
    status = database_number(writer->db, "PRAGMA user_version", version);
    if (status != SQLITE_OK || *version > LOCAL_SCHEMA_VERSION)
        return status;
    status = execute(writer, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                             "PRAGMA journal_size_limit = 8388608");
    if (status == SQLITE_OK && *version == 0)
        status = create_schema(writer);
    if (status == SQLITE_OK)
        status = database_prepare_all(writer->db, SQL, writer->statements, STATEMENTS);
    return status == SQLITE_ERROR ? SQLITE_CORRUPT : status; /* the tables are not ours */
}

static void discard_files(struct local_writer *writer)
{
    database_close(&writer->db, writer->statements, STATEMENTS);
    unlink(writer->files.main);
    unlink(writer->files.log);
    unlink(writer->files.index);
}

static bool open_or_rebuild(struct local_writer *writer, struct err *err)
{
    const char *path = writer->files.main;
    if (access(path, F_OK) != 0)
        discard_files(writer); /* a mutator may still hold the old log and index */
    sqlite3_int64 version = 0;
    int status = connect_database(writer, &version);
    if (means_corrupt(status)) {
        discard_files(writer);
        status = connect_database(writer, &version);
    }
    if (status != SQLITE_OK) {
        err_record(err, 0, "open %s: %s", path, sqlite3_errstr(status));
        return err_fix(
            err, "put the output folder on a local disk that has room, and that this user can write to");
    }
    if (version > LOCAL_SCHEMA_VERSION) {
        err_record(err, 0, "%s has version %lld, and this shiftwork knows up to %d", path, version,
                   LOCAL_SCHEMA_VERSION);
        return err_fix(err, "upgrade shiftwork, or remove that file: it is only a cache");
    }
    if (database_restamp(&writer->files, &writer->stamp))
        return true;
    err_record(err, 0, "open %s: its file system does not support SQLite's write-ahead log", path);
    return err_fix(err, "put the output folder on a local disk");
}

struct local_writer *local_writer_open(const char *folder, uint64_t max_result_bytes, struct err *err)
{
    struct local_writer *writer = calloc(1, sizeof *writer);
    if (!writer || !database_name_files(&writer->files, folder)) {
        err_record(err, writer ? ENAMETOOLONG : ENOMEM, "open %s/" LOCAL_DATABASE, folder);
    } else if (open_or_rebuild(writer, err)) {
        writer->max_result_bytes = max_result_bytes;
        return writer;
    }
    local_writer_close(writer);
    return NULL;
}

void local_writer_close(struct local_writer *writer)
{
    if (!writer)
        return;
    if (writer->broken)
        discard_files(writer); /* damage deep in the file would not show at the next opening */
    else if (writer->stamp.main_inode && local_writer_is_sound(writer)) /* spares readers replaying the log */
        sqlite3_db_config(writer->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    database_close(&writer->db, writer->statements, STATEMENTS);
    free(writer);
}

bool local_writer_is_sound(struct local_writer *writer)
{
    if (!writer->broken && !database_restamp(&writer->files, &writer->stamp))
        writer->broken = true;
    return !writer->broken;
}

static int run(struct local_writer *writer, enum statement which)
{
    int status = sqlite3_step(writer->statements[which]);
    sqlite3_reset(writer->statements[which]);
    writer->broken |= means_corrupt(status);
    return status == SQLITE_DONE ? SQLITE_OK : status;
}

static bool in_batch(const struct local_writer *writer)
{
    return !sqlite3_get_autocommit(writer->db);
}

/* Passes on a success; otherwise gives up the batch. */
static bool settle(struct local_writer *writer, int status, struct err *err)
{
    if (status == SQLITE_OK)
        return true;
    writer->broken |= means_corrupt(status);
    if (in_batch(writer) && !writer->broken)
        execute(writer, "ROLLBACK");
    err_record(err, status == SQLITE_FULL ? ENOSPC : 0, "write %s: %s", writer->files.main,
               sqlite3_errstr(status));
    return status == SQLITE_FULL ? err_fix(err, "free some space on that disk") : false;
}

bool local_writer_has_result(struct local_writer *writer, const struct digest *input)
{
    if (!local_writer_is_sound(writer))
        return false;
    sqlite3_bind_int64(writer->statements[HAS_RESULT], 1, database_key(input));
    database_bind(writer->statements[HAS_RESULT], 2, (struct bytes){input->bytes, DIGEST_BYTES});
    return run(writer, HAS_RESULT) == SQLITE_ROW;
}

static bool put(struct local_writer *writer, enum statement which, const struct digest *input,
                struct bytes first, struct bytes second, struct err *err)
{
    if (!local_writer_is_sound(writer))
        return settle(writer, SQLITE_CORRUPT, err);
    if (!in_batch(writer) && !settle(writer, execute(writer, "BEGIN"), err))
        return false;
    sqlite3_stmt *statement = writer->statements[which];
    sqlite3_bind_int64(statement, 1, database_key(input));
    sqlite3_bind_int64(statement, 2, (sqlite3_int64)(first.size + second.size) + ROW_OVERHEAD_BYTES);
    database_bind(statement, 3, first);
    if (sqlite3_bind_parameter_count(statement) == 4)
        database_bind(statement, 4, second);
    return settle(writer, run(writer, which), err);
}

bool local_writer_put_result(struct local_writer *writer, const struct digest *input, struct bytes relations,
                             struct err *err)
{
    return put(writer, PUT_RESULT, input, (struct bytes){input->bytes, DIGEST_BYTES}, relations, err);
}

bool local_writer_put_donor(struct local_writer *writer, struct bytes input, struct bytes relations,
                            struct err *err)
{
    if (relations.size == 0 || input.size > MAX_DONOR_BYTES)
        return true;
    struct digest digest = digest_of(input);
    return put(writer, PUT_DONOR, &digest, input, relations, err);
}

bool local_writer_put_find(struct local_writer *writer, struct bytes input, struct err *err)
{
    if (input.size == 0 || input.size > MAX_INPUT_BYTES)
        return true;
    struct digest digest = digest_of(input);
    return put(writer, PUT_FIND, &digest, input, (struct bytes){0}, err);
}

static bool trim(struct local_writer *writer, enum statement which, uint64_t max_bytes, struct err *err)
{
    sqlite3_bind_int64(writer->statements[which], 1,
                       max_bytes < INT64_MAX ? (sqlite3_int64)max_bytes : INT64_MAX);
    return settle(writer, run(writer, which), err);
}

bool local_writer_commit(struct local_writer *writer, struct err *err)
{
    if (!in_batch(writer))
        return true;
    if (!local_writer_is_sound(writer))
        return settle(writer, SQLITE_CORRUPT, err);
    return trim(writer, TRIM_RESULTS, writer->max_result_bytes, err) &&
           trim(writer, TRIM_DONORS, DONOR_TABLE_BYTES, err) &&
           trim(writer, TRIM_FINDS, FIND_TABLE_BYTES, err) && settle(writer, execute(writer, "COMMIT"), err);
}
