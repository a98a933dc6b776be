#include "worker/core/core.h"

#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/watch/names.h"
#include "worker/core/fetcher.h"
#include "worker/core/lineage.h"

enum {
    SEED_RETRY_MS = 1000, /* while the campaign has no inputs */
    SAMPLE_EVERY_MS = 60000,
    STORE_RETRY_MS = 2000,
    /* While a backlog is sent. Each entry dirties its own page, so frequent commits would rewrite the ledger.
     */
    LEDGER_COMMIT_EVERY_MS = 5000,
    REWIND_EVERY_MS = 30000, /* at most, for inputs that the coordinator says it lacks */
    MAX_EARLY_WANTS = 64,
    MAX_HELD_FINDS = 64,
};

struct worker_core {
    struct ledger *ledger;
    struct lineage *lineage;
    struct session *session;
    struct worker_ports ports;
    struct worker_core_state state;
    struct ledger_position position;
    uint64_t last_tag;

    struct fetcher corpus, seeds, sample;
    uint64_t seed_cursor;
    bool has_seed;

    struct digest early_wants[MAX_EARLY_WANTS]; /* a ring: asked for before their files were sighted */
    size_t early_want_count;
    bool needs_rewind;
    uint64_t rewind_due_ms;

    struct bytes held_finds[MAX_HELD_FINDS]; /* until they are published, which a full disk can delay */
    size_t held_find_count;
    bool has_dropped_find;
    bool has_new_relations, has_lost_relations;
    struct err trouble;
    uint64_t store_due_ms;
    bool has_backlog, owes_ledger_commit;
    uint64_t ledger_due_ms;
};

static const enum outcome outcome_of[FOLDER_KIND_COUNT] = {
    [FOLDER_QUEUE] = OUTCOME_OK, [FOLDER_CRASHES] = OUTCOME_CRASH, [FOLDER_HANGS] = OUTCOME_HANG};

/* --- From the host to the coordinator. --- */

bool worker_core_takes_sightings(const struct worker_core *core)
{
    return session_is_open(core->session) && session_has_room(core->session);
}

static bool was_wanted(const struct worker_core *core, const struct digest *input)
{
    for (size_t i = 0; i < core->early_want_count && i < MAX_EARLY_WANTS; i++)
        if (digest_equal(&core->early_wants[i], input))
            return true;
    return false;
}

static void send_want(struct worker_core *core, const struct digest *input)
{
    session_send(core->session, &(struct message){.type = MESSAGE_WANT, .digests = {input, 1}});
}

void worker_core_sight(struct worker_core *core, const struct sighting *sighting)
{
    struct digest digest = digest_of(sighting->content);
    enum outcome outcome = outcome_of[sighting->kind];
    struct relatives relatives = {0};
    if (sighting->kind == FOLDER_QUEUE)
        relatives = lineage_add(core->lineage, sighting, &digest);

    struct ledger_entry entry;
    bool is_known = ledger_find(core->ledger, &digest, outcome, &entry);
    if (is_known && entry.tag != 0)
        return;
    core->state.files_seen += sighting->kind == FOLDER_QUEUE && (!is_known || entry.is_foreign);
    struct message message = {.type = MESSAGE_HOLD, .digests = {&digest, 1}};
    if (!entry.is_foreign)
        message = (struct message){
            .type = MESSAGE_INPUT,
            .input = {.content = sighting->content,
                      .outcome = outcome,
                      .parent = relatives.parent,
                      .untrimmed = relatives.untrimmed,
                      .new_edges = !sighting->is_of_engine && name_may_have_new_edge(sighting->name),
                      .wanted = was_wanted(core, &digest),
                      .instance = sighting->instance,
                      .name = sighting->name}};
    entry.tag = ++core->last_tag;
    session_submit(core->session, &message, entry.tag);
    ledger_put(core->ledger, &digest, outcome, entry);
}

bool worker_core_want(struct worker_core *core, const struct digest *input)
{
    struct ledger_entry entry;
    if (ledger_find(core->ledger, input, OUTCOME_OK, &entry) && (entry.tag != 0 || entry.is_foreign)) {
        send_want(core, input);
        return true;
    }
    if (!was_wanted(core, input))
        core->early_wants[core->early_want_count++ % MAX_EARLY_WANTS] = *input;
    return false;
}

void worker_core_refill(struct worker_core *core)
{
    ledger_mark_all_unsent(core->ledger);
    core->ports.rewind(core->ports.context);
    core->needs_rewind = false;
}

/* Has the file sent when it is next sighted. False if it is on its way already. */
static bool mark_unsent(struct worker_core *core, const struct digest *digest, enum outcome outcome)
{
    struct ledger_entry entry;
    ledger_find(core->ledger, digest, outcome, &entry);
    if (!entry.is_foreign && entry.tag > core->position.acknowledged)
        return false;
    if (entry.tag != 0 || entry.is_foreign)
        ledger_put(core->ledger, digest, outcome, (struct ledger_entry){0});
    return true;
}

