/* exchange: passes inputs between AFL++ and the other engines of one host, which cannot read each other's
 * folders. What cannot be written is logged and left out: the campaign has it all the same. */
#pragma once

#include "common/watch/watcher.h"
#include "worker/sync_folder.h"

/* Borrows the first three. */
struct exchange {
    const char *out;
    struct watcher *watcher;
    struct sync_folder *sync;
    size_t engine_count; /* 0 at first */
};

/* Gives an input to each engine that is not AFL++. */
void exchange_offer(const struct exchange *exchange, struct bytes content);
/* Passes a file on to the other instances. `is_new` unless this host has had it before. */
void exchange_pass_on(const struct exchange *exchange, const struct sighting *sighting, bool is_new);
/* Has every file sighted again if an engine has joined, so that it gets them. */
void exchange_notice_engines(struct exchange *exchange);
/* Whether any instance reads the sync folder; true if there is none at all yet. */
bool exchange_needs_sync_folder(const struct exchange *exchange);
