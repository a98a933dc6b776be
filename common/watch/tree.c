#include "common/watch/tree.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"

enum {
    PARENT_EVENTS = IN_CREATE | IN_MOVED_TO | IN_ONLYDIR,
    OUT_EVENTS = PARENT_EVENTS | IN_DELETE | IN_MOVED_FROM,
    /* A hard link, which is how seeds and resumed entries arrive, is only ever created. */
    FOLDER_EVENTS = PARENT_EVENTS | IN_CLOSE_WRITE | IN_MOVE_SELF | IN_DELETE_SELF,
};

static bool add_watch(const struct watch_tree *tree, const char *path, uint32_t events, int *watch,
                      struct err *err)
{
    *watch = inotify_add_watch(tree->fd, path, events);
    if (*watch >= 0)
        return true;
    if (errno == ENOSPC) { /* its usual text would send the user to df */
        err_record(err, 0, "watch %s: this user has no inotify watches left", path);
        return err_fix(err, "raise the limit: sysctl fs.inotify.max_user_watches=524288");
    }
    err_record(err, errno, "watch %s", path);
    return err->code == EACCES ? err_fix(err, "run shiftwork as the same user as afl-fuzz") : false;
}

/* Without its watch a folder is still served, by tree_check(). */
static void try_watch(const struct watch_tree *tree, const char *path, uint32_t events, int *watch)
{
    struct err err;
    if (*watch < 0 && !add_watch(tree, path, events, watch, &err) && err.code != ENOENT)
        log_err(LOG_LEVEL_WARNING, &err);
}

static void remove_watch(const struct watch_tree *tree, int *watch)
{
    if (*watch >= 0)
        inotify_rm_watch(tree->fd, *watch);
    *watch = -1;
}

static bool is_folder(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISDIR(status->st_mode);
}

static void drop_folder(struct watch_tree *tree, size_t index)
{
    struct watched_folder *folder = tree->folders[index];
    remove_watch(tree, &folder->watch);
    for (size_t i = 0; i < tree->instance_count; i++)
        tree->instances[i].is_stale |= tree->instances[i].name == folder->instance;
    folder_destroy(folder);
    tree->folders[index] = tree->folders[--tree->folder_count];
}

/* Drops the instance's folders that have been removed, renamed or replaced. */
static void drop_lost_folders(struct watch_tree *tree, const struct watched_instance *instance)
{
    for (size_t i = tree->folder_count; i-- > 0;) {
        const struct watched_folder *folder = tree->folders[i];
        struct stat status;
        if (folder->instance == instance->name &&
            (!is_folder(folder->path, &status) || status.st_ino != folder->inode))
            drop_folder(tree, i);
    }
}

static struct watched_folder *folder_at(const struct watch_tree *tree, const char *path)
{
    for (size_t i = 0; i < tree->folder_count; i++)
        if (strcmp(tree->folders[i]->path, path) == 0)
            return tree->folders[i];
    return NULL;
}

/* False if it is not a folder after all. */
static bool adopt_folder(struct watch_tree *tree, const struct watched_instance *instance, const char *name,
                         enum folder_kind kind)
{
    char *path = must_format("%s/%s", instance->path, name);
    struct stat status;
    bool is_known = folder_at(tree, path) != NULL;
    if (is_known || !is_folder(path, &status)) {
        free(path);
        return is_known;
    }
    struct watched_folder *folder = must_alloc(1, sizeof *folder);
    *folder = (struct watched_folder){.path = path,
                                      .instance = instance->name,
                                      .kind = kind,
                                      .is_of_engine = instance->is_engine,
                                      .serial = ++tree->last_serial,
                                      .watch = -1,
                                      .inode = status.st_ino,
                                      .modified = status.st_mtim,
                                      .scan_due = true};
    try_watch(tree, path, FOLDER_EVENTS, &folder->watch);
    tree->folders = must_reserve(tree->folders, &tree->folder_capacity, tree->folder_count + 1,
                                 sizeof(struct watched_folder *));
    tree->folders[tree->folder_count++] = folder;
    return true;
}

static bool has_folder(const struct watched_instance *instance, const char *name)
{
    char *path = must_format("%s/%s", instance->path, name);
    struct stat status;
    bool is_there = is_folder(path, &status);
    free(path);
    return is_there;
}

static void refresh_instance(struct watch_tree *tree, struct watched_instance *instance)
{
    drop_lost_folders(tree, instance);
    instance->is_stale = false;
    remove_watch(tree, &instance->watch);
    try_watch(tree, instance->path, PARENT_EVENTS, &instance->watch);

    instance->has_queue = has_folder(instance, "queue");
    /* An export has a corpus too, and must not be given inputs. */
    instance->is_engine = !instance->has_queue && has_folder(instance, CORPUS_FOLDER_NAME) &&
                          has_folder(instance, ARTIFACTS_FOLDER_NAME);
    if (instance->is_engine) {
        instance->has_queue = adopt_folder(tree, instance, CORPUS_FOLDER_NAME, FOLDER_QUEUE);
        adopt_folder(tree, instance, ARTIFACTS_FOLDER_NAME, FOLDER_CRASHES);
        return;
    }
    struct name_list list;
    struct err ignored; /* the watch has already said why */
    if (!instance->has_queue || !folder_list(instance->path, &list, &ignored))
        return;
    unsigned current = 0;
    for (size_t i = 0; i < list.count; i++) {
        enum folder_kind kind;
        if (name_is_input_folder(list.names[i], &kind) && adopt_folder(tree, instance, list.names[i], kind))
            current += strchr(list.names[i], '.') == NULL;
    }
    name_list_free(&list);
    /* afl-fuzz creates .cur_input here for every execution, and each would wake us. */
    if (current == FOLDER_KIND_COUNT)
        remove_watch(tree, &instance->watch);
}

