#include "common/log.h"
#include "common/memory.h"
#include "coordinator/server/core.h"
#include "coordinator/server/judge.h"
#include "coordinator/server/repair.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/damage.h"
#include "coordinator/store/history.h"
#include "coordinator/store/holdings.h"

enum {
    /* Reports, and other writes that nobody waits for, share one commit this often. */
    CHORES_EVERY_MS = 10000,
    PROBE_SPACE_EVERY_MS = 2000,
    EXAMINE_FILES_EVERY_MS = 500, /* at most, between commits, so that `status` need not wait for one */
    SWEEP_EVERY_MS = 20,

    /* A commit costs far more CPU time than a small input does. A few in a row go at once, so that a lone
     * input never waits; a stream of them is paced, unless that would hold up a sender. */
    COMMIT_PACE_MS = 50,
    COMMITS_AT_ONCE = 4,
    /* Each new input dirties its own page of the index of digests, until a batch has more inputs than that
       has pages. So under a flood, fewer and larger commits write less. */
    LARGE_BATCH_BYTES = 512 << 10,
    LARGE_BATCH_FRAMES = 256,
    LARGE_BATCH_REST_MS = 200,
    FLOOD_OVER_AFTER_MS = 20, /* of silence */
};

static uint64_t earlier(uint64_t a_ms, uint64_t b_ms)
{
    return a_ms < b_ms ? a_ms : b_ms;
}

static void load_fleet(struct server *server)
{
    fleet_load(&server->fleet, server->parts.store);
    store_release_rows(server->parts.store);
}

static void note_pause(struct server *server, const struct err *why)
{
    struct err pause = *why;
    if (server->parts.store->fault.message[0]) {
        err_add_context(&pause, "intake is paused");
    } else {
        err_add_context(&pause, "intake is paused until the database can be written");
        err_add_fix(&pause, "%s; the pause then ends by itself, and nothing is lost",
                    *why->fix ? why->fix : "remove that cause");
    }
    if (!server->is_paused || strcmp(pause.fix, server->pause.fix) != 0)
        log_err(LOG_LEVEL_ERROR, &pause);
    server->is_paused = true;
    server->pause = pause;
}

/* The batch is gone, and with it whatever the sessions and the fleet in memory had built on it. */
static void pause_intake(struct server *server, const struct err *why)
{
    note_pause(server, why);
    sessions_end_all(server, "it cannot write, and has paused its intake");
    load_fleet(server);
    server->chores_due_ms = server->now.monotonic_ms + PROBE_SPACE_EVERY_MS;
}

static bool commit(struct server *server, struct err *err)
{
    uint64_t now_ms = server->now.monotonic_ms,
             debt_ms = server->commit_debt_ms > now_ms ? server->commit_debt_ms : now_ms;
    server->commit_debt_ms = earlier(debt_ms + COMMIT_PACE_MS, now_ms + COMMITS_AT_ONCE * COMMIT_PACE_MS);
    bool is_flooded = server->batch_bytes >= LARGE_BATCH_BYTES || server->batch_frames >= LARGE_BATCH_FRAMES;
    server->rest_until_ms = is_flooded ? now_ms + LARGE_BATCH_REST_MS : 0;
    server->batch_bytes = server->batch_frames = 0;
    server->sender_is_held_up = false;
    server->must_commit = false;
    if (store_commit(server->parts.store, err))
        return true;
    pause_intake(server, err);
    return false;
}

static void try_to_resume(struct server *server)
{
    struct err err;
    server->chores_due_ms = server->now.monotonic_ms + PROBE_SPACE_EVERY_MS;
    if (!store_probe_space(server->parts.store, &err)) {
        note_pause(server, &err);
        return;
    }
    log_info("the database can be written again: intake resumes");
    sessions_end_all(server, "it has resumed its intake");
    load_fleet(server);
    server->is_paused = false;
}

struct server *server_create(const struct server_parts *parts, struct moment now)
{
    struct server *server = must_alloc(1, sizeof *server);
    server->parts = *parts;
    server->started = server->now = now;
    server->peers.wire = parts->wire;
    server->scheduler = scheduler_create(parts->store, &server->peers, parts->policy, parts->store->epoch);
    server->desk =
        delivery_create(parts->store, &server->fleet, &server->peers, parts->policy, parts->store->epoch);
    load_fleet(server);
    /* Begins the epoch. With a full disk the server starts paused, and can still say so. */
    struct err err;
    commit(server, &err);
    return server;
}

static void record_progress(struct server *server)
{
    fleet_save(&server->fleet, server->parts.store);
    history_add(server->parts.store, server->now.unix_ms, server->fleet.totals.workers.executions,
                fleet_executions_per_second(&server->fleet));
}

void server_stop(struct server *server)
{
    struct err err;
    sessions_end_all(server, "it is stopping");
    if (server->is_paused)
        return;
    record_progress(server);
    if (!store_commit(server->parts.store, &err))
        log_err(LOG_LEVEL_WARNING, &err);
}

void server_destroy(struct server *server)
{
    if (!server)
        return;
    FOR_EACH_PEER (peer, &server->peers)
        sessions_end(server, peer, LOSS_BLAMELESS, NULL);
    scheduler_destroy(server->scheduler);
    delivery_destroy(server->desk);
    peers_clear(&server->peers);
    fleet_clear(&server->fleet);
    decoder_clear(&server->decoder);
    free(server->last_refusal);
    free(server);
}

