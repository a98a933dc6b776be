#include "common/watch/folder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <uthash.h>

#include "common/log.h"
#include "common/memory.h"

enum {
    MAX_NOTED_NAMES = 1024,
    TIMESTAMP_SLACK_SECONDS = 2, /* file systems stamp files from a coarser clock */
};

/* A set in order of arrival: each new file is reported twice, when created and when closed. */
struct noted_name {
    UT_hash_handle hh;
    char name[];
};

static bool add_name(struct noted_name **set, const char *name)
{
    struct noted_name *entry = NULL;
    HASH_FIND_STR(*set, name, entry);
    if (entry)
        return true;
    if (HASH_COUNT(*set) >= MAX_NOTED_NAMES)
        return false;
    size_t size = strlen(name);
    entry = must_alloc(1, sizeof *entry + size + 1);
    memcpy(entry->name, name, size + 1);
    HASH_ADD_KEYPTR(hh, *set, entry->name, size, entry);
    return true;
}

static char *take_name(struct noted_name **set)
{
    struct noted_name *first = *set;
    char *name = must_format("%s", first->name);
    HASH_DEL(*set, first); // NOLINT(clang-analyzer-unix.Malloc): it loses track of uthash's head
    free(first);
    return name;
}

void folder_note(struct watched_folder *folder, const char *name)
{
    if (name_is_input(name, folder->kind) && !add_name(&folder->noted, name))
        folder->scan_due = true;
}

void folder_defer(struct watched_folder *folder, const char *name)
{
    if (add_name(&folder->busy, name))
        return;
    folder->scan_due = true;
    folder->scan_started = 0;
}

void folder_retry(struct watched_folder *folder)
{
    while (folder->busy) {
        char *name = take_name(&folder->busy);
        folder_note(folder, name);
        free(name);
    }
}

static void end_scan(struct watched_folder *folder)
{
    name_list_free(&folder->scan);
    folder->scan = (struct name_list){0};
    folder->scan_next = 0;
}

void folder_rewind(struct watched_folder *folder)
{
    end_scan(folder);
    folder->scan_due = true;
    folder->scan_started = 0;
}

bool folder_has_noted(const struct watched_folder *folder)
{
    return folder->noted != NULL;
}

bool folder_has_scan(const struct watched_folder *folder)
{
    return folder->scan_due || folder->scan_next < folder->scan.count;
}

static void begin_scan(struct watched_folder *folder)
{
    time_t now = time(NULL);
    struct err err;
    folder->scan_due = false;
    end_scan(folder);
    if (!folder_list(folder->path, &folder->scan, &err)) {
        if (err.code != ENOENT)
            log_err(LOG_LEVEL_WARNING, &err);
        folder->scan = (struct name_list){0};
        folder->modified = (struct timespec){0}; /* so that the next check tries again */
        return;
    }
    bool clock_went_back = folder->scan_started > now;
    folder->scan_from = clock_went_back ? 0 : folder->scan_started - TIMESTAMP_SLACK_SECONDS;
    folder->scan_started = now;
}

static bool was_in_earlier_scan(const struct watched_folder *folder, const char *name)
{
    if (folder->scan_from <= 0)
        return false;
    char *path = must_format("%s/%s", folder->path, name);
    struct stat status;
    bool is_old = lstat(path, &status) == 0 && status.st_ctime < folder->scan_from;
    free(path);
    return is_old;
}

char *folder_take(struct watched_folder *folder)
{
    if (folder->noted)
        return take_name(&folder->noted);
    if (folder->scan_next >= folder->scan.count && folder->scan_due)
        begin_scan(folder);
    if (!folder->scan.names || folder->scan_next >= folder->scan.count)
        return NULL;
    const char *name = folder->scan.names[folder->scan_next++];
    bool is_wanted = name_is_input(name, folder->kind) && !was_in_earlier_scan(folder, name);
    char *copy = is_wanted ? must_format("%s", name) : NULL;
    if (folder->scan_next >= folder->scan.count)
        end_scan(folder);
    return copy;
}

void folder_destroy(struct watched_folder *folder)
{
    while (folder->noted)
        free(take_name(&folder->noted));
    while (folder->busy)
        free(take_name(&folder->busy));
    end_scan(folder);
    free(folder->path);
    free(folder);
}
