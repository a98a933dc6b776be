#include "cli/inputs/unpack.h"

#include <stdlib.h>
#include <string.h>

#include "cli/inputs/zip.h"
#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"

enum { MAX_KEPT_NAME = 120 }; /* bytes, which leaves room for our prefixes and afl-fuzz's */

static bool write_entry(const struct zip_entry *entry, const char *folder, size_t number, struct err *err)
{
    char *path = must_format("%s/%06zu-%.*s", folder, number, MAX_KEPT_NAME, basename(entry->name));
    bool ok = file_replace(path, entry->content, 0600, WRITE_CACHED, err);
    free(path);
    return ok;
}

bool unpack_zip(const char *path, const char *folder, struct err *err)
{
    struct zip *zip = zip_open(path, err);
    struct zip_entry entry;
    size_t written = 0, too_large = 0;
    bool ok = zip && folder_remove(folder, err) && folder_create(folder, 0700, err);
    while (ok && (ok = zip_next(zip, &entry, err)) && entry.name) {
        too_large += entry.is_too_large;
        if (entry.content.size)
            ok = write_entry(&entry, folder, written++, err);
    }
    zip_close(zip);
    if (ok && too_large)
        log_warning("skipping %zu files of %s, which are larger than 1 MiB", too_large, path);
    if (!ok || written)
        return ok;
    err_set(err, "there are no seeds in %s", path);
    return err_fix(err, "put at least one small file in it that the target accepts");
}
