#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"
#include "coordinator/archive/archive.h"
#include "coordinator/keyring.h"
#include "coordinator/store/folder.h"
#include "coordinator/store/store.h"

enum { MAX_KEY_FILE_BYTES = 4096 };

static bool sync_path(const char *path, struct err *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && fsync(fd) == 0) || err_errno(err, errno, "write %s", path);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool copy_database(struct store *store, const char *destination, struct err *err)
{
    /* The "./" keeps SQLite from taking a name that begins with "file:" for a URI. */
    char *partial =
        must_format("%s%s/." STORE_FILE_NAME ".partial", *destination == '/' ? "" : "./", destination);
    char *whole = must_format("%s/" STORE_FILE_NAME, destination);
    unlink(partial);
    db_row(store->db, "VACUUM INTO ?", VALUES(as_text(partial)));
    bool ok = (db_check(store->db, err) || err_wrap(err, "copy the database to %s", destination)) &&
              sync_path(partial, err) &&
              (rename(partial, whole) == 0 || err_errno(err, errno, "rename %s", partial)) &&
              sync_path(destination, err);
    if (!ok)
        unlink(partial);
    free(partial);
    free(whole);
    return ok;
}

static bool copy_key(const char *from, const char *to, const char *name, struct err *err)
{
    char *source = must_format("%s/%s", from, name), *copy = must_format("%s/%s", to, name);
    uint8_t *data = NULL;
    size_t size;
    bool ok = file_read(source, MAX_KEY_FILE_BYTES, &data, &size, err) &&
              file_replace(copy, (struct bytes){data, size}, 0600, WRITE_SYNCED, err);
    free(data);
    free(source);
    free(copy);
    return ok;
}

static bool copy_keys(const char *folder, const char *destination, struct err *err)
{
    char *from = keyring_folder(folder, NULL), *to = keyring_folder(destination, NULL);
    struct name_list names = {0};
    /* An earlier backup may list a key that has been revoked since. */
    bool ok = access(from, F_OK) != 0 ||
              (folder_list(from, &names, err) && folder_remove(to, err) && folder_create(to, 0700, err));
    for (size_t i = 0; ok && i < names.count; i++)
        ok = copy_key(from, to, names.names[i], err);
    name_list_free(&names);
    free(from);
    free(to);
    return ok;
}

static bool check_destination(const char *destination, struct err *err)
{
    /* Keys with no database beside them are not those of an earlier backup, and must not be replaced. */
    if (!folder_has(destination, STORE_LOCK_NAME) &&
        (folder_has(destination, STORE_FILE_NAME) || !folder_has(destination, "keys")))
        return true;
    err_set(err, "%s is a campaign's own state folder, which a backup would overwrite", destination);
    return err_fix(err, "name a new folder, or one that holds an earlier backup");
}

bool archive_backup(const char *folder, const char *destination, struct archive_counts *counts,
                    struct err *err)
{
    struct store *store = store_open_reader(folder, err);
    if (!store)
        return false;
    const struct store_facts *facts = &store->facts;
    *counts = (struct archive_counts){facts->inputs, facts->with_relations, facts->crashes, facts->hangs, 0};
    bool ok = check_destination(destination, err) && folder_create(destination, 0700, err) &&
              copy_database(store, destination, err) && copy_keys(folder, destination, err);
    store_close(store);
    return ok;
}