static void free_instance(struct watch_tree *tree, struct watched_instance *instance)
{
    for (size_t i = tree->folder_count; i-- > 0;)
        if (tree->folders[i]->instance == instance->name)
            drop_folder(tree, i);
    remove_watch(tree, &instance->watch);
    free(instance->name);
    free(instance->path);
}

static void adopt_instance(struct watch_tree *tree, const char *name)
{
    for (size_t i = 0; i < tree->instance_count; i++)
        if (strcmp(tree->instances[i].name, name) == 0)
            return;
    char *path = must_format("%s/%s", tree->out, name);
    struct stat status;
    if (!name_may_be_instance(name) || !is_folder(path, &status)) {
        free(path);
        return;
    }
    tree->instances = must_reserve(tree->instances, &tree->instance_capacity, tree->instance_count + 1,
                                   sizeof *tree->instances);
    tree->instances[tree->instance_count++] = (struct watched_instance){
        .name = must_format("%s", name), .path = path, .watch = -1, .is_stale = true};
}

static void refresh_instances(struct watch_tree *tree)
{
    tree->is_stale = false;
    for (size_t i = tree->instance_count; i-- > 0;) {
        struct stat status;
        if (!is_folder(tree->instances[i].path, &status)) {
            free_instance(tree, &tree->instances[i]);
            tree->instances[i] = tree->instances[--tree->instance_count];
        }
    }
    struct name_list list;
    struct err err;
    if (!folder_list(tree->out, &list, &err)) {
        log_err(LOG_LEVEL_WARNING, &err);
        return;
    }
    for (size_t i = 0; i < list.count; i++)
        adopt_instance(tree, list.names[i]);
    name_list_free(&list);
}

static void refresh(struct watch_tree *tree)
{
    if (tree->is_stale)
        refresh_instances(tree);
    for (size_t i = 0; i < tree->instance_count; i++)
        if (tree->instances[i].is_stale)
            refresh_instance(tree, &tree->instances[i]);
}

static void mark_all_stale(struct watch_tree *tree)
{
    tree->is_stale = true;
    for (size_t i = 0; i < tree->instance_count; i++)
        tree->instances[i].is_stale = true;
}

static void apply_event(struct watch_tree *tree, const struct inotify_event *event)
{
    if (event->mask & IN_Q_OVERFLOW) {
        mark_all_stale(tree);
        for (size_t i = 0; i < tree->folder_count; i++)
            tree->folders[i]->scan_due = true;
        return;
    }
    for (size_t i = 0; i < tree->folder_count; i++) {
        struct watched_folder *folder = tree->folders[i];
        if (folder->watch != event->wd)
            continue;
        folder->had_events = true;
        if (event->mask & (IN_MOVE_SELF | IN_DELETE_SELF | IN_IGNORED))
            drop_folder(tree, i);
        else if (event->len > 0 && !(event->mask & IN_ISDIR))
            folder_note(folder, event->name);
        return;
    }
    tree->is_stale |= event->wd == tree->watch;
    for (size_t i = 0; i < tree->instance_count; i++)
        if (tree->instances[i].watch == event->wd && (event->mask & (IN_ISDIR | IN_IGNORED)))
            tree->is_stale = tree->instances[i].is_stale = true;
}

void tree_read_events(struct watch_tree *tree)
{
    alignas(struct inotify_event) char buffer[16384];
    ssize_t size;
    while ((size = read(tree->fd, buffer, sizeof buffer)) > 0) {
        for (const char *at = buffer; at < buffer + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            apply_event(tree, event);
            at += sizeof *event + event->len;
        }
    }
    refresh(tree);
}

static void check_folder(const struct watch_tree *tree, struct watched_folder *folder)
{
    struct stat status;
    if (!is_folder(folder->path, &status))
        return;
    bool has_changed = status.st_mtim.tv_sec != folder->modified.tv_sec ||
                       status.st_mtim.tv_nsec != folder->modified.tv_nsec;
    folder->scan_due |= has_changed && !folder->had_events;
    folder->modified = status.st_mtim;
    folder->had_events = false;
    try_watch(tree, folder->path, FOLDER_EVENTS, &folder->watch);
}

void tree_check(struct watch_tree *tree)
{
    tree->watch = inotify_add_watch(tree->fd, tree->out, OUT_EVENTS); /* OUT may have been made anew */
    mark_all_stale(tree);
    tree_read_events(tree);
    for (size_t i = 0; i < tree->folder_count; i++)
        check_folder(tree, tree->folders[i]);
}

bool tree_open(struct watch_tree *tree, const char *out, struct err *err)
{
    *tree = (struct watch_tree){.out = must_format("%s", out), .watch = -1, .is_stale = true};
    tree->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (tree->fd < 0) {
        err_record(err, errno, "watch %s", out);
        return err_fix(err, "raise the limit: sysctl fs.inotify.max_user_instances=1024");
    }
    if (!add_watch(tree, out, OUT_EVENTS, &tree->watch, err))
        return false;
    refresh(tree);
    return true;
}

void tree_close(struct watch_tree *tree)
{
    while (tree->instance_count > 0)
        free_instance(tree, &tree->instances[--tree->instance_count]);
    if (tree->fd >= 0)
        close(tree->fd);
    free(tree->instances);
    free(tree->folders);
    free(tree->out);
}