/* File names change, so the ledger keeps none: finding the files again takes a rewind. */
static void take_missing(struct worker_core *core, struct digest_list missing)
{
    for (size_t i = 0; i < missing.count; i++) {
        core->needs_rewind |= mark_unsent(core, &missing.items[i], OUTCOME_OK);
        mark_unsent(core, &missing.items[i], OUTCOME_CRASH);
        mark_unsent(core, &missing.items[i], OUTCOME_HANG);
    }
}

/* --- From the coordinator to the host. --- */

static void note_trouble(struct worker_core *core, const struct err *why)
{
    if (!core->state.trouble) {
        core->trouble = *why;
        err_add_context(&core->trouble, "intake is paused");
        err_add_fix(&core->trouble, "free some disk space; the worker then recovers by itself");
        log_err(LOG_LEVEL_WARNING, &core->trouble);
    }
    core->state.trouble = &core->trouble;
}

static void take_shared(struct worker_core *core, const struct delivery *shared)
{
    struct fetcher *fetcher = shared->seed ? &core->seeds : &core->corpus;
    struct digest digest = digest_of(shared->content);
    struct ledger_entry entry;
    bool is_here = ledger_find(core->ledger, &digest, OUTCOME_OK, &entry);
    if (fetcher->is_spoilt || shared->content.size == 0 || (is_here && !shared->seed))
        return;
    struct err err;
    if (!core->ports.put_shared(core->ports.context, shared->content, shared->seed, &err)) {
        fetcher->is_spoilt = true;
        note_trouble(core, &err);
        return;
    }
    core->has_seed |= shared->seed;
    if (!is_here)
        ledger_put(core->ledger, &digest, OUTCOME_OK, (struct ledger_entry){.is_foreign = true});
}

static void take_end_of_seeds(struct worker_core *core, const struct fetched *page)
{
    if (!fetcher_end_page(&core->seeds, page->more))
        return;
    core->seed_cursor = page->more ? page->cursor : 0;
    if (page->more || !core->has_seed)
        return;
    core->state.needs_seeds = false;
    if (core->position.corpus_cursor < page->corpus_cursor)
        core->position.corpus_cursor = page->corpus_cursor;
}

static void take_end_of_page(struct worker_core *core, const struct fetched *page)
{
    if (page->kind == FETCH_SEEDS)
        take_end_of_seeds(core, page);
    else if (page->kind == FETCH_SAMPLE)
        fetcher_end_page(&core->sample, false);
    else if (fetcher_end_page(&core->corpus, page->more))
        core->position.corpus_cursor = page->cursor;
}

static void hold_find(struct worker_core *core, struct bytes content)
{
    if (core->held_find_count == MAX_HELD_FINDS) {
        core->has_dropped_find = true;
        return;
    }
    core->held_finds[core->held_find_count++] =
        (struct bytes){must_copy(content.data, content.size), content.size};
}

static void release_finds(struct worker_core *core)
{
    while (core->held_find_count > 0)
        free((void *)core->held_finds[--core->held_find_count].data);
}

static bool publish(struct worker_core *core, struct err *err)
{
    for (size_t i = 0; i < core->held_find_count; i++)
        core->ports.put_find(core->ports.context, core->held_finds[i]);
    bool is_published = core->ports.publish(core->ports.context, err);
    if (is_published)
        release_finds(core);
    core->has_lost_relations |= !is_published && core->has_new_relations;
    core->has_new_relations = false;
    return is_published;
}

/* A failure here does not end the session, or a full disk would keep this host's crashes from leaving it. */
static bool store(struct worker_core *core)
{
    struct err err;
    bool is_stored = publish(core, &err);
    core->owes_ledger_commit = false;
    is_stored = ledger_commit(core->ledger, &core->position, &err) && is_stored;
    if (!is_stored)
        note_trouble(core, &err);
    return is_stored;
}

/* --- The session's handler. --- */

static void on_welcomed(void *context, const struct welcome *welcome)
{
    struct worker_core *core = context;
    core->state.sessions++;
    core->state.is_refused = false;
    core->state.sync_interval_ms = welcome->sync_interval_ms;
    free((void *)core->state.seats.items);
    core->state.seats = (struct seat_list){
        must_copy(welcome->seats.items, welcome->seats.count * sizeof(uint64_t)), welcome->seats.count};
    core->corpus = core->seeds = core->sample = (struct fetcher){0};
    core->seed_cursor = 0;
    if (!welcome->resync)
        return;
    if (core->position.mark.epoch != 0)
        log_info("the coordinator's database is older than what it acknowledged: sending every input again");
    core->position.corpus_cursor = 0;
    worker_core_refill(core);
}

static void on_received(void *context, const struct message *message)
{
    struct worker_core *core = context;
    struct err err;
    switch (message->type) {
    case MESSAGE_RELATIONS:
        core->ports.put_relations(core->ports.context, &message->relations);
        core->has_new_relations |= !message->relations.sample;
        break;
    case MESSAGE_FIND:
        if (core->held_find_count == MAX_HELD_FINDS && !core->state.trouble && !publish(core, &err))
            note_trouble(core, &err);
        hold_find(core, message->delivery.content);
        if (message->delivery.outcome == OUTCOME_OK && core->ports.offer_find)
            core->ports.offer_find(core->ports.context, message->delivery.content);
        break;
    case MESSAGE_SHARED:
        take_shared(core, &message->delivery);
        break;
    case MESSAGE_FETCHED:
        take_end_of_page(core, &message->fetched);
        break;
    case MESSAGE_MISSING:
        take_missing(core, message->digests);
        break;
    default:
        break;
    }
}

