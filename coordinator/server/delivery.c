#include "coordinator/server/delivery.h"

#include "common/memory.h"
#include "coordinator/server/pages.h"
#include "coordinator/server/repair.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/results.h"

enum {
    RELATIONS_PER_FLIGHT = 256,
    FINDS_PER_FLIGHT = 64,
    FIND_PATIENCE_MS = 700, /* then another worker is tried, so that a stalled one does not keep a find */
    FETCHES_PER_STEP = 16,
};

/* What is under way for one worker's session. */
struct courier {
    bool may_be_owed;   /* false once the outbox is known to hold nothing after `outbox_id` */
    uint64_t outbox_id; /* the last sent */
    bool has_finds;     /* not yet acknowledged */
    bool is_asked_for_damaged;
    bool is_fetching[FETCH_KINDS];
    uint64_t cursors[FETCH_KINDS];
    struct seed_list seeds;
};

struct delivery_desk {
    struct store *store;
    struct fleet *fleet;
    struct peers *peers;
    const struct coordinator_policy *policy;
    struct sharing sharing;
    struct rng rng;
    uint64_t finds_due_ms; /* until then, the finds are with a worker */
};

struct delivery_desk *delivery_create(struct store *store, struct fleet *fleet, struct peers *peers,
                                      const struct coordinator_policy *policy, uint64_t seed)
{
    struct delivery_desk *desk = must_alloc(1, sizeof *desk);
    *desk = (struct delivery_desk){
        .store = store, .fleet = fleet, .peers = peers, .policy = policy, .rng = {seed}};
    return desk;
}

void delivery_destroy(struct delivery_desk *desk)
{
    if (desk)
        sharing_clear(&desk->sharing);
    free(desk);
}

void delivery_join(struct peer *worker)
{
    worker->courier = must_alloc(1, sizeof *worker->courier);
    worker->courier->may_be_owed = true;
}

void delivery_leave(struct delivery_desk *desk, struct peer *worker)
{
    if (worker->courier->has_finds)
        desk->finds_due_ms = 0;
    free(worker->courier->seeds.inputs);
    free(worker->courier);
    worker->courier = NULL;
}

static void owe(struct delivery_desk *desk, const struct fleet_node *node, uint64_t input, enum owed what)
{
    outbox_add(desk->store, node->row, input, what);
    if (node->peer && node->peer->courier)
        node->peer->courier->may_be_owed = true;
}

void delivery_owe(struct delivery_desk *desk, struct peer *worker, uint64_t input)
{
    owe(desk, worker->session.node, input, OWED_RELATIONS);
}

struct debt {
    struct delivery_desk *desk;
    uint64_t input;
    enum owed what;
};

static void owe_holder(void *context, uint64_t row)
{
    const struct debt *debt = context;
    struct fleet_node *node = fleet_find_row(debt->desk->fleet, row);
    if (node)
        owe(debt->desk, node, debt->input, debt->what);
}

void delivery_owe_holders(struct delivery_desk *desk, uint64_t input, enum owed what)
{
    holdings_visit(desk->store, input, owe_holder, &(struct debt){desk, input, what});
}

static void owe_those_who_lack(struct delivery_desk *desk, uint64_t input)
{
    for (size_t i = 0; i < desk->fleet->count; i++) {
        const struct fleet_node *node = desk->fleet->nodes[i];
        if (fleet_hello(node)->role == ROLE_WORKER && !holdings_contain(desk->store, input, node->row))
            owe(desk, node, input, OWED_CONTENT);
    }
}

void delivery_owe_mended(struct delivery_desk *desk, uint64_t input, bool shares_corpus)
{
    if (results_get(desk->store, input, &(struct result_row){0}))
        delivery_owe_holders(desk, input, OWED_RELATIONS);
    if (shares_corpus)
        owe_those_who_lack(desk, input);
}

void delivery_owe_new_edges(struct delivery_desk *desk, uint64_t input, bool had_result, uint64_t unix_ms)
{
    if (desk->policy->share != SHARE_ALL &&
        (had_result || sharing_has_given_up_on(desk->store, input, unix_ms)))
        owe_those_who_lack(desk, input);
}

bool delivery_owe_added(struct delivery_desk *desk, uint64_t input)
{
    bool is_owed = false;
    FOR_EACH_PEER (peer, desk->peers) {
        if (peer->courier)
            owe(desk, peer->session.node, input, OWED_ADDED);
        is_owed |= peer->courier != NULL;
    }
    return is_owed;
}

void delivery_ask_for_damaged(struct delivery_desk *desk)
{
    FOR_EACH_PEER (peer, desk->peers)
        if (peer->courier)
            peer->courier->is_asked_for_damaged = false;
}

void delivery_take_fetch(struct peer *worker, const struct fetch *fetch)
{
    worker->courier->is_fetching[fetch->kind] = true;
    worker->courier->cursors[fetch->kind] = fetch->cursor;
}

void delivery_take_ack(struct delivery_desk *desk, struct peer *worker, uint64_t through)
{
    struct flight landed = peer_land_flights(worker, through);
    if (landed.outbox_id)
        outbox_remove_through(desk->store, worker->session.node->row, landed.outbox_id);
    if (landed.find_id) {
        finds_remove_through(desk->store, landed.find_id);
        worker->courier->has_finds = false;
        desk->finds_due_ms = 0;
    }
}

static bool has_fuzzer_with_mutator(const struct fleet_node *node)
{
    const struct worker_report *report = &node->report.message.worker_report;
    for (size_t i = 0; i < report->instances.count; i++)
        if (report->instances.items[i].state == INSTANCE_RUNNING && report->instances.items[i].mutator_loaded)
            return true;
    return false;
}

