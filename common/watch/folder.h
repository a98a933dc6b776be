/* folder: one watched queue/, crashes/ or hangs/, and the names in it that are still to be read. */
#pragma once

#include <sys/stat.h>

#include "common/files.h"
#include "common/watch/names.h"

struct noted_name;

struct watched_folder {
    char *path;
    const char *instance; /* borrowed from the tree */
    enum folder_kind kind;
    bool is_of_engine; /* not AFL++'s: its corpus, or its artifacts */
    uint32_t serial;   /* never used again: a queue that a resume has replaced gets another */
    int watch;         /* inotify's descriptor, or -1 */
    ino_t inode;
    struct timespec modified; /* at the last check */
    bool had_events;          /* since the last check */

    struct noted_name *noted, *busy;
    bool scan_due;
    struct name_list scan;
    size_t scan_next;
    time_t scan_from;    /* this scan passes over files that last changed before then */
    time_t scan_started; /* when the latest scan began */
};

/* Remembers a name from an event. Past a limit it arranges a scan instead, so memory is bounded. */
void folder_note(struct watched_folder *folder, const char *name);
/* Keeps a name that could not be read yet, until folder_retry(). */
void folder_defer(struct watched_folder *folder, const char *name);
void folder_retry(struct watched_folder *folder);
/* Arranges a scan of every file, whether it was given before or not. */
void folder_rewind(struct watched_folder *folder);

bool folder_has_noted(const struct watched_folder *folder);
bool folder_has_scan(const struct watched_folder *folder);
/* The next name to read, noted ones first, for the caller to free. NULL when this step gave none. */
char *folder_take(struct watched_folder *folder);
void folder_destroy(struct watched_folder *folder);
