#include "cli/inputs/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "common/phrase.h"

enum {
    READ_BYTES = 64 << 10,
    MAX_ENTRIES = 1000000,
    /* Fuzzed inputs repeat themselves, so real corpora can shrink tenfold and more. */
    MAX_EXPANSION = 100,
    ALWAYS_ALLOWED_BYTES = 128 << 20,
};
#define MAX_EXPANDED_BYTES (UINT64_C(4) << 30)

struct zip {
    char *path;
    struct archive *archive;
    locale_t names_locale; /* libarchive drops a name that the locale cannot hold */
    uint64_t entries, expanded_bytes, allowed_bytes;
    uint8_t content[MAX_INPUT_BYTES + 1];
};

bool zip_is_named(const char *path)
{
    const char *dot = strrchr(path, '.');
    struct stat file;
    return dot && strcasecmp(dot, ".zip") == 0 && !(stat(path, &file) == 0 && S_ISDIR(file.st_mode));
}

static bool refuse_damaged(struct zip *zip, struct err *err)
{
    const char *why = archive_error_string(zip->archive);
    why = why ? why : "it ends too soon";
    err_set(err, "%s is damaged, or no zip: %.*s", zip->path, (int)strcspn(why, "\n"), why);
    return err_fix(err, "fetch or make it again");
}

static bool rewind_zip(struct zip *zip, struct err *err)
{
    archive_read_free(zip->archive);
    zip->archive = archive_read_new();
    zip->entries = zip->expanded_bytes = 0;
    /* Read as a stream, a zip that was cut between two files would pass for whole. */
    archive_read_support_format_zip_seekable(zip->archive);
    return archive_read_open_filename(zip->archive, zip->path, READ_BYTES) == ARCHIVE_OK ||
           refuse_damaged(zip, err);
}

static bool leaves_its_folder(const char *name)
{
    if (*name == '/' || *name == '\\' || (*name && name[1] == ':' && name[2] && strchr("/\\", name[2])))
        return true;
    for (size_t size; *name; name += size + (name[size] != '\0'))
        if ((size = strcspn(name, "/\\")) == 2 && strncmp(name, "..", 2) == 0)
            return true;
    return false;
}

static bool check_entry(const struct zip *zip, struct archive_entry *header, const char *name,
                        struct err *err)
{
    if (leaves_its_folder(name))
        err_record(err, 0, "%s holds a path that leaves its folder: %.200s", zip->path, name);
    else if (archive_entry_filetype(header) != AE_IFREG && archive_entry_filetype(header) != AE_IFDIR)
        err_record(err, 0, "%s holds a link or a special file: %.200s", zip->path, name);
    else if (zip->entries > MAX_ENTRIES)
        err_record(err, 0, "%s holds more than %d entries", zip->path, MAX_ENTRIES);
    else
        return true;
    return err_fix(err, "zip only plain files, from inside their folder");
}

/* The sizes that a zip declares may be false, so even what is too large to use is read and counted. */
static bool read_content(struct zip *zip, struct zip_entry *entry, struct err *err)
{
    size_t size = 0;
    for (la_ssize_t got;
         (got = archive_read_data(zip->archive, zip->content + size, sizeof zip->content - size));) {
        if (got < 0)
            return refuse_damaged(zip, err);
        if ((zip->expanded_bytes += (uint64_t)got) > zip->allowed_bytes) {
            err_set(err, "%s expands to more than %s, the most that is taken from a zip of its size",
                    zip->path, phrase_bytes(zip->allowed_bytes).text);
            return err_fix(err, "if you trust it, unpack it yourself and name the folder");
        }
        entry->is_too_large |= (size += (size_t)got) > MAX_INPUT_BYTES;
        size = entry->is_too_large ? 0 : size;
    }
    entry->content = (struct bytes){zip->content, size};
    return true;
}

static bool read_entry(struct zip *zip, struct zip_entry *entry, struct err *err)
{
    *entry = (struct zip_entry){0};
    struct archive_entry *header;
    const char *name;
    do {
        int status = archive_read_next_header(zip->archive, &header);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK || !(name = archive_entry_pathname(header)))
            return refuse_damaged(zip, err);
        zip->entries++;
        if (!check_entry(zip, header, name, err))
            return false;
    } while (archive_entry_filetype(header) == AE_IFDIR);
    entry->name = name;
    return read_content(zip, entry, err);
}

bool zip_next(struct zip *zip, struct zip_entry *entry, struct err *err)
{
    locale_t before = uselocale(zip->names_locale);
    bool ok = read_entry(zip, entry, err);
    uselocale(before);
    return ok;
}

static bool check_whole(struct zip *zip, struct err *err)
{
    struct stat file;
    if (stat(zip->path, &file) != 0)
        return err_errno(err, errno, "read %s", zip->path);
    if (!S_ISREG(file.st_mode))
        return err_set(err, "%s is not a plain file", zip->path);
    uint64_t allowed = ALWAYS_ALLOWED_BYTES + MAX_EXPANSION * (uint64_t)file.st_size;
    zip->allowed_bytes = allowed < MAX_EXPANDED_BYTES ? allowed : MAX_EXPANDED_BYTES;
    struct zip_entry entry = {.name = ""};
    bool ok = rewind_zip(zip, err);
    while (ok && entry.name)
        ok = zip_next(zip, &entry, err);
    return ok;
}

struct zip *zip_open(const char *path, struct err *err)
{
    struct zip *zip = must_alloc(1, sizeof *zip);
    zip->path = must_format("%s", path);
    zip->names_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (check_whole(zip, err) && rewind_zip(zip, err))
        return zip;
    zip_close(zip);
    return NULL;
}

void zip_close(struct zip *zip)
{
    if (!zip)
        return;
    archive_read_free(zip->archive);
    if (zip->names_locale)
        freelocale(zip->names_locale);
    free(zip->path);
    free(zip);
}
