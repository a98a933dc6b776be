#include "common/log.h"
#include "common/memory.h"
#include "coordinator/server/core.h"
#include "coordinator/server/intake.h"

enum {
    WORKERS = 1 << ROLE_WORKER,
    ANALYZERS = 1 << ROLE_ANALYZER,
    CLIENTS = 1 << ROLE_CLIENT,
    ANYONE = WORKERS | ANALYZERS | CLIENTS
};

static const uint8_t senders[MESSAGE_TYPE_COUNT] = {
    [MESSAGE_ACK] = ANYONE,         [MESSAGE_PING] = ANYONE,
    [MESSAGE_GOODBYE] = ANYONE,     [MESSAGE_INPUT] = WORKERS | ANALYZERS,
    [MESSAGE_HOLD] = WORKERS,       [MESSAGE_WANT] = WORKERS,
    [MESSAGE_FETCH] = WORKERS,      [MESSAGE_WORKER_REPORT] = WORKERS,
    [MESSAGE_ANALYSIS] = ANALYZERS, [MESSAGE_REPLAY] = ANALYZERS,
    [MESSAGE_FAILURE] = ANALYZERS,  [MESSAGE_ANALYZER_REPORT] = ANALYZERS,
    [MESSAGE_REQUEST] = CLIENTS,    [MESSAGE_SANITIZED] = ANALYZERS,
};

void server_count_bad_message(struct server *server, const struct origin *origin, const char *problem)
{
    server->parts.store->facts.bad_messages++;
    log_warning("refused a bad message from %s: %s", origin->address, problem);
}

static enum caller caller_of(const struct server *server, const struct origin *origin)
{
    if (!origin->has_key)
        return CALLER_LOCAL;
    return keyring_is_operator(server->parts.keyring, &origin->key) ? CALLER_OPERATOR : CALLER_ANY;
}

static void answer(struct server *server, struct peer *client, const struct request *request)
{
    struct err err = {0};
    json_t *arguments = *request->arguments ? json_loads(request->arguments, 0, NULL) : json_object();
    json_t *document = NULL;
    if (json_is_object(arguments))
        document = server->parts.requests.answer(server->parts.requests.context, request->verb, arguments,
                                                 caller_of(server, &client->origin), &err);
    else
        err_record(&err, 0, "the arguments are not a JSON object");
    char *text = document ? json_dumps(document, JSON_COMPACT) : NULL;
    struct message reply = {.type = MESSAGE_REPLY,
                            .reply = {text != NULL, bytes_of_text(text ? text : err.message), err.fix}};
    if (!peers_send(&server->peers, client, &reply)) {
        reply.reply = (struct reply){.body = bytes_of_text("the reply is too large to send")};
        peers_send(&server->peers, client, &reply);
    }
    free(text);
    json_decref(document);
    json_decref(arguments);
}

static void take_goodbye(struct server *server, struct peer *peer)
{
    struct fleet_node *node = peer->session.node;
    sessions_end(server, peer, LOSS_BLAMELESS, NULL);
    if (!node)
        return;
    node->said_goodbye = true;
    log_at(peer->origin.has_key ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG, "%s %s left",
           role_name(fleet_hello(node)->role), fleet_hello(node)->name);
}

static const char *take_analysis(struct server *server, struct peer *analyzer, const struct intake *intake,
                                 const struct analysis *analysis)
{
    const char *problem =
        intake_analysis(intake, analysis, fleet_hello(analyzer->session.node)->search_version);
    if (problem) {
        scheduler_take_failure(server->scheduler, analyzer,
                               &(struct failure){.job = analysis->job, .reason = problem},
                               server->now.monotonic_ms);
        return problem;
    }
    scheduler_take_preview(server->scheduler, analyzer, analysis);
    scheduler_take_success(server->scheduler, analyzer, analysis->job, server->now.monotonic_ms);
    return NULL;
}

/* The messages that lead to writes, and so mean nothing during a pause. */
static const char *take_work(struct server *server, struct peer *peer, const struct message *message)
{
    struct intake intake = {server->parts.store, &server->peers, server->desk, server->now.unix_ms,
                            server->parts.policy->sync_interval_s > 0};
    server->must_commit |= message_is_durable(message->type);
    switch (message->type) {
    case MESSAGE_ACK:
        if (peer->courier)
            delivery_take_ack(server->desk, peer, message->ack.through);
        break;
    case MESSAGE_INPUT:
        intake_input(&intake, peer, &message->input);
        break;
    case MESSAGE_HOLD:
    case MESSAGE_WANT:
        intake_holdings(&intake, peer, message->digests, message->type == MESSAGE_WANT);
        break;
    case MESSAGE_FETCH:
        delivery_take_fetch(peer, &message->fetch);
        break;
    case MESSAGE_ANALYSIS:
        return take_analysis(server, peer, &intake, &message->analysis);
    case MESSAGE_REPLAY:
        intake_replay(&intake, peer, scheduler_task_of(peer, message->replay.job), &message->replay);
        scheduler_take_success(server->scheduler, peer, message->replay.job, server->now.monotonic_ms);
        break;
    case MESSAGE_SANITIZED:
        intake_sanitized(&intake, peer, scheduler_task_of(peer, message->sanitized.job), &message->sanitized);
        scheduler_take_success(server->scheduler, peer, message->sanitized.job, server->now.monotonic_ms);
        break;
    case MESSAGE_FAILURE:
        scheduler_take_failure(server->scheduler, peer, &message->failure, server->now.monotonic_ms);
        break;
    default:
        break;
    }
    return NULL;
}