static void on_acknowledged(void *context, uint64_t tag)
{
    struct worker_core *core = context;
    core->position.acknowledged = tag;
}

static bool on_commit(void *context, struct mark mark)
{
    struct worker_core *core = context;
    struct err err;
    core->position.mark = mark;
    core->owes_ledger_commit = true;
    if (!core->has_backlog)
        store(core);
    else if (!publish(core, &err))
        note_trouble(core, &err);
    core->ports.wake(core->ports.context);
    bool is_whole = !core->has_dropped_find; /* the coordinator keeps what we do not acknowledge */
    core->has_dropped_find = false;
    return is_whole;
}

static void on_lost(void *context, const struct err *why, bool refused)
{
    (void)why;
    struct worker_core *core = context;
    core->state.is_refused = refused;
    core->ports.wake(core->ports.context);
}

struct session_handler worker_core_handler(struct worker_core *core)
{
    return (struct session_handler){core, on_welcomed, on_received, on_acknowledged, on_commit, on_lost};
}

/* --- Time. --- */

static void step_fetch(struct worker_core *core, struct fetcher *fetcher, struct fetch fetch,
                       uint64_t interval_ms, uint64_t now_ms, uint64_t *due_ms)
{
    if (fetcher_step(fetcher, now_ms, interval_ms, due_ms))
        session_send(core->session, &(struct message){.type = MESSAGE_FETCH, .fetch = fetch});
}

static void step_fetches(struct worker_core *core, uint64_t now_ms, bool has_backlog, uint64_t *due_ms)
{
    if (core->state.needs_seeds) {
        step_fetch(core, &core->seeds, (struct fetch){FETCH_SEEDS, core->seed_cursor}, SEED_RETRY_MS, now_ms,
                   due_ms);
        return;
    }
    if (has_backlog) /* we could be sent what we already have */
        return;
    step_fetch(core, &core->sample, (struct fetch){FETCH_SAMPLE, 0}, SAMPLE_EVERY_MS, now_ms, due_ms);
    if (core->state.sync_interval_ms > 0 && core->ports.has_room_for_shared(core->ports.context))
        step_fetch(core, &core->corpus, (struct fetch){FETCH_CORPUS, core->position.corpus_cursor},
                   core->state.sync_interval_ms, now_ms, due_ms);
}

static void try_to_recover(struct worker_core *core, uint64_t now_ms)
{
    core->store_due_ms = now_ms + STORE_RETRY_MS;
    if (!store(core))
        return;
    log_info("the disk can be written again: intake goes on");
    core->state.trouble = NULL;
    if (core->has_lost_relations)
        worker_core_refill(core);
    core->has_lost_relations = false;
}

uint64_t worker_core_step(struct worker_core *core, uint64_t now_ms, bool has_backlog)
{
    uint64_t due_ms = now_ms + REPORT_EVERY_MS;
    core->has_backlog = has_backlog;
    if (core->owes_ledger_commit && (!has_backlog || now_ms >= core->ledger_due_ms)) {
        core->ledger_due_ms = now_ms + LEDGER_COMMIT_EVERY_MS;
        store(core);
    }
    if (core->state.trouble && now_ms >= core->store_due_ms)
        try_to_recover(core, now_ms);
    if (core->needs_rewind && !has_backlog && now_ms >= core->rewind_due_ms) {
        core->needs_rewind = false;
        core->rewind_due_ms = now_ms + REWIND_EVERY_MS;
        core->ports.rewind(core->ports.context);
    }
    if (core->state.trouble)
        return core->store_due_ms;
    if (session_is_open(core->session))
        step_fetches(core, now_ms, has_backlog, &due_ms);
    return due_ms;
}

/* --- Life. --- */

struct worker_core *worker_core_create(struct ledger *ledger, struct worker_ports ports)
{
    struct worker_core *core = must_alloc(1, sizeof *core);
    core->ledger = ledger;
    core->lineage = lineage_create();
    core->ports = ports;
    core->position = ledger_recover(ledger);
    core->last_tag = core->position.acknowledged;
    return core;
}

void worker_core_destroy(struct worker_core *core)
{
    if (!core)
        return;
    release_finds(core);
    free((void *)core->state.seats.items);
    lineage_destroy(core->lineage);
    free(core);
}

struct mark worker_core_mark(const struct worker_core *core)
{
    return core->position.mark;
}

void worker_core_attach(struct worker_core *core, struct session *session)
{
    core->session = session;
}

void worker_core_ask_for_seeds(struct worker_core *core)
{
    core->state.needs_seeds = true;
}

const struct worker_core_state *worker_core_state(const struct worker_core *core)
{
    return &core->state;
}
