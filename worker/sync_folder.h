/* sync_folder: hands other hosts' inputs to this host's fuzzers, by posing in OUT as one more AFL++ peer.
 * AFL++ reads a peer's files by number and stops at a gap, so none can be deleted while the peer is in use.
 * To stay bounded, a full peer is followed by a new one, and removed once a fuzzer has read it all. */
#pragma once

#include "common/err.h"
#include "proto/wire/report.h"

struct sync_limits {
    uint32_t files; /* in one peer; AFL++ compares only six digits */
    uint64_t bytes;
};
#define SYNC_DEFAULT_LIMITS ((struct sync_limits){50000, 512 << 20})

struct sync_folder;

/* Goes on from what is there. It creates nothing until the first input. */
struct sync_folder *sync_folder_open(const char *out, struct sync_limits limits);
void sync_folder_close(struct sync_folder *sync); /* accepts NULL */

/* False while two peers are full: the fuzzers are behind. It is advice, and a put still works. */
bool sync_folder_has_room(const struct sync_folder *sync);
bool sync_folder_put(struct sync_folder *sync, struct bytes content, struct err *err);

/* How many of the delivered inputs this instance has read. */
uint64_t sync_folder_read_by(const struct sync_folder *sync, const char *instance);
/* Fills in the report's delivered, consumed and sync_stalled_ms from its instances' `consumed`, and removes a
 * peer that is used up. */
void sync_folder_review(struct sync_folder *sync, struct worker_report *report, uint64_t now_ms);
