#include "worker/local/reader.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "worker/local/database.h"
#include "worker/local/layout.h"

enum { RETRY_MS = 100 }; /* between attempts to open: each costs as much as several runs of a quick target */

enum statement { GET_RESULT, NEXT_FIND, COUNT_FINDS, NEXT_DONOR, STATEMENTS };

static const char *const SQL[STATEMENTS] = {
    [GET_RESULT] = "SELECT relations FROM results WHERE key = ?1 AND digest = ?2",
    [NEXT_FIND] = "SELECT age, input FROM finds WHERE age > ?1 ORDER BY age LIMIT 1",
    [COUNT_FINDS] = "SELECT count(*) FROM (SELECT 1 FROM finds WHERE age > ?1 LIMIT ?2)",
    [NEXT_DONOR] = "SELECT age, input, relations FROM donors WHERE age > ?1 ORDER BY age LIMIT 1",
};

struct local_reader {
    sqlite3 *db; /* NULL while there is none to read */
    sqlite3_stmt *statements[STATEMENTS];
    sqlite3_vfs impatient_vfs;
    char vfs_name[48];
    struct database_files files;
    struct database_stamp stamp;
    uint64_t retry_due_ms;
    sqlite3_int64 find_age, donor_age; /* of the last ones taken */
    uint8_t donor_input[MAX_DONOR_BYTES];
    struct relation donor_relations[MAX_RELATIONS];
};

static int skip_sleep(sqlite3_vfs *vfs, int microseconds)
{
    (void)vfs;
    return microseconds;
}

/* Even with no busy handler, SQLite sleeps for up to ten seconds when the log's index stays locked. */
static bool register_impatient_vfs(struct local_reader *reader)
{
    const sqlite3_vfs *usual = sqlite3_vfs_find(NULL);
    if (!usual)
        return false;
    reader->impatient_vfs = *usual;
    reader->impatient_vfs.zName =
        sqlite3_snprintf(sizeof reader->vfs_name, reader->vfs_name, "impatient-%p", reader);
    reader->impatient_vfs.xSleep = skip_sleep;
    return sqlite3_vfs_register(&reader->impatient_vfs, 0) == SQLITE_OK;
}

struct local_reader *local_reader_create(const char *folder)
{
    struct local_reader *reader = calloc(1, sizeof *reader);
    if (reader && database_name_files(&reader->files, folder) && register_impatient_vfs(reader))
        return reader;
    free(reader);
    return NULL;
}

static void disconnect(struct local_reader *reader)
{
    database_close(&reader->db, reader->statements, STATEMENTS);
}

void local_reader_destroy(struct local_reader *reader)
{
    if (!reader)
        return;
    disconnect(reader);
    sqlite3_vfs_unregister(&reader->impatient_vfs);
    free(reader);
}

static bool open_database(struct local_reader *reader)
{
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(reader->files.main, &reader->db, flags, reader->vfs_name) != SQLITE_OK)
        return false;
    sqlite3_limit(reader->db, SQLITE_LIMIT_LENGTH, 2 * MAX_INPUT_BYTES);
    sqlite3_int64 version = 0;
    reader->stamp = (struct database_stamp){0};
    /* The database may be a new one, whose ages start again. Running a find twice does no harm. */
    reader->find_age = reader->donor_age = 0;
    return database_number(reader->db, "PRAGMA user_version", &version) == SQLITE_OK &&
           version == LOCAL_SCHEMA_VERSION &&
           database_prepare_all(reader->db, SQL, reader->statements, STATEMENTS) == SQLITE_OK &&
           database_restamp(&reader->files, &reader->stamp);
}

static bool is_connected(struct local_reader *reader)
{
    if (reader->db && database_restamp(&reader->files, &reader->stamp))
        return true;
    disconnect(reader);
    uint64_t now_ms = clock_monotonic_ms();
    if (now_ms < reader->retry_due_ms)
        return false;
    if (open_database(reader))
        return true;
    disconnect(reader);
    reader->retry_due_ms = now_ms + RETRY_MS;
    return false;
}

/* After true the caller copies the row out and resets the statement at once: an open one starves checkpoints.
 */
static bool has_row(struct local_reader *reader, sqlite3_stmt *statement)
{
    int status = sqlite3_step(statement);
    if (status == SQLITE_ROW)
        return true;
    sqlite3_reset(statement);
    if (status != SQLITE_DONE && status != SQLITE_BUSY) {
        disconnect(reader);
        reader->retry_due_ms = clock_monotonic_ms() + RETRY_MS;
    }
    return false;
}

bool local_reader_result(struct local_reader *reader, const struct digest *input, size_t input_size,
                         struct relation *relations, size_t *count)
{
    *count = 0;
    if (!is_connected(reader))
        return false;
    sqlite3_stmt *statement = reader->statements[GET_RESULT];
    sqlite3_bind_int64(statement, 1, database_key(input));
    database_bind(statement, 2, (struct bytes){input->bytes, DIGEST_BYTES});
    if (!has_row(reader, statement))
        return false;
    bool well_formed = relations_unpack(database_column(statement, 0), input_size, relations, count);
    sqlite3_reset(statement);
    return well_formed;
}

size_t local_reader_count_finds(struct local_reader *reader, size_t limit)
{
    if (!is_connected(reader))
        return 0;
    sqlite3_stmt *statement = reader->statements[COUNT_FINDS];
    sqlite3_bind_int64(statement, 1, reader->find_age);
    sqlite3_bind_int64(statement, 2, (sqlite3_int64)limit);
    if (!has_row(reader, statement))
        return 0;
    size_t count = (size_t)sqlite3_column_int64(statement, 0);
    sqlite3_reset(statement);
    return count;
}

/* Moves the cursor to the next row, and returns the statement standing on it; or NULL. */
static sqlite3_stmt *advance(struct local_reader *reader, enum statement which, sqlite3_int64 *age)
{
    if (!is_connected(reader))
        return NULL;
    sqlite3_stmt *statement = reader->statements[which];
    sqlite3_bind_int64(statement, 1, *age);
    if (!has_row(reader, statement))
        return NULL;
    *age = sqlite3_column_int64(statement, 0);
    return statement;
}

static size_t copy_input(sqlite3_stmt *statement, uint8_t *input, size_t room)
{
    struct bytes stored = database_column(statement, 1);
    if (stored.size == 0 || stored.size > room)
        return 0;
    memcpy(input, stored.data, stored.size);
    return stored.size;
}

size_t local_reader_take_find(struct local_reader *reader, uint8_t *input)
{
    sqlite3_stmt *statement = advance(reader, NEXT_FIND, &reader->find_age);
    if (!statement)
        return 0;
    size_t size = copy_input(statement, input, MAX_INPUT_BYTES);
    sqlite3_reset(statement);
    return size;
}

bool local_reader_take_donor(struct local_reader *reader, struct annotated *donor)
{
    sqlite3_stmt *statement = advance(reader, NEXT_DONOR, &reader->donor_age);
    if (!statement)
        return false;
    size_t size = copy_input(statement, reader->donor_input, MAX_DONOR_BYTES);
    *donor = (struct annotated){{reader->donor_input, size}, reader->donor_relations, 0};
    bool well_formed = relations_unpack(database_column(statement, 2), size, reader->donor_relations,
                                        &donor->relation_count);
    sqlite3_reset(statement);
    return well_formed;
}
