#include "worker/worker.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/cpus.h"
#include "common/link/identity.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/core/core.h"
#include "worker/engines/exchange.h"
#include "worker/host_files.h"
#include "worker/local/mailbox.h"
#include "worker/settled_edges.h"
#include "worker/survey.h"

enum {
    /* Finds come in bursts. Taking them together saves wake-ups here, and commits at the coordinator. */
    GATHER_MS = 15,
    BURST_GATHER_MS = 120, /* while they keep coming; a file that a fuzzer asks for does not wait */
    BURST_FILES = 2,
    FILES_PER_TURN = 256, /* before the loop attends to anything else */
    NOTES_PER_TURN = 256,
    TEND_MS = 1000,
    FIRST_REPORT_MS = 400,
    SEATS_WAIT_MS = 1500, /* after which new fuzzers start without a word from the coordinator */
    OWN_SEAT_NUMBERS =
        1 << 20, /* to choose from by chance then, which still spreads the roles over a fleet */
    FIRST_SESSION_WAIT_MS = 6000, /* when stopping, for a coordinator that has never answered */
};

struct drain {
    void (*done)(void *context); /* NULL while the worker is not stopping */
    void *context;
    uint64_t began_ms, deadline_ms;
};

struct worker {
    uv_loop_t *loop;
    const char *out;
    uv_timer_t timer;
    uv_poll_t file_poll, note_poll;
    unsigned open_handles;
    uint64_t started_ms, turn_due_ms, report_due_ms, tend_due_ms;
    uint64_t files_due_ms; /* when to read the events that are waiting; NEVER_MS if none is */
    uint64_t burst_ends_ms;

    struct host_files host_files;
    struct node_identity node;
    int mailbox;
    struct ledger *ledger;
    struct watcher *watcher;
    struct exchange exchange;
    struct census *census;
    struct settled_edges *settled_edges;
    struct worker_core *core;
    struct link *link;
    struct fuzzers *fuzzers;

    struct worker_report report;
    uint64_t cores, reported_session;
    struct drain drain;
};

static void on_turn(uv_timer_t *timer);

/* Never puts off a turn that is due sooner. */
static void take_turn_by(struct worker *worker, uint64_t due_ms)
{
    uint64_t now_ms = uv_now(worker->loop);
    if (due_ms >= worker->turn_due_ms)
        return;
    worker->turn_due_ms = due_ms;
    /* Never 0: libuv would run a timer that keeps doing that for ever, and poll nothing. */
    uv_timer_start(&worker->timer, on_turn, due_ms > now_ms ? due_ms - now_ms : 1, 0);
}

/* --- The core's ports. --- */

static void put_relations(void *context, const struct relations_message *relations)
{
    host_files_put_relations(&((struct worker *)context)->host_files, relations);
}

static void put_find(void *context, struct bytes content)
{
    host_files_put_find(&((struct worker *)context)->host_files, content);
}

static bool publish(void *context, struct err *err)
{
    return host_files_publish(&((struct worker *)context)->host_files, err);
}

static bool has_room_for_shared(void *context)
{
    const struct worker *worker = context;
    return !worker->drain.done && sync_folder_has_room(worker->host_files.sync);
}

static bool put_shared(void *context, struct bytes content, bool is_seed, struct err *err)
{
    struct worker *worker = context;
    exchange_offer(&worker->exchange, content);
    return (!is_seed && !exchange_needs_sync_folder(&worker->exchange)) ||
           host_files_put_shared(&worker->host_files, content, is_seed, err);
}

static void offer_find(void *context, struct bytes content)
{
    exchange_offer(&((struct worker *)context)->exchange, content);
}

static void wake(void *context)
{
    struct worker *worker = context;
    bool is_pressing = worker->drain.done || watcher_has_backlog(worker->watcher) ||
                       worker->reported_session != worker_core_state(worker->core)->sessions;
    take_turn_by(worker, uv_now(worker->loop) + (is_pressing ? 0 : BURST_GATHER_MS));
}

static void rewind_files(void *context)
{
    struct worker *worker = context;
    watcher_rewind(worker->watcher);
    take_turn_by(worker, 0);
}

/* --- Events. --- */

