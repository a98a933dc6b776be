#include "worker/sync_folder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/watch/names.h"
#include "worker/census/afl_files.h"

/* Inputs are numbered across all peers, and a peer is named after its first: shiftwork-sync holds those from
 * 0, and shiftwork-sync.50000 those from 50000. */
struct peer {
    char *name; /* NULL: none */
    uint64_t first;
};

struct sync_folder {
    char *out;
    struct sync_limits limits;
    struct peer previous, current;
    uint32_t files; /* in the current peer */
    uint64_t bytes;
    uint64_t consumed, moved_ms; /* as last reviewed, and when that last changed or was up to date */
};

static struct peer peer_from(uint64_t first)
{
    if (first == 0)
        return (struct peer){must_format(SYNC_FOLDER_NAME), 0};
    return (struct peer){must_format(SYNC_FOLDER_NAME ".%llu", (unsigned long long)first), first};
}

static char *path_of_file(const struct sync_folder *sync, uint32_t id)
{
    return must_format("%s/%s/queue/id:%06u", sync->out, sync->current.name, id);
}

static void find_peers(struct sync_folder *sync)
{
    struct name_list list;
    struct err ignored;
    if (!folder_list(sync->out, &list, &ignored))
        return;
    for (size_t i = 0; i < list.count; i++) {
        if (name_may_be_instance(list.names[i]))
            continue;
        const char *dot = strchr(list.names[i], '.');
        struct peer peer = peer_from(dot ? strtoull(dot + 1, NULL, 10) : 0), spare = peer;
        if (!sync->current.name || peer.first > sync->current.first) {
            spare = sync->previous;
            sync->previous = sync->current;
            sync->current = peer;
        } else if (peer.first < sync->current.first &&
                   (!sync->previous.name || peer.first > sync->previous.first)) {
            spare = sync->previous;
            sync->previous = peer;
        }
        free(spare.name);
    }
    name_list_free(&list);
}

/* Numbering goes on at the first gap, since AFL++ waits there. */
static void measure_current(struct sync_folder *sync)
{
    for (bool is_there = true; is_there;) {
        char *path = path_of_file(sync, sync->files);
        struct stat status;
        is_there = stat(path, &status) == 0;
        sync->files += is_there;
        sync->bytes += is_there ? (uint64_t)status.st_size : 0;
        free(path);
    }
}

struct sync_folder *sync_folder_open(const char *out, struct sync_limits limits)
{
    struct sync_folder *sync = must_alloc(1, sizeof *sync);
    *sync = (struct sync_folder){.out = must_format("%s", out), .limits = limits};
    find_peers(sync);
    if (!sync->current.name)
        sync->current = peer_from(0);
    measure_current(sync);
    return sync;
}

void sync_folder_close(struct sync_folder *sync)
{
    if (!sync)
        return;
    free(sync->previous.name);
    free(sync->current.name);
    free(sync->out);
    free(sync);
}

static bool is_full(const struct sync_folder *sync)
{
    return sync->files >= sync->limits.files || sync->bytes >= sync->limits.bytes;
}

bool sync_folder_has_room(const struct sync_folder *sync)
{
    return !is_full(sync) || !sync->previous.name;
}

static void begin_peer(struct sync_folder *sync, bool is_gone)
{
    struct peer next = peer_from(sync->current.first + sync->files);
    if (is_gone)
        free(sync->current.name);
    else
        sync->previous = sync->current;
    sync->current = next;
    sync->files = 0;
    sync->bytes = 0;
}

/* If someone has deleted it, the fuzzers still remember their place in it: only a new name starts from 0. */
static bool has_vanished(const struct sync_folder *sync)
{
    if (sync->files == 0)
        return false;
    char *last = path_of_file(sync, sync->files - 1);
    struct stat status;
    bool is_gone = stat(last, &status) != 0;
    free(last);
    return is_gone;
}

bool sync_folder_put(struct sync_folder *sync, struct bytes content, struct err *err)
{
    bool is_gone = has_vanished(sync);
    if (is_gone || (is_full(sync) && !sync->previous.name))
        begin_peer(sync, is_gone);
    char *queue = must_format("%s/%s/queue", sync->out, sync->current.name),
         *path = path_of_file(sync, sync->files);
    bool is_written = (sync->files > 0 || folder_create(queue, 0700, err)) &&
                      file_replace(path, content, 0600, WRITE_CACHED, err);
    sync->files += is_written;
    sync->bytes += is_written ? content.size : 0;
    free(path);
    free(queue);
    return is_written;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint64_t sync_folder_read_by(const struct sync_folder *sync, const char *instance)
{
    if (sync->current.first + sync->files == 0)
        return 0;
    char *folder = must_format("%s/%s", sync->out, instance);
    uint64_t count = sync->current.first;
    if (sync->previous.name)
        count = smaller(count, sync->previous.first + afl_sync_position(folder, sync->previous.name));
    if (count == sync->current.first)
        count += smaller(sync->files, afl_sync_position(folder, sync->current.name));
    free(folder);
    return count;
}

static void remove_previous(struct sync_folder *sync)
{
    char *path = must_format("%s/%s", sync->out, sync->previous.name);
    struct err err;
    if (!folder_remove(path, &err))
        log_err(LOG_LEVEL_WARNING, &err);
    free(path);
    free(sync->previous.name);
    sync->previous.name = NULL;
}

void sync_folder_review(struct sync_folder *sync, struct worker_report *report, uint64_t now_ms)
{
    report->delivered = sync->current.first + sync->files;
    report->consumed = 0;
    for (size_t i = 0; i < report->instances.count; i++)
        if (report->instances.items[i].consumed > report->consumed)
            report->consumed = report->instances.items[i].consumed;
    if (sync->moved_ms == 0 || report->consumed != sync->consumed || report->consumed == report->delivered)
        sync->moved_ms = now_ms;
    sync->consumed = report->consumed;
    report->sync_stalled_ms = now_ms - sync->moved_ms;
    /* One reader is enough: the other fuzzers import what it kept. */
    if (sync->previous.name && sync->files > 0 && report->consumed >= sync->current.first)
        remove_previous(sync);
}
