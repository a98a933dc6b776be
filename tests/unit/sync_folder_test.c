#include "tests/support/scratch.h"
#include "worker/sync_folder.h"

static const struct sync_limits two_files = {2, 1000};

static void put(struct sync_folder *sync, const char *expected_path)
{
    struct err err;
    assert_true(sync_folder_put(sync, bytes_of_text("input"), &err));
    if (access(expected_path, F_OK) != 0)
        fail_msg("%s was not written", expected_path);
}

static void note_read(const char *peer, uint32_t count)
{
    scratch_folder("out/a/.synced");
    char *path = must_format("out/a/.synced/%s", peer);
    struct err err;
    assert_true(
        file_replace(path, (struct bytes){(uint8_t *)&count, sizeof count}, 0600, WRITE_CACHED, &err));
    free(path);
}

static struct worker_report review(struct sync_folder *sync, uint64_t now_ms)
{
    static struct instance_report row;
    row.consumed = sync_folder_read_by(sync, "a");
    struct worker_report report = {.instances = {&row, 1}};
    sync_folder_review(sync, &report, now_ms);
    return report;
}

static void numbering_goes_on_after_a_restart(void **unused)
{
    (void)unused;
    static const char *const paths[] = {
        "out/shiftwork-sync/queue/id:000000", "out/shiftwork-sync/queue/id:000001",
        "out/shiftwork-sync.2/queue/id:000000", "out/shiftwork-sync.2/queue/id:000001"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct sync_folder *sync = sync_folder_open("out", two_files);
        put(sync, paths[i]);
        assert_int_equal(review(sync, 1).delivered, i + 1);
        sync_folder_close(sync);
    }
}

static void a_peer_goes_only_once_it_has_been_read(void **unused)
{
    (void)unused;
    struct sync_folder *sync = sync_folder_open("out", two_files);
    for (int i = 0; i < 4; i++) {
        assert_true(sync_folder_has_room(sync));
        put(sync, "out/shiftwork-sync/queue/id:000000");
    }
    note_read("shiftwork-sync", 1);
    assert_int_equal(review(sync, 1000).consumed, 1);
    assert_int_equal(review(sync, 9000).sync_stalled_ms, 8000);
    assert_false(sync_folder_has_room(sync));

    note_read("shiftwork-sync", 2);
    assert_int_equal(review(sync, 10000).sync_stalled_ms, 0);
    assert_int_not_equal(access("out/shiftwork-sync", F_OK), 0);
    assert_true(sync_folder_has_room(sync));
    note_read("shiftwork-sync.2", 2);
    assert_int_equal(review(sync, 11000).consumed, 4);
    assert_int_equal(review(sync, 99000).sync_stalled_ms, 0);
    put(sync, "out/shiftwork-sync.4/queue/id:000000");
    sync_folder_close(sync);
}

static void a_deleted_peer_is_not_numbered_over(void **unused)
{
    (void)unused;
    struct sync_folder *sync = sync_folder_open("out", SYNC_DEFAULT_LIMITS);
    put(sync, "out/shiftwork-sync/queue/id:000000");
    struct err err;
    assert_true(folder_remove("out/shiftwork-sync", &err));
    put(sync, "out/shiftwork-sync.1/queue/id:000000");
    note_read("shiftwork-sync.1", 1);
    assert_int_equal(review(sync, 1).consumed, 2);
    sync_folder_close(sync);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(numbering_goes_on_after_a_restart),
        SCRATCH_TEST(a_peer_goes_only_once_it_has_been_read),
        SCRATCH_TEST(a_deleted_peer_is_not_numbered_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
