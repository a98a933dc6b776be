/* server: the coordinator's side of the protocol. Apart from its store it does no I/O and reads no clock, so
 * coordinator.h drives it over ZeroMQ and the simulation over a fake network. One thread. */
#pragma once

#include <jansson.h>

#include "coordinator/fleet.h"
#include "coordinator/keyring.h"
#include "coordinator/policy.h"
#include "coordinator/server/peers.h"

struct moment {
    uint64_t monotonic_ms, unix_ms;
};

/* Each may ask for all that the one before may. */
enum caller { CALLER_ANY, CALLER_OPERATOR, CALLER_LOCAL };

struct request_handler {
    void *context;
    /* Returns the reply for the server to own, or NULL with *err set. It may call any function below but
     * server_receive(), server_step() and server_destroy(). `arguments` is an object. */
    json_t *(*answer)(void *context, const char *verb, const json_t *arguments, enum caller caller,
                      struct err *err);
};

/* Everything is borrowed until server_destroy(). */
struct server_parts {
    struct store *store;
    const struct keyring *keyring;
    const struct coordinator_policy *policy;
    struct wire wire;
    struct request_handler requests;
};

/* What only a running coordinator knows. */
struct server_state {
    uint64_t started_unix_ms;
    const struct err *pause; /* why nothing can be written; or NULL */
    size_t leases;
    const char *last_refusal; /* of a node, with its name and the reason; or NULL */
    uint64_t last_refusal_unix_ms;
};

struct server;

struct server *server_create(const struct server_parts *parts, struct moment now);
/* Ends every session, and commits. */
void server_stop(struct server *server);
/* Without server_stop() first, this is a crash. Accepts NULL. */
void server_destroy(struct server *server);

void server_receive(struct server *server, const struct origin *origin, struct bytes frame,
                    struct moment now);
/* Call after each batch of frames, and when the monotonic time that it returns has come. It commits the
 * batch, and only then acknowledges it. */
uint64_t server_step(struct server *server, struct moment now);

/* Some connection has closed: finds out which, by sending to them all. */
void server_probe_peers(struct server *server);
/* The keyring has changed: ends the sessions of keys that it no longer lists. */
void server_check_keys(struct server *server);
/* Notes a connection that was turned away before it could say hello. */
void server_note_unlisted_key(struct server *server, const struct digest *key, const char *address);
/* Makes durable what was written outside a batch. A failure pauses the intake. */
bool server_commit(struct server *server, struct err *err);
/* For a few seconds the analyzers get only work on crashes. Returns whether one is there that can do it. */
bool server_put_triage_first(struct server *server);
/* Has every connected worker give the input to its fuzzers, after the next commit. False if there is none. */
bool server_pass_on(struct server *server, uint64_t input);
/* Moves the campaign to this build, durably, and turns away the analyzers of any other. */
bool server_adopt_build(struct server *server, const struct digest *build, struct err *err);

/* Borrowed until the next call above. */
const struct fleet *server_fleet(const struct server *server);
struct server_state server_state(const struct server *server);