/* Best is a worker that can pass a find on at once; next, one whose fuzzers know its parent. */
static struct peer *choose_carrier(struct delivery_desk *desk, uint64_t parent)
{
    struct peer *best = NULL;
    unsigned best_score = 0;
    FOR_EACH_PEER (peer, desk->peers) {
        if (!peer->courier || peer->courier->has_finds || !peer_has_room(peer))
            continue;
        const struct fleet_node *node = peer->session.node;
        unsigned score =
            1 + 2U * has_fuzzer_with_mutator(node) + holdings_contain(desk->store, parent, node->row);
        if (score > best_score) {
            best = peer;
            best_score = score;
        }
    }
    return best;
}

static uint64_t send_finds(struct delivery_desk *desk, uint64_t now_ms)
{
    if (now_ms < desk->finds_due_ms)
        return desk->finds_due_ms;
    struct find_row find;
    struct peer *worker = finds_next(desk->store, 0, &find) ? choose_carrier(desk, find.parent) : NULL;
    if (!worker)
        return UINT64_MAX;
    uint64_t last_id = 0;
    for (int i = 0; i < FINDS_PER_FLIGHT && peer_has_room(worker) && finds_next(desk->store, last_id, &find);
         i++) {
        struct delivery delivery = {.outcome = find.outcome};
        delivery.content = find.outcome == OUTCOME_OK ? corpus_content(desk->store, find.subject)
                                                      : crashes_content(desk->store, find.subject);
        if (!delivery.content.data)
            break;
        peers_send(desk->peers, worker, &(struct message){.type = MESSAGE_FIND, .delivery = delivery});
        last_id = find.id;
    }
    if (!last_id) { /* the first is damaged, and would hold up the others for ever */
        finds_remove_through(desk->store, find.id);
        return now_ms;
    }
    peer_close_flight(worker, 0, last_id);
    worker->courier->has_finds = true;
    desk->finds_due_ms = now_ms + FIND_PATIENCE_MS;
    return desk->finds_due_ms;
}

/* What a worker is sent may be lost here in a restore. Only a mark that is no older lets that be noticed. */
static void tell_mark(const struct page_writer *writer)
{
    struct peer *worker = writer->worker;
    if (worker->session.told_serial != writer->store->mark.serial)
        peers_acknowledge(writer->peers, worker, writer->store->mark);
}

static void send_owed(const struct page_writer *writer, struct courier *courier)
{
    if (!courier->may_be_owed || !peer_has_room(writer->worker))
        return;
    for (int i = 0; i < RELATIONS_PER_FLIGHT && peer_has_room(writer->worker); i++) {
        struct outbox_row entry;
        courier->may_be_owed = outbox_next(writer->store, writer->node_row, courier->outbox_id, &entry);
        if (!courier->may_be_owed)
            break;
        courier->outbox_id = entry.id;
        tell_mark(writer);
        send_owed_entry(writer, &entry);
    }
    peer_close_flight(writer->worker, courier->outbox_id, 0);
}

static bool has_analyzer(const struct peers *peers)
{
    FOR_EACH_PEER (peer, peers)
        if (peer->lessee)
            return true;
    return false;
}

static struct fetched share_corpus(struct delivery_desk *desk, const struct page_writer *writer,
                                   uint64_t cursor, uint64_t unix_ms)
{
    if (desk->policy->share == SHARE_ALL)
        return page_of_corpus(writer, cursor, NULL);
    bool can_go_on = sharing_advance(&desk->sharing, desk->store, has_analyzer(desk->peers), unix_ms);
    struct fetched end = page_of_corpus(writer, cursor, &desk->sharing);
    end.more |= can_go_on;
    return end;
}

static void answer_fetch(struct delivery_desk *desk, const struct page_writer *writer, enum fetch_kind kind,
                         uint64_t unix_ms)
{
    struct peer *worker = writer->worker;
    struct courier *courier = worker->courier;
    courier->is_fetching[kind] = false;
    tell_mark(writer);
    struct message end = {.type = MESSAGE_FETCHED};
    if (kind == FETCH_CORPUS)
        end.fetched = share_corpus(desk, writer, courier->cursors[kind], unix_ms);
    else if (kind == FETCH_SEEDS)
        end.fetched = page_of_seeds(writer, courier->cursors[kind], &courier->seeds);
    else
        end.fetched = page_of_samples(writer, &desk->rng);
    /* A page that could not be read in full must not move the cursor. */
    if (!store_failed(desk->store))
        peers_send(desk->peers, worker, &end);
    peer_close_flight(worker, 0, 0);
}

uint64_t delivery_step(struct delivery_desk *desk, uint64_t now_ms, uint64_t unix_ms)
{
    uint64_t due_ms = send_finds(desk, now_ms);
    int answers_left = FETCHES_PER_STEP;
    FOR_EACH_PEER (peer, desk->peers) {
        if (!peer->courier)
            continue;
        if (!peer->courier->is_asked_for_damaged)
            repair_ask(desk->store, desk->peers, peer);
        peer->courier->is_asked_for_damaged = true;
        struct page_writer writer = {desk->store, desk->peers, peer, peer->session.node->row};
        send_owed(&writer, peer->courier);
        for (enum fetch_kind kind = FETCH_CORPUS; kind <= FETCH_SAMPLE; kind++) {
            if (!peer->courier->is_fetching[kind] || !peer_has_room(peer))
                continue;
            if (answers_left-- > 0)
                answer_fetch(desk, &writer, kind, unix_ms);
            else
                due_ms = now_ms;
        }
    }
    return due_ms;
}
