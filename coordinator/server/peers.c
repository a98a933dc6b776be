#include "coordinator/server/peers.h"

#include <assert.h>

#include "common/memory.h"

struct peer *peers_find(const struct peers *peers, struct bytes connection)
{
    struct peer *peer;
    HASH_FIND(hh, peers->table, connection.data, connection.size, peer);
    return peer;
}

struct peer *peers_add(struct peers *peers, const struct origin *origin)
{
    struct peer *peer = must_alloc(1, sizeof *peer);
    peer->origin = *origin;
    peer->origin.connection.data = must_copy(origin->connection.data, origin->connection.size);
    peer->origin.address = must_format("%s", origin->address);
    HASH_ADD_KEYPTR(hh, peers->table, peer->origin.connection.data, peer->origin.connection.size, peer);
    return peer;
}

size_t peers_count(const struct peers *peers)
{
    return HASH_COUNT(peers->table);
}

void peers_reap(struct peers *peers)
{
    for (struct peer *peer = peers->table, *next; peer; peer = next) {
        next = peer->hh.next;
        if (peer->session.is_open)
            continue;
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc,clang-analyzer-core.NullDereference): uthash's head
        HASH_DEL(peers->table, peer);
        free((void *)peer->origin.connection.data);
        free((void *)peer->origin.address);
        free(peer);
    }
}

void peers_clear(struct peers *peers)
{
    FOR_EACH_PEER (peer, peers)
        peer->session.is_open = false;
    peers_reap(peers);
    encoder_clear(&peers->encoder);
}

bool peers_send(struct peers *peers, struct peer *peer, const struct message *message)
{
    struct peer_session *session = &peer->session;
    if (!session->is_open || session->is_unreachable)
        return true;
    struct bytes frame = message_encode(&peers->encoder, message);
    if (frame.size == 0)
        return false;
    frame_renumber(peers->encoder.data, session->id, ++session->sent);
    session->is_unreachable = !peers->wire.send(peers->wire.context, peer->origin.connection, frame);
    if (message->type == MESSAGE_RELATIONS || message->type == MESSAGE_FIND ||
        message->type == MESSAGE_SHARED)
        session->loose_bytes += frame.size;
    return true;
}

void peers_acknowledge(struct peers *peers, struct peer *peer, struct mark mark)
{
    peer->session.owes_ack = false;
    peer->session.owed_bytes = 0;
    peer->session.told_serial = mark.serial;
    peers_send(peers, peer, &(struct message){.type = MESSAGE_ACK, .ack = {peer->session.received, mark}});
}

void peers_send_outside(struct peers *peers, struct bytes connection, const struct message *message)
{
    peers->wire.send(peers->wire.context, connection, message_encode(&peers->encoder, message));
}

bool peer_has_room(const struct peer *peer)
{
    const struct peer_session *session = &peer->session;
    uint64_t bytes = session->loose_bytes;
    for (size_t i = 0; i < session->flight_count; i++)
        bytes += session->flights[i].bytes;
    return session->is_open && !session->is_unreachable && session->flight_count < MAX_FLIGHTS &&
           bytes < DOWNLOAD_WINDOW_BYTES;
}

void peer_close_flight(struct peer *peer, uint64_t outbox_id, uint64_t find_id)
{
    struct peer_session *session = &peer->session;
    /* After a failed send the ids may count a message that never left. */
    if (session->loose_bytes == 0 || session->is_unreachable)
        return;
    assert(session->flight_count < MAX_FLIGHTS);
    session->flights[session->flight_count++] =
        (struct flight){session->sent, session->loose_bytes, outbox_id, find_id};
    session->loose_bytes = 0;
}

struct flight peer_land_flights(struct peer *peer, uint64_t through)
{
    struct peer_session *session = &peer->session;
    struct flight landed = {0};
    size_t count = 0;
    for (; count < session->flight_count && session->flights[count].last_number <= through; count++) {
        if (session->flights[count].outbox_id > landed.outbox_id)
            landed.outbox_id = session->flights[count].outbox_id;
        if (session->flights[count].find_id > landed.find_id)
            landed.find_id = session->flights[count].find_id;
    }
    session->flight_count -= count;
    memmove(session->flights, session->flights + count, session->flight_count * sizeof *session->flights);
    return landed;
}
