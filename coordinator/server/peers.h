/* peers: the coordinator's side of each session: who it is with, the numbering, and what is in flight. */
#pragma once

#include <uthash.h>

#include "common/link/origin.h"
#include "proto/wire/codec.h"

enum { DOWNLOAD_WINDOW_BYTES = 256 << 10, MAX_FLIGHTS = 16, FETCH_KINDS = FETCH_SAMPLE + 1 };

struct wire {
    void *context;
    /* Never waits, and never calls back. False if the connection is gone or full. */
    bool (*send)(void *context, struct bytes connection, struct bytes frame);
};

/* Messages that went out together. */
struct flight {
    uint64_t last_number, bytes;
    uint64_t outbox_id, find_id; /* the last of each that it carried, or 0 */
};

/* One session's state. All zeros is no session. */
struct peer_session {
    bool is_open;
    bool is_unreachable; /* a send failed; it ends once what it sent before has been read */
    bool owes_ack;
    enum role role;
    uint64_t id, sent, received;
    uint64_t heard_ms;
    uint64_t owed_bytes;     /* received, and not acknowledged yet */
    uint64_t told_serial;    /* of the mark in the last acknowledgement */
    struct fleet_node *node; /* NULL for a client */

    struct flight flights[MAX_FLIGHTS];
    size_t flight_count;
    uint64_t loose_bytes; /* sent, but in no flight yet */
};

struct peer {
    UT_hash_handle hh;
    struct origin origin; /* owns its connection and address */
    struct peer_session session;
    struct courier *courier; /* a worker's; see delivery.h */
    struct lessee *lessee;   /* an analyzer's; see scheduler.h */
};

/* Start with {.wire = wire}. */
struct peers {
    struct wire wire;
    struct peer *table;
    struct encoder encoder;
};

#define FOR_EACH_PEER(each, peers)                                                                           \
    for (struct peer * (each) = (peers)->table; (each); (each) = (each)->hh.next)

struct peer *peers_find(const struct peers *peers, struct bytes connection);
/* With no session. */
struct peer *peers_add(struct peers *peers, const struct origin *origin);
size_t peers_count(const struct peers *peers);
/* Frees those with no session. Until then a peer stays valid, whatever happens to its session. */
void peers_reap(struct peers *peers);
void peers_clear(struct peers *peers);

/* Sends the session's next message. False if it is too large; a failed send only makes the peer unreachable.
 */
bool peers_send(struct peers *peers, struct peer *peer, const struct message *message);
/* Acknowledges all that it has sent. */
void peers_acknowledge(struct peers *peers, struct peer *peer, struct mark mark);
/* Sends a message that belongs to no open session. */
void peers_send_outside(struct peers *peers, struct bytes connection, const struct message *message);

/* Whether it can be sent more than small answers. */
bool peer_has_room(const struct peer *peer);
/* Makes a flight of what was sent since the last. There must have been room before those sends. */
void peer_close_flight(struct peer *peer, uint64_t outbox_id, uint64_t find_id);
/* Takes the peer's acknowledgement. Returns the highest ids of the flights that it covers. */
struct flight peer_land_flights(struct peer *peer, uint64_t through);
