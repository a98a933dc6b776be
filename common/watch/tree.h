/* tree: keeps an inotify watch on every input folder of every instance in OUT, as they come and go, and
 * passes each event to its folder. */
#pragma once

#include "common/watch/folder.h"

struct watched_instance {
    char *name;
    char *path;
    int watch;                 /* only while one of its folders is missing; otherwise -1 */
    bool has_queue, is_engine; /* another engine's corpus counts as a queue */
    bool is_stale;             /* its folders must be looked at again */
};

struct watch_tree {
    char *out;
    int fd;
    int watch;
    bool is_stale;
    uint32_t last_serial;
    struct watched_instance *instances;
    size_t instance_count, instance_capacity;
    struct watched_folder **folders;
    size_t folder_count, folder_capacity;
};

/* Close the tree even after a failure. */
bool tree_open(struct watch_tree *tree, const char *out, struct err *err);
/* Both of these may destroy folders. */
void tree_read_events(struct watch_tree *tree);
/* Looks at the folders themselves, for changes that no event told of. It does not list their files. */
void tree_check(struct watch_tree *tree);
void tree_close(struct watch_tree *tree);