static void on_file_events(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct worker *worker = poll->data;
    uv_poll_stop(poll);
    uint64_t now_ms = uv_now(worker->loop);
    worker->files_due_ms = now_ms + (now_ms < worker->burst_ends_ms ? BURST_GATHER_MS : GATHER_MS);
    take_turn_by(worker, worker->files_due_ms);
}

static void take_notes(struct worker *worker)
{
    struct note note;
    for (unsigned i = 0; i < NOTES_PER_TURN && mailbox_receive(worker->mailbox, &note); i++) {
        if (note.kind == NOTE_REPORT) {
            census_take_report(worker->census, note.instance, &note.report);
        } else if (note.kind == NOTE_ENGINE) {
            census_take_engine_note(worker->census, note.instance, &note.engine);
        } else if (!worker_core_want(worker->core, &note.want.input)) {
            watcher_hurry(worker->watcher, note.instance, note.want.entry);
            take_turn_by(worker, 0);
        }
    }
}

static void on_notes(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    take_notes(poll->data);
}

/* --- A turn. --- */

static void poll_files(struct worker *worker, uint64_t now_ms)
{
    if (worker->drain.done || now_ms >= worker->files_due_ms || now_ms >= watcher_due_ms(worker->watcher)) {
        watcher_poll(worker->watcher, now_ms);
        exchange_notice_engines(&worker->exchange);
        if (worker->files_due_ms != NEVER_MS)
            uv_poll_start(&worker->file_poll, UV_READABLE, on_file_events);
        worker->files_due_ms = NEVER_MS;
    }
    take_turn_by(worker, worker->files_due_ms);
}

static void sight(struct worker *worker, const struct sighting *sighting)
{
    if (worker->exchange.engine_count) {
        struct digest digest = digest_of(sighting->content);
        exchange_pass_on(&worker->exchange, sighting, !worker_has_had(worker, &digest));
    }
    worker_core_sight(worker->core, sighting);
}

static void sight_files(struct worker *worker, uint64_t now_ms)
{
    poll_files(worker, now_ms);
    struct sighting sighting;
    unsigned count = 0;
    for (; count < FILES_PER_TURN && worker_core_takes_sightings(worker->core) &&
           watcher_has_backlog(worker->watcher);
         count++)
        if (watcher_next(worker->watcher, &sighting))
            sight(worker, &sighting);
    if (count >= BURST_FILES)
        worker->burst_ends_ms = now_ms + BURST_GATHER_MS;
    take_turn_by(worker, count == FILES_PER_TURN ? 0 : watcher_due_ms(worker->watcher));
}

static void seat_fuzzers(struct worker *worker, uint64_t now_ms)
{
    const struct worker_core_state *state = worker_core_state(worker->core);
    uint64_t due_ms = worker->started_ms + SEATS_WAIT_MS;
    if (state->sessions || now_ms >= due_ms)
        fuzzers_give_seats(worker->fuzzers, state->seats, worker->node.id % OWN_SEAT_NUMBERS);
    else
        take_turn_by(worker, due_ms);
}

static void tend_fuzzers(struct worker *worker, uint64_t now_ms)
{
    if (fuzzers_need_seats(worker->fuzzers))
        seat_fuzzers(worker, now_ms);
    if (fuzzers_need_seeds(worker->fuzzers) && !worker_core_state(worker->core)->needs_seeds) {
        log_info("starting from the campaign's seeds");
        fuzzers_give_seeds(worker->fuzzers, worker->host_files.seeds);
    }
    if (now_ms >= worker->tend_due_ms) {
        worker->tend_due_ms = now_ms + TEND_MS;
        fuzzers_tend(worker->fuzzers);
    }
    take_turn_by(worker, worker->tend_due_ms);
}

const struct worker_report *worker_survey(struct worker *worker)
{
    const struct worker_core_state *state = worker_core_state(worker->core);
    struct worker_report *report = &worker->report;
    survey_host(&(struct survey_sources){worker->out, worker->census, worker->watcher,
                                         worker->host_files.sync, worker->fuzzers},
                report);
    report->totals.files_seen = state->files_seen;
    report->trouble = state->trouble ? state->trouble->message : NULL;
    report->cores = worker->cores;
    report->unsent = session_unacknowledged(link_session(worker->link));
    bool is_caught_up = session_is_open(link_session(worker->link)) && report->unsent == 0 &&
                        !watcher_has_backlog(worker->watcher) && worker->files_due_ms == NEVER_MS;
    settled_edges_add(worker->settled_edges, report, (struct upload_state){state->sessions, is_caught_up},
                      uv_now(worker->loop));
    return report;
}

