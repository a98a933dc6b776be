/* core: the worker's side of the protocol. It decides what to send, fetch and keep; it opens no socket, reads
 * no clock and reaches the host only through its ports, so a simulation can drive it. One thread. */
#pragma once

#include "common/link/session.h"
#include "common/watch/watcher.h"
#include "worker/core/ledger.h"

/* What the core asks of its host. Arguments are borrowed for the call. None may call back into the core. */
struct worker_ports {
    void *context;
    /* These two join a batch, which `publish` shows to the mutators. If that fails, the whole batch is lost.
     */
    void (*put_relations)(void *context, const struct relations_message *relations);
    void (*put_find)(void *context, struct bytes content);
    bool (*publish)(void *context, struct err *err);
    /* Whether the fuzzers have read enough of the shared inputs to be given more. */
    bool (*has_room_for_shared)(void *context);
    /* Writes another host's input to the sync folder, or to the seed folder. */
    bool (*put_shared)(void *context, struct bytes content, bool is_seed, struct err *err);
    /* Every file is to be sighted once more. */
    void (*rewind)(void *context);
    /* The session has brought news: soon, sight more files and call worker_core_step(). */
    void (*wake)(void *context);
    /* May be NULL. Also gets each find that is no crash, for the fuzzers that take only files. */
    void (*offer_find)(void *context, struct bytes content);
};

struct worker_core_state {
    uint64_t sessions; /* how many have begun */
    bool is_refused;   /* waiting for the coordinator is useless */
    bool needs_seeds;
    uint64_t sync_interval_ms;
    struct seat_list seats; /* that the last welcome offered */
    uint64_t files_seen;
    const struct err *trouble; /* why the host cannot store what it is sent; or NULL */
};

struct worker_core;

/* Borrows the ledger, and takes up from its last commit as a new process would. */
struct worker_core *worker_core_create(struct ledger *ledger, struct worker_ports ports);
void worker_core_destroy(struct worker_core *core); /* accepts NULL */

/* Create a session with this mark in its hello and with this handler, and attach it before any other call. */
struct mark worker_core_mark(const struct worker_core *core);
struct session_handler worker_core_handler(struct worker_core *core);
void worker_core_attach(struct worker_core *core, struct session *session);

/* While this is false, leave the files where they are. */
bool worker_core_takes_sightings(const struct worker_core *core);
void worker_core_sight(struct worker_core *core, const struct sighting *sighting);
/* A fuzzer is waiting for this input's relations. False if it has not been sighted yet. */
bool worker_core_want(struct worker_core *core, const struct digest *input);
/* Has seeds fetched, until needs_seeds is false again. */
void worker_core_ask_for_seeds(struct worker_core *core);
/* The mutators' database was lost: has everything sent to it again. */
void worker_core_refill(struct worker_core *core);

/* Sends what is due, and returns when to call it again. `has_backlog`: files are waiting to be sighted. */
uint64_t worker_core_step(struct worker_core *core, uint64_t now_ms, bool has_backlog);
/* Borrowed until the next call on the core. */
const struct worker_core_state *worker_core_state(const struct worker_core *core);
