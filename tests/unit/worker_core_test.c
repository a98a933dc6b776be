/* The worker's core behind a real session, with this file as both its host and its coordinator. */
#include <sqlite3.h>
#include <string.h>

#include "proto/wire/codec.h"
#include "tests/support/scratch.h"
#include "worker/core/core.h"

static struct {
    struct ledger *ledger;
    struct worker_core *core;
    struct session *session;
    uint64_t now_ms;
    uint64_t session_id, sent, received;
    struct mark mark_shown;
    struct input_message last_input; /* its digests and flags only */
    bool is_disk_full;
    char events[512]; /* what the core has done since expect() */
} world;

static void record(const char *what, struct bytes detail)
{
    size_t used = strlen(world.events);
    snprintf(world.events + used, sizeof world.events - used, "%s(%.*s) ", what, (int)detail.size,
             detail.size ? (const char *)detail.data : "");
}

static void expect(const char *events)
{
    assert_string_equal(world.events, events);
    world.events[0] = '\0';
}

static void on_frame(void *context, struct bytes frame)
{
    (void)context;
    struct decoder decoder = {0};
    struct message message;
    assert_int_equal(message_decode(&decoder, frame, &message), DECODED_OK);
    world.session_id = message.session;
    world.received = message.number;
    char cursor[24];
    if (message.type == MESSAGE_HELLO) {
        world.mark_shown = message.hello.mark;
    } else if (message.type == MESSAGE_INPUT) {
        world.last_input = message.input;
        record("input", message.input.content);
    } else if (message.type == MESSAGE_HOLD || message.type == MESSAGE_WANT) {
        record(message_type_name(message.type), (struct bytes){0});
    } else if (message.type == MESSAGE_FETCH && message.fetch.kind == FETCH_CORPUS) {
        snprintf(cursor, sizeof cursor, "%u", (unsigned)message.fetch.cursor);
        record("fetch", bytes_of_text(cursor));
    }
    decoder_clear(&decoder);
}

static void ignore(void *context)
{
    (void)context;
}

static void put_relations(void *context, const struct relations_message *relations)
{
    (void)context, (void)relations;
}

static void put_find(void *context, struct bytes content)
{
    (void)context;
    if (!world.is_disk_full)
        record("find", content);
}

static bool publish(void *context, struct err *err)
{
    (void)context;
    return !world.is_disk_full || err_set(err, "the disk is full");
}

static bool has_room(void *context)
{
    (void)context;
    return true;
}

static bool put_shared(void *context, struct bytes content, bool is_seed, struct err *err)
{
    if (!world.is_disk_full)
        record(is_seed ? "seed" : "shared", content);
    return publish(context, err);
}

static void rewind_files(void *context)
{
    (void)context;
    record("rewind", (struct bytes){0});
}

static void say(struct message message)
{
    struct encoder encoder = {0};
    message.session = world.session_id;
    message.number = ++world.sent;
    session_receive(world.session, message_encode(&encoder, &message), world.now_ms);
    session_step(world.session, world.now_ms);
    encoder_clear(&encoder);
}

static void acknowledge(uint64_t serial)
{
    say((struct message){.type = MESSAGE_ACK, .ack = {world.received, {1, serial}}});
}

static void deliver(enum message_type type, const char *text)
{
    say((struct message){.type = type, .delivery.content = bytes_of_text(text)});
}

static void end_page(uint64_t cursor)
{
    say((struct message){.type = MESSAGE_FETCHED, .fetched = {.kind = FETCH_CORPUS, .cursor = cursor}});
}

static void step_after(uint64_t wait_ms)
{
    worker_core_step(world.core, world.now_ms += wait_ms, false);
}

static void sight(const char *name, const char *text)
{
    worker_core_sight(world.core, &(struct sighting){"a", name, FOLDER_QUEUE, 1, bytes_of_text(text), false});
}

static void kill_worker(void)
{
    session_destroy(world.session);
    worker_core_destroy(world.core);
    ledger_close(world.ledger);
    memset(&world, 0, sizeof world);
}

static void start_worker(bool resync)
{
    struct err err;
    kill_worker();
    world.ledger = ledger_open("worker.db", &err);
    assert_non_null(world.ledger);
    world.core = worker_core_create(world.ledger,
                                    (struct worker_ports){NULL, put_relations, put_find, publish, has_room,
                                                          put_shared, rewind_files, ignore, NULL});
    struct hello hello = {
        .role = ROLE_WORKER, .node = 1, .incarnation = 1, .mark = worker_core_mark(world.core)};
    world.session = session_create(&hello, "here", worker_core_handler(world.core),
                                   (struct transport){NULL, on_frame, ignore});
    worker_core_attach(world.core, world.session);
    session_step(world.session, 0);
    assert_false(worker_core_takes_sightings(world.core));
    say((struct message){
        .type = MESSAGE_WELCOME,
        .welcome = {
            .protocol = PROTOCOL_VERSION, .mark = {1, 1}, .resync = resync, .sync_interval_ms = 1000}});
    assert_true(worker_core_takes_sightings(world.core));
    expect(resync ? "rewind() " : "");
}

static bool is_digest_of(const struct digest *digest, const char *text)
{
    struct digest expected = digest_of(bytes_of_text(text));
    return digest_equal(digest, &expected);
}

static void inputs_go_once_with_their_relatives(void **unused)
{
    (void)unused;
    start_worker(true);
    sight("id:000000,orig:seed", "seed");
    assert_true(world.last_input.new_edges);
    sight("id:000001,src:000000,op:havoc", "long child");
    assert_true(is_digest_of(&world.last_input.parent, "seed") && !world.last_input.new_edges);
    struct digest trimmed = digest_of(bytes_of_text("child"));
    assert_false(worker_core_want(world.core, &trimmed));
    sight("id:000001,src:000000,op:havoc", "child");
    assert_true(is_digest_of(&world.last_input.untrimmed, "long child") && world.last_input.wanted);
    sight("id:000002,sync:other,src:000009", "child");
    assert_true(worker_core_want(world.core, &trimmed));
    expect("input(seed) input(long child) input(child) want() ");
    kill_worker();
}