static void send_report(struct worker *worker, uint64_t now_ms)
{
    /* Oftener at first, when someone is most likely to be looking. */
    uint64_t interval_ms = FIRST_REPORT_MS + (now_ms - worker->started_ms) / 4;
    worker->report_due_ms = now_ms + (interval_ms < REPORT_EVERY_MS ? interval_ms : REPORT_EVERY_MS);
    worker->reported_session = worker_core_state(worker->core)->sessions;
    session_send(link_session(worker->link),
                 &(struct message){.type = MESSAGE_WORKER_REPORT, .worker_report = *worker_survey(worker)});
}

/* When to give up on what is unsent; 0 if nothing is. */
static uint64_t drain_ends_ms(const struct worker *worker)
{
    const struct worker_core_state *state = worker_core_state(worker->core);
    if (!watcher_has_backlog(worker->watcher) && session_unacknowledged(link_session(worker->link)) == 0)
        return 0;
    uint64_t patience_ms = state->is_refused ? 0 : state->sessions == 0 ? FIRST_SESSION_WAIT_MS : NEVER_MS;
    const struct drain *drain = &worker->drain;
    return patience_ms < drain->deadline_ms - drain->began_ms ? drain->began_ms + patience_ms
                                                              : drain->deadline_ms;
}

static void go_on_draining(struct worker *worker, uint64_t now_ms)
{
    uint64_t ends_ms = drain_ends_ms(worker);
    if (now_ms < ends_ms) {
        take_turn_by(worker, ends_ms);
        return;
    }
    if (ends_ms != 0)
        log_warning(
            "the coordinator has not got everything; the rest stays in %s, and is sent at the next start",
            worker->out);
    take_notes(worker);
    send_report(worker, now_ms);
    struct drain drain = worker->drain;
    worker->drain = (struct drain){0};
    drain.done(drain.context);
}

/* Whatever took the mutators' database, such as a user emptying OUT, may have taken their socket too. */
static void mend(struct worker *worker)
{
    if (!host_files_mend(&worker->host_files))
        return;
    worker_core_refill(worker->core);
    struct err err;
    int mailbox = mailbox_listen(worker->host_files.folder, &err);
    if (mailbox < 0) {
        log_err(LOG_LEVEL_WARNING, &err);
        return;
    }
    uv_poll_stop(&worker->note_poll);
    dup3(mailbox, worker->mailbox, O_CLOEXEC);
    close(mailbox);
    uv_poll_start(&worker->note_poll, UV_READABLE, on_notes);
}

static void on_turn(uv_timer_t *timer)
{
    struct worker *worker = timer->data;
    uint64_t now_ms = uv_now(worker->loop);
    worker->turn_due_ms = NEVER_MS;
    host_files_flush(&worker->host_files);
    sight_files(worker, now_ms);
    if (now_ms >= worker->report_due_ms ||
        worker->reported_session != worker_core_state(worker->core)->sessions) {
        mend(worker);
        send_report(worker, now_ms);
    }
    take_turn_by(worker, worker->report_due_ms);
    take_turn_by(worker, worker_core_step(worker->core, now_ms, watcher_has_backlog(worker->watcher)));
    if (worker->fuzzers)
        tend_fuzzers(worker, now_ms);
    if (worker->drain.done)
        go_on_draining(worker, now_ms); /* last: it may stop the worker */
}

void worker_drain(struct worker *worker, uint64_t limit_ms, void (*drained)(void *context), void *context)
{
    uint64_t now_ms = uv_now(worker->loop);
    if (!worker->drain.done)
        worker->drain = (struct drain){drained, context, now_ms, now_ms + limit_ms};
    else if (now_ms + limit_ms < worker->drain.deadline_ms)
        worker->drain.deadline_ms = now_ms + limit_ms;
    take_turn_by(worker, 0);
}

void worker_adopt(struct worker *worker, struct fuzzers *fuzzers)
{
    worker->fuzzers = fuzzers;
    if (!fuzzers_need_seeds(fuzzers))
        return;
    log_info("there are no seeds here: asking the coordinator for some");
    host_files_clear_seeds(&worker->host_files);
    worker_core_ask_for_seeds(worker->core);
}

