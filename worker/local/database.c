#include "worker/local/database.h"

#include <stdio.h>
#include <sys/stat.h>

#include "worker/local/layout.h"

static bool name_file(char path[PATH_MAX], const char *folder, const char *suffix)
{
    /* Debian's SQLite reads a path that begins with "file:" as a URI. */
    const char *prefix = folder[0] == '/' ? "" : "./";
    return snprintf(path, PATH_MAX, "%s%s/" LOCAL_DATABASE "%s", prefix, folder, suffix) < PATH_MAX;
}

bool database_name_files(struct database_files *files, const char *folder)
{
    return name_file(files->main, folder, "") && name_file(files->log, folder, "-wal") &&
           name_file(files->index, folder, "-shm");
}

bool database_restamp(const struct database_files *files, struct database_stamp *stamp)
{
    struct stat database, index;
    if (stat(files->main, &database) != 0 || stat(files->index, &index) != 0)
        return false;
    if (stamp->main_inode && (database.st_ino != stamp->main_inode || index.st_ino != stamp->index_inode ||
                              index.st_size < stamp->index_size))
        return false;
    *stamp = (struct database_stamp){database.st_ino, index.st_ino, index.st_size};
    return true;
}

sqlite3_int64 database_key(const struct digest *digest)
{
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof key; i++)
        key = key << 8 | digest->bytes[i];
    return (sqlite3_int64)(key >> 1);
}

int database_number(sqlite3 *db, const char *sql, sqlite3_int64 *number)
{
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    if (status != SQLITE_OK)
        return status;
    *number = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    return sqlite3_finalize(statement);
}

int database_prepare_all(sqlite3 *db, const char *const *sql, sqlite3_stmt **statements, size_t count)
{
    /* Otherwise a statement with a bound range or limit is compiled again each time that it runs. */
    int status = sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    for (size_t i = 0; i < count && status == SQLITE_OK; i++)
        status = sqlite3_prepare_v3(db, sql[i], -1, SQLITE_PREPARE_PERSISTENT, &statements[i], NULL);
    return status;
}

void database_close(sqlite3 **db, sqlite3_stmt **statements, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sqlite3_finalize(statements[i]);
        statements[i] = NULL;
    }
    sqlite3_close(*db);
    *db = NULL;
}

void database_bind(sqlite3_stmt *statement, int index, struct bytes value)
{
    /* A NULL pointer would bind SQL's NULL, not an empty blob. */
    sqlite3_bind_blob64(statement, index, value.size ? (const void *)value.data : "", value.size,
                        SQLITE_STATIC);
}

struct bytes database_column(sqlite3_stmt *statement, int index)
{
    const uint8_t *data = sqlite3_column_blob(statement, index);
    return (struct bytes){data, data ? (size_t)sqlite3_column_bytes(statement, index) : 0};
}