static void do_chores(struct server *server)
{
    uint64_t forget_after_ms = server->parts.policy->forget_after_s * 1000;
    server->chores_due_ms = server->now.monotonic_ms + earlier(CHORES_EVERY_MS, forget_after_ms);
    server->must_commit = true;
    repair_escalate(server);
    damage_patrol(server->parts.store);
    record_progress(server);
    /* Nodes could not come while the coordinator was away, so they get time to. */
    if (server->now.monotonic_ms - server->started.monotonic_ms >=
            earlier(forget_after_ms, SILENCE_LIMIT_MS) &&
        server->now.unix_ms > forget_after_ms)
        fleet_retire(&server->fleet, server->parts.store, server->now.unix_ms - forget_after_ms);
}

static void acknowledge(struct server *server)
{
    FOR_EACH_PEER (peer, &server->peers) {
        if (!peer->session.owes_ack)
            continue;
        /* During a pause a worker's mark is not checked, so it must not be replaced. */
        const struct fleet_node *node = peer->session.node;
        struct mark mark = server->is_paused && node ? fleet_hello(node)->mark : server->parts.store->mark;
        peers_acknowledge(&server->peers, peer, mark);
    }
}

/* How long the batch should be left to grow. */
static uint64_t commit_delay_ms(const struct server *server)
{
    uint64_t now_ms = server->now.monotonic_ms;
    uint64_t allowed_ms = now_ms + (COMMITS_AT_ONCE - 1) * COMMIT_PACE_MS;
    if (server->sender_is_held_up || store_failed(server->parts.store))
        return 0;
    uint64_t rest_until_ms = earlier(server->rest_until_ms, server->last_frame_ms + FLOOD_OVER_AFTER_MS);
    if (rest_until_ms > now_ms)
        return rest_until_ms - now_ms;
    return server->commit_debt_ms > allowed_ms ? server->commit_debt_ms - allowed_ms : 0;
}

/* Returns whether there was any. The workers are asked for it after the commit. */
static bool set_aside_damage(struct server *server)
{
    if (!damage_set_aside_noticed(server->parts.store))
        return false;
    server->must_commit = true;
    delivery_ask_for_damaged(server->desk);
    return true;
}

/* Jobs go out before the commit, so that analyzers work while the disk does. */
static uint64_t work_and_commit(struct server *server)
{
    struct store *store = server->parts.store;
    uint64_t now_ms = server->now.monotonic_ms;
    if (now_ms >= server->examine_due_ms) {
        server->examine_due_ms = now_ms + EXAMINE_FILES_EVERY_MS;
        store_examine_files(store);
    }
    uint64_t due_ms = scheduler_step(server->scheduler, now_ms);
    if (holdings_sweep(store))
        due_ms = earlier(due_ms, now_ms + SWEEP_EVERY_MS);
    if (now_ms >= server->chores_due_ms)
        do_chores(server);
    if (set_aside_damage(server))
        due_ms = now_ms;
    if (server->must_commit && commit_delay_ms(server) > 0)
        return earlier(due_ms, now_ms + commit_delay_ms(server));
    struct err err;
    if ((server->must_commit || store_failed(store)) && !commit(server, &err))
        return UINT64_MAX;
    acknowledge(server);
    due_ms = earlier(due_ms, delivery_step(server->desk, now_ms, server->now.unix_ms));
    if (set_aside_damage(server))
        due_ms = now_ms;
    if (store_failed(store))
        commit(server, &err);
    return due_ms;
}

uint64_t server_step(struct server *server, struct moment now)
{
    server->now = now;
    if (server->is_paused && now.monotonic_ms >= server->chores_due_ms)
        try_to_resume(server);
    uint64_t due_ms = UINT64_MAX;
    if (server->is_paused)
        acknowledge(server);
    else
        due_ms = work_and_commit(server);
    due_ms = earlier(due_ms, sessions_expire(server));
    peers_reap(&server->peers);
    store_release_rows(server->parts.store);
    return earlier(due_ms, server->chores_due_ms);
}

void server_probe_peers(struct server *server)
{
    FOR_EACH_PEER (peer, &server->peers)
        peer->session.owes_ack = peer->session.is_open;
}

void server_check_keys(struct server *server)
{
    sessions_review(server);
}

bool server_commit(struct server *server, struct err *err)
{
    return commit(server, err);
}

bool server_put_triage_first(struct server *server)
{
    scheduler_put_triage_first(server->scheduler, server->now.monotonic_ms);
    FOR_EACH_PEER (peer, &server->peers)
        if (judge_includes(server->parts.store, peer))
            return true;
    return false;
}

bool server_pass_on(struct server *server, uint64_t input)
{
    return delivery_owe_added(server->desk, input);
}

bool server_adopt_build(struct server *server, const struct digest *build, struct err *err)
{
    if (server->is_paused) {
        *err = server->pause;
        return false;
    }
    builds_adopt(server->parts.store, build);
    if (!commit(server, err))
        return false;
    sessions_review(server);
    return true;
}

const struct fleet *server_fleet(const struct server *server)
{
    return &server->fleet;
}

struct server_state server_state(const struct server *server)
{
    return (struct server_state){
        .started_unix_ms = server->started.unix_ms,
        .pause = server->is_paused ? &server->pause : NULL,
        .leases = scheduler_lease_count(server->scheduler),
        .last_refusal = server->last_refusal,
        .last_refusal_unix_ms = server->last_refusal_unix_ms,
    };
}
