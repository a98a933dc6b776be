/* worker: the daemon of a fuzzing host, on a caller's libuv loop. It serves every AFL++ instance in OUT,
 * whoever started it. Use it from the loop's thread only. */
#pragma once

#include <uv.h>

#include "common/link/link.h"

struct fuzzers;

struct worker_settings {
    const char *out; /* created if need be */
    struct link_settings link;
    struct seat_request seats; /* for the fuzzers that it is to adopt */
};

struct worker;

/* Takes OUT's worker lock (err->code is EWOULDBLOCK if another process has it). The coordinator need not be
 * there yet. The settings are borrowed until worker_stop(). */
struct worker *worker_start(uv_loop_t *loop, const struct worker_settings *settings, struct err *err);
/* Reports on these fuzzers as its own, and fetches seeds for them if they have none. They are borrowed. */
void worker_adopt(struct worker *worker, struct fuzzers *fuzzers);
/* Whether a queue in OUT has held this input. */
bool worker_has_had(struct worker *worker, const struct digest *input);
/* Borrowed until the loop runs again. */
const struct worker_report *worker_survey(struct worker *worker);

/* Sends what the coordinator still lacks and a last report. Calls `drained` once, from the loop, when that is
 * done or after `limit_ms`. A later call can only shorten the limit. What is left waits in OUT for next time.
 */
void worker_drain(struct worker *worker, uint64_t limit_ms, void (*drained)(void *context), void *context);
/* Stops at once; may be called from `drained`. The loop must run on to free the rest. Accepts NULL. */
void worker_stop(struct worker *worker);