/* Returns what is wrong with the message, or NULL. */
static const char *take(struct server *server, struct peer *peer, const struct message *message)
{
    if (!(senders[message->type] & 1 << peer->session.role))
        return "this role does not send messages of this type";
    if (message->type == MESSAGE_GOODBYE) {
        take_goodbye(server, peer);
    } else if (message->type == MESSAGE_REQUEST) {
        answer(server, peer, &message->request);
    } else if (message->type == MESSAGE_WORKER_REPORT || message->type == MESSAGE_ANALYZER_REPORT) {
        server->parts.store->facts.cpu_ms +=
            fleet_take_report(&server->fleet, peer->session.node, message, server->now.monotonic_ms);
        if (peer->lessee)
            scheduler_renew(peer, &message->analyzer_report, server->now.monotonic_ms);
    } else if (!server->is_paused) {
        return take_work(server, peer, message);
    } else if (message_is_durable(message->type)) {
        sessions_end(server, peer, LOSS_BLAMELESS,
                     &(struct refusal){REFUSED_SESSION, "its intake is paused", NULL});
    }
    return NULL;
}

static void reject(struct server *server, const struct origin *origin, struct peer *peer, uint64_t number,
                   const char *problem)
{
    server_count_bad_message(server, origin, problem);
    struct message rejection = {.type = MESSAGE_REJECTION, .rejection = {number, problem}};
    if (peer && peer->session.is_open)
        peers_send(&server->peers, peer, &rejection);
    else
        peers_send_outside(&server->peers, origin->connection, &rejection);
}

static void receive_in_session(struct server *server, struct peer *peer, const struct message *message,
                               const char *problem)
{
    struct peer_session *session = &peer->session;
    if (message->number <= session->received)
        return;
    if (message->number > session->received + 1) {
        sessions_end(server, peer, LOSS_BLAMELESS,
                     &(struct refusal){REFUSED_SESSION, "a message went missing", NULL});
        return;
    }
    session->received++;
    session->heard_ms = server->now.monotonic_ms;
    session->owes_ack |= problem || message->type != MESSAGE_ACK;
    if (session->node)
        session->node->last_seen_ms = server->now.unix_ms;
    if (!problem)
        problem = take(server, peer, message);
    if (problem)
        reject(server, &peer->origin, peer, message->number, problem);
}

void server_receive(struct server *server, const struct origin *origin, struct bytes frame, struct moment now)
{
    server->now = now;
    server->batch_bytes += frame.size;
    server->batch_frames++;
    server->last_frame_ms = now.monotonic_ms;
    struct peer *peer = peers_find(&server->peers, origin->connection);
    if (peer && (peer->session.owed_bytes += frame.size) >= UPLOAD_WINDOW_BYTES / 2)
        server->sender_is_held_up = true;
    /* A client can choose its connection's id, and so take over that of one that has just closed. */
    if (peer && (peer->origin.has_key != origin->has_key || !digest_equal(&peer->origin.key, &origin->key))) {
        sessions_end(server, peer, LOSS_VANISHED, NULL);
        peers_reap(&server->peers);
        peer = NULL;
    }
    struct message message;
    enum decoded decoded = message_decode(&server->decoder, frame, &message);
    const char *problem = decoded == DECODED_OK ? NULL : server->decoder.problem;
    bool is_open = peer && peer->session.is_open;
    if (decoded != DECODED_GARBAGE && message.type == MESSAGE_HELLO) {
        sessions_greet(server, origin, &message, problem);
    } else if (decoded != DECODED_GARBAGE && is_open && message.session == peer->session.id) {
        receive_in_session(server, peer, &message, problem);
    } else if (problem) {
        reject(server, origin, peer, message.number, problem);
    } else if (!is_open && message.type != MESSAGE_GOODBYE) {
        struct message refusal = {.type = MESSAGE_REFUSAL,
                                  .session = message.session,
                                  .refusal = {REFUSED_SESSION, "it does not know this session", NULL}};
        peers_send_outside(&server->peers, origin->connection, &refusal);
    }
}
