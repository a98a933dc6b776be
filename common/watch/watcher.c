#include "common/watch/watcher.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/watch/settled.h"
#include "common/watch/tree.h"

enum {
    CHECK_MS = 10000, /* a safety net: events do the work */
    RETRY_MS = 100,   /* for a file that was still open; its close usually comes sooner */
};

struct file_identity {
    dev_t device;
    ino_t inode;
    off_t size;
};

struct watcher {
    struct watch_tree tree;
    uint64_t polled_ms, check_due_ms;
    bool has_deferred;
    struct file_identity *oversized;
    size_t oversized_count, oversized_capacity;
    char *name;      /* of the last sighting */
    uint8_t *buffer; /* its content */
};

struct watcher *watcher_open(const char *out, struct err *err)
{
    struct watcher *watcher = must_alloc(1, sizeof *watcher);
    watcher->buffer = must_alloc(MAX_INPUT_BYTES, 1);
    if (tree_open(&watcher->tree, out, err))
        return watcher;
    watcher_close(watcher);
    return NULL;
}

void watcher_close(struct watcher *watcher)
{
    if (!watcher)
        return;
    tree_close(&watcher->tree);
    free(watcher->oversized);
    free(watcher->name);
    free(watcher->buffer);
    free(watcher);
}

int watcher_fd(const struct watcher *watcher)
{
    return watcher->tree.fd;
}

uint64_t watcher_due_ms(const struct watcher *watcher)
{
    return watcher->has_deferred ? watcher->polled_ms + RETRY_MS : watcher->check_due_ms;
}

void watcher_poll(struct watcher *watcher, uint64_t now_ms)
{
    watcher->polled_ms = now_ms;
    bool is_check_due = now_ms >= watcher->check_due_ms;
    if (is_check_due) {
        watcher->check_due_ms = now_ms + CHECK_MS;
        tree_check(&watcher->tree);
    } else {
        tree_read_events(&watcher->tree);
    }
    for (size_t i = 0; (watcher->has_deferred || is_check_due) && i < watcher->tree.folder_count; i++)
        folder_retry(watcher->tree.folders[i]);
    watcher->has_deferred = false;
}

/* 0 when the folder has nothing to give. */
static unsigned urgency(const struct watched_folder *folder)
{
    unsigned work = folder_has_noted(folder) ? 2 : folder_has_scan(folder) ? 1 : 0;
    return work > 0 && folder->kind != FOLDER_QUEUE ? work + 2 : work;
}

static struct watched_folder *most_urgent_folder(const struct watcher *watcher)
{
    struct watched_folder *best = NULL;
    unsigned best_urgency = 0;
    for (size_t i = 0; i < watcher->tree.folder_count; i++) {
        unsigned this_urgency = urgency(watcher->tree.folders[i]);
        if (this_urgency > best_urgency) {
            best = watcher->tree.folders[i];
            best_urgency = this_urgency;
        }
    }
    return best;
}

bool watcher_has_backlog(const struct watcher *watcher)
{
    return most_urgent_folder(watcher) != NULL;
}

static void count_oversized(struct watcher *watcher, const char *path, const struct stat *status)
{
    for (size_t i = 0; i < watcher->oversized_count; i++) {
        const struct file_identity *known = &watcher->oversized[i];
        if (known->device == status->st_dev && known->inode == status->st_ino &&
            known->size == status->st_size)
            return;
    }
    watcher->oversized = must_reserve(watcher->oversized, &watcher->oversized_capacity,
                                      watcher->oversized_count + 1, sizeof *watcher->oversized);
    watcher->oversized[watcher->oversized_count++] =
        (struct file_identity){status->st_dev, status->st_ino, status->st_size};
    log_warning("skipped %s: it has %lld bytes, and an input is at most 1 MiB", path,
                (long long)status->st_size);
}

/* Its names are only hashes, and a name that says nothing would pass for a seed's. */
static void mark_engines_own(char **name)
{
    if (strncmp(*name, IMPORT_PREFIX, strlen(IMPORT_PREFIX)) == 0)
        return;
    char *marked = must_format(ENGINE_FIND_PREFIX "%s", *name);
    free(*name);
    *name = marked;
}

bool watcher_next(struct watcher *watcher, struct sighting *sighting)
{
    struct watched_folder *folder = most_urgent_folder(watcher);
    free(watcher->name);
    watcher->name = folder ? folder_take(folder) : NULL;
    if (!watcher->name)
        return false;
    enum folder_kind kind = folder->kind;
    if (folder->is_of_engine && kind != FOLDER_QUEUE && !name_is_artifact(watcher->name, &kind))
        return false;

    char *path = must_format("%s/%s", folder->path, watcher->name);
    struct stat status;
    struct err err;
    enum settled outcome = settled_read(path, watcher->buffer, &status, &err);
    switch (outcome) {
    case SETTLED_READ:
        if (folder->is_of_engine && kind == FOLDER_QUEUE)
            mark_engines_own(&watcher->name);
        *sighting = (struct sighting){folder->instance,
                                      watcher->name,
                                      kind,
                                      folder->serial,
                                      (struct bytes){watcher->buffer, (size_t)status.st_size},
                                      folder->is_of_engine};
        break;
    case SETTLED_BUSY:
        folder_defer(folder, watcher->name);
        watcher->has_deferred = true;
        break;
    case SETTLED_OVERSIZED:
        count_oversized(watcher, path, &status);
        break;
    case SETTLED_FAILED:
        if (err.code == EACCES)
            err_add_fix(&err, "run shiftwork as the same user as afl-fuzz");
        log_err(LOG_LEVEL_WARNING, &err);
        folder_defer(folder, watcher->name); /* until the next check */
        break;
    case SETTLED_NOTHING:
        break;
    }
    free(path);
    return outcome == SETTLED_READ;
}

void watcher_hurry(struct watcher *watcher, const char *instance, const char *name)
{
    for (size_t i = 0; i < watcher->tree.folder_count; i++) {
        struct watched_folder *folder = watcher->tree.folders[i];
        if (folder->kind == FOLDER_QUEUE && strcmp(folder->instance, instance) == 0)
            folder_note(folder, name);
    }
}

void watcher_rewind(struct watcher *watcher)
{
    for (size_t i = 0; i < watcher->tree.folder_count; i++)
        folder_rewind(watcher->tree.folders[i]);
}

const char *watcher_instance(const struct watcher *watcher, size_t *cursor)
{
    while (*cursor < watcher->tree.instance_count) {
        const struct watched_instance *instance = &watcher->tree.instances[(*cursor)++];
        if (instance->has_queue)
            return instance->name;
    }
    return NULL;
}

const char *watcher_engine_instance(const struct watcher *watcher, size_t *cursor)
{
    const char *name;
    while ((name = watcher_instance(watcher, cursor)) && !watcher->tree.instances[*cursor - 1].is_engine)
        continue;
    return name;
}

uint64_t watcher_oversized(const struct watcher *watcher)
{
    return watcher->oversized_count;
}
