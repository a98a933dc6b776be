/* watcher: gives the content of every finished file in the queue/, crashes/ and hangs/ folders of every AFL++
 * instance in OUT, and in the corpus/ and artifacts/ of every other engine's, at least once, and again when
 * it changes. The caller pulls them at its own pace: what it has not taken waits on disk. One thread only. */
#pragma once

#include "common/err.h"
#include "common/watch/names.h"

struct watcher;

/* Borrowed until the next call on the watcher. */
struct sighting {
    const char *instance;
    const char *name;
    enum folder_kind kind;
    uint32_t folder_serial; /* ids in names mean the same entries for as long as this stays the same */
    struct bytes content;   /* never empty */
    bool is_of_engine;      /* the instance is not AFL++'s */
};

/* On failure: NULL, and *err is set. */
struct watcher *watcher_open(const char *out, struct err *err);
void watcher_close(struct watcher *watcher); /* accepts NULL */

/* Call watcher_poll() when this descriptor is readable, and at watcher_due_ms(). */
int watcher_fd(const struct watcher *watcher);
uint64_t watcher_due_ms(const struct watcher *watcher);
void watcher_poll(struct watcher *watcher, uint64_t now_ms);

/* Whether watcher_next() has files to look at. */
bool watcher_has_backlog(const struct watcher *watcher);
/* Looks at one file: crashes and hangs first, then new entries, then old ones in name order. False if that
 * gave nothing, which need not be the end of the backlog. */
bool watcher_next(struct watcher *watcher, struct sighting *sighting);
/* Has this entry of the instance's queue looked at soon, ahead of any scan. */
void watcher_hurry(struct watcher *watcher, const char *instance, const char *name);
/* Gives every file once more. */
void watcher_rewind(struct watcher *watcher);

/* The name of each instance, one per call, from *cursor = 0; NULL after the last. */
const char *watcher_instance(const struct watcher *watcher, size_t *cursor);
/* The same for the instances that are not AFL++'s. */
const char *watcher_engine_instance(const struct watcher *watcher, size_t *cursor);
/* How many files were skipped for being over MAX_INPUT_BYTES. The log names each once. */
uint64_t watcher_oversized(const struct watcher *watcher);