static void a_restart_sends_only_what_was_not_acknowledged(void **unused)
{
    (void)unused;
    start_worker(true);
    sight("one", "safe");
    acknowledge(7);
    sight("two", "in flight");
    deliver(MESSAGE_SHARED, "commits the ledger");
    start_worker(false);
    assert_int_equal(world.mark_shown.serial, 7);
    sight("one", "safe");
    sight("two", "in flight");
    expect("input(in flight) ");
    start_worker(true);
    sight("one", "safe");
    expect("input(safe) ");
    kill_worker();
}

static void a_backlog_is_recorded_every_few_seconds_and_at_its_end(void **unused)
{
    (void)unused;
    const struct {
        uint64_t wait_ms;
        bool has_backlog;
        const char *sent_again;
    } cases[] = {{1000, true, "input(second) "}, {6000, true, ""}, {0, false, ""}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start_worker(true);
        worker_core_step(world.core, world.now_ms, true);
        sight("one", "first");
        acknowledge(2);
        worker_core_step(world.core, world.now_ms, true);
        sight("two", "second");
        acknowledge(3);
        worker_core_step(world.core, world.now_ms += cases[i].wait_ms, cases[i].has_backlog);
        start_worker(false);
        sight("one", "first");
        sight("two", "second");
        expect(cases[i].sent_again);
    }
    kill_worker();
}

static void a_shared_input_does_not_echo_unless_the_coordinator_lacks_it(void **unused)
{
    (void)unused;
    start_worker(true);
    sight("one", "ours");
    step_after(0);
    deliver(MESSAGE_SHARED, "ours");
    deliver(MESSAGE_SHARED, "theirs");
    deliver(MESSAGE_SHARED, "theirs");
    sight("two", "theirs");
    expect("input(ours) fetch(0) shared(theirs) hold() ");
    struct digest theirs = digest_of(bytes_of_text("theirs"));
    say((struct message){.type = MESSAGE_MISSING, .digests = {&theirs, 1}});
    step_after(0);
    sight("two", "theirs");
    expect("rewind() input(theirs) ");
    kill_worker();
}

static void a_full_disk_loses_no_find_and_no_shared_input(void **unused)
{
    (void)unused;
    start_worker(true);
    step_after(0);
    end_page(5);
    step_after(0);
    step_after(1000);
    expect("fetch(0) fetch(5) ");
    world.is_disk_full = true;
    deliver(MESSAGE_SHARED, "theirs");
    end_page(9);
    deliver(MESSAGE_FIND, "found");
    say((struct message){.type = MESSAGE_RELATIONS, .relations.input = digest_of(bytes_of_text("ours"))});
    step_after(5000);
    sight("one", "still goes out");
    assert_non_null(worker_core_state(world.core)->trouble);
    expect("input(still goes out) ");
    world.is_disk_full = false;
    step_after(5000);
    step_after(1000);
    assert_null(worker_core_state(world.core)->trouble);
    expect("find(found) rewind() fetch(5) ");
    kill_worker();
}

static void a_newer_ledger_is_refused(void **unused)
{
    (void)unused;
    sqlite3 *db;
    assert_int_equal(sqlite3_open("worker.db", &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, "PRAGMA user_version = 99", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
    struct err err;
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_null(ledger_open("worker.db", &err));
        assert_non_null(strstr(err.message, "version 99"));
    }
}

static void a_ledger_with_a_zeroed_page_is_made_anew_and_stops_nothing(void **unused)
{
    (void)unused;
    enum { PAGE_BYTES = 4096 };
    struct err err;
    struct digest input = digest_of(bytes_of_text("ours"));
    struct ledger *ledger = ledger_open("worker.db", &err);
    ledger_put(ledger, &input, OUTCOME_OK, (struct ledger_entry){.tag = 1});
    assert_true(ledger_commit(ledger, &(struct ledger_position){.acknowledged = 1}, &err));
    ledger_close(ledger);
    FILE *file = fopen("worker.db", "r+e");
    fseek(file, PAGE_BYTES, SEEK_SET); /* the entries' first page */
    assert_int_equal(fwrite((uint8_t[PAGE_BYTES]){0}, PAGE_BYTES, 1, file), 1);
    fclose(file);

    ledger = ledger_open("worker.db", &err);
    struct ledger_position position = ledger_recover(ledger);
    struct ledger_entry entry;
    assert_false(ledger_find(ledger, &input, OUTCOME_OK, &entry));
    assert_true(ledger_commit(ledger, &position, &err));
    ledger_put(ledger, &input, OUTCOME_OK, (struct ledger_entry){.tag = 1});
    assert_true(ledger_commit(ledger, &position, &err));
    assert_true(ledger_find(ledger, &input, OUTCOME_OK, &entry));
    ledger_close(ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(inputs_go_once_with_their_relatives),
        SCRATCH_TEST(a_restart_sends_only_what_was_not_acknowledged),
        SCRATCH_TEST(a_backlog_is_recorded_every_few_seconds_and_at_its_end),
        SCRATCH_TEST(a_shared_input_does_not_echo_unless_the_coordinator_lacks_it),
        SCRATCH_TEST(a_full_disk_loses_no_find_and_no_shared_input),
        SCRATCH_TEST(a_newer_ledger_is_refused),
        SCRATCH_TEST(a_ledger_with_a_zeroed_page_is_made_anew_and_stops_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