bool worker_has_had(struct worker *worker, const struct digest *input)
{
    return ledger_find(worker->ledger, input, OUTCOME_OK, &(struct ledger_entry){0});
}

/* --- Life. --- */

static bool open_host(struct worker *worker, struct err *err)
{
    if (!host_files_open(&worker->host_files, worker->out, err))
        return false;
    char *ledger = must_format("%s/worker.db", worker->host_files.folder);
    char *identity = must_format("%s/worker-id", worker->host_files.folder);
    bool is_open = identity_claim_node(identity, &worker->node, err) &&
                   (worker->ledger = ledger_open(ledger, err)) &&
                   (worker->watcher = watcher_open(worker->out, err)) &&
                   (worker->mailbox = mailbox_listen(worker->host_files.folder, err)) >= 0;
    worker->exchange = (struct exchange){worker->out, worker->watcher, worker->host_files.sync, 0};
    free(identity);
    free(ledger);
    return is_open;
}

static bool open_link(struct worker *worker, const struct worker_settings *settings, struct err *err)
{
    struct worker_ports ports = {worker,     put_relations, put_find, publish,   has_room_for_shared,
                                 put_shared, rewind_files,  wake,     offer_find};
    worker->core = worker_core_create(worker->ledger, ports);
    struct hello hello = {.role = ROLE_WORKER,
                          .takes_sizes = true,
                          .seats = settings->seats,
                          .node = worker->node.id,
                          .mark = worker_core_mark(worker->core)};
    worker->link = link_open(worker->loop, &settings->link, &hello, worker_core_handler(worker->core), err);
    if (worker->link)
        worker_core_attach(worker->core, link_session(worker->link));
    return worker->link != NULL;
}

static void start_handles(struct worker *worker)
{
    uv_timer_init(worker->loop, &worker->timer);
    uv_poll_init(worker->loop, &worker->file_poll, watcher_fd(worker->watcher));
    uv_poll_init(worker->loop, &worker->note_poll, worker->mailbox);
    worker->timer.data = worker->file_poll.data = worker->note_poll.data = worker;
    worker->open_handles = 3;
    uv_poll_start(&worker->file_poll, UV_READABLE, on_file_events);
    uv_poll_start(&worker->note_poll, UV_READABLE, on_notes);
    take_turn_by(worker, 0);
}

static void release_parts(struct worker *worker)
{
    link_close(worker->link);
    worker_core_destroy(worker->core);
    census_destroy(worker->census);
    settled_edges_destroy(worker->settled_edges);
    watcher_close(worker->watcher);
    ledger_close(worker->ledger);
    if (worker->mailbox >= 0)
        close(worker->mailbox);
    if (worker->node.lock >= 0)
        close(worker->node.lock);
    host_files_close(&worker->host_files);
}

struct worker *worker_start(uv_loop_t *loop, const struct worker_settings *settings, struct err *err)
{
    struct worker *worker = must_alloc(1, sizeof *worker);
    *worker = (struct worker){.loop = loop,
                              .out = settings->out,
                              .started_ms = uv_now(loop),
                              .turn_due_ms = NEVER_MS,
                              .files_due_ms = NEVER_MS,
                              .node.lock = -1,
                              .mailbox = -1,
                              .census = census_create(settings->out),
                              .settled_edges = settled_edges_create(),
                              .cores = cpus_available()};
    if (!open_host(worker, err) || !open_link(worker, settings, err)) {
        release_parts(worker);
        free(worker);
        return NULL;
    }
    worker_survey(worker); /* what the fuzzers did before now is not this process's to count */
    start_handles(worker);
    return worker;
}

static void on_closed(uv_handle_t *handle)
{
    struct worker *worker = handle->data;
    if (--worker->open_handles == 0)
        free(worker);
}

void worker_stop(struct worker *worker)
{
    if (!worker)
        return;
    uv_close((uv_handle_t *)&worker->timer, on_closed);
    uv_close((uv_handle_t *)&worker->file_poll, on_closed);
    uv_close((uv_handle_t *)&worker->note_poll, on_closed);
    release_parts(worker);
}
