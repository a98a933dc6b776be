/* The mix of roles, and which fuzzer has which. */
#include <string.h>

#include "common/afl_flags.h"
#include "common/files.h"
#include "common/target/variables.h"
#include "tests/support/scratch.h"
#include "worker/fuzzers/roles/account.h"
#include "worker/fuzzers/roles/roster.h"

static void expect_role(struct fuzzer_role role, const char *expected)
{
    char joined[256];
    size_t size =
        (size_t)snprintf(joined, sizeof joined, "%s: %s", role.name, role.program ? role.program : "t");
    for (size_t i = 0; i < role.flags.count; i++)
        size += (size_t)snprintf(joined + size, sizeof joined - size, " %s", role.flags.items[i]);
    role_free(&role);
    assert_string_equal(joined, expected);
}

static void builds_come_first_and_flags_suit_the_version(void **unused)
{
    (void)unused;
    static const struct {
        unsigned version, number;
        const char *expected;
    } cases[] = {
        {502, 0, "cmplog: t -m 50 -c cmp -l 2AT -z"},
        {502, 1, "laf: laf -m 50 -z"},
        {502, 2, "sanitizer: t -w asan -w ubsan"},
        {502, 3, "fast: t -m 50 -p fast -P explore -z"},
        {502, 13, "cmplog: t -m 50 -c cmp -l 2AT -z"},
        {502, 10, "sequential: t -m 50 -p fast -Z"},
        {421, 2, "sanitizer: asan"},
        {421, 3, "sanitizer: ubsan"},
        {421, 5, "explore: t -m 50 -p explore -a binary -z"},
        {404, 4, "fast: t -m 50 -p fast"},
        {0, 9, "mopt: t -m 50 -L -1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct target_description target = {.afl_version = cases[i].version,
                                            .flags = {(char *[]){"-m", "50", NULL}, 2, 0}};
        struct mix_plan plan = {&target, true, "cmp", "laf", {(char *[]){"asan", "ubsan", NULL}, 2, 0},
                                false};
        expect_role(mix_role(&plan, seat_at(cases[i].number, false)), cases[i].expected);
    }
}

static void the_users_flags_win_over_the_mix(void **unused)
{
    (void)unused;
    struct target_description target = {.afl_version = 502,
                                        .flags = {(char *[]){"-prare", "-l3", NULL}, 2, 0}};
    struct mix_plan plan = {.target = &target, .is_varied = true, .cmplog_build = "cmp"};
    expect_role(mix_role(&plan, seat_at(0, false)), "cmplog: t -prare -l3 -c cmp -z");
    expect_role(mix_role(&plan, seat_at(1, false)), "fast: t -prare -l3 -P explore -z");
    plan.is_varied = false;
    expect_role(mix_role(&plan, seat_at(1, false)), "plain: t -prare -l3 -c cmp");
}

static void the_deterministic_stage_is_skipped_only_with_cmplog(void **unused)
{
    (void)unused;
    static const struct {
        char *flag;
        const char *expected;
    } cases[] = {
        {"-m50", "main: t -m50"},
        {"-ccmp", "main: t -ccmp -z"},
        {"-c-", "main: t -c-"},
        {"-Dccmp", "main: t -Dccmp"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct target_description target = {.afl_version = 502,
                                            .flags = {(char *[]){cases[i].flag, NULL}, 1, 0}};
        expect_role(mix_role(&(struct mix_plan){.target = &target, .is_varied = true}, seat_at(0, true)),
                    cases[i].expected);
    }
}

static void ten_secondaries_have_the_guides_shares(void **unused)
{
    (void)unused;
    struct target_description target = {.afl_version = 502};
    struct mix_plan plan = {.target = &target, .is_varied = true};
    unsigned mopt = 0, sequential = 0, untrimmed = 0, exploring = 0, exploiting = 0;
    for (unsigned number = 0; number < 10; number++) {
        struct fuzzer_role role = mix_role(&plan, seat_at(number, false));
        const char *strategy = afl_flag_value(role.flags.items, 'P');
        mopt += afl_flag_value(role.flags.items, 'L') != NULL;
        sequential += afl_flag_value(role.flags.items, 'Z') != NULL;
        untrimmed += variables_get(&role.variables, "AFL_DISABLE_TRIM") != NULL;
        exploring += strategy && strcmp(strategy, "explore") == 0;
        exploiting += strategy && strcmp(strategy, "exploit") == 0;
        role_free(&role);
    }
    assert_true(mopt == 1 && sequential == 1 && untrimmed == 6 && exploring == 4 && exploiting == 2);
}

/* Saves them too. */
static void expect_names(struct roster *roster, unsigned count, const char *expected)
{
    char joined[256] = "";
    struct err err;
    for (unsigned i = 0; i < count; i++) {
        struct fuzzer_role role = roster_role(roster, i);
        snprintf(joined + strlen(joined), sizeof joined - strlen(joined), "%s%s", i ? " " : "", role.name);
        role_free(&role);
        assert_true(roster_save(roster, i, &err));
    }
    roster_destroy(roster);
    assert_string_equal(joined, expected);
}

static void a_resumed_fuzzer_keeps_its_role(void **unused)
{
    (void)unused;
    struct target_description target = {0};
    struct section_role sections[] = {{{.name = "a"}, 1}, {{.name = "b"}, 1}};
    struct roster_plan plan = {"out", 3, true, false, {&target, .is_varied = true}, sections, 1};
    expect_names(roster_load(&plan), 3, "main fast a");
    plan.count = 5;
    expect_names(roster_load(&plan), 5, "main fast a explore exploit");
    plan.section_count = 2; /* with no new fuzzer for it */
    expect_names(roster_load(&plan), 5, "main fast a explore b");
    sections[0].count = 0;
    struct err err;
    assert_true(
        file_replace("out/.shiftwork/roles/fuzzer-1", bytes_of_text("seat -3"), 0600, WRITE_CACHED, &err));
    expect_names(roster_load(&plan), 5, "main fast exploit explore b");
}

static void a_host_asks_only_for_the_seats_that_it_lacks(void **unused)
{
    (void)unused;
    struct target_description target = {0};
    struct roster_plan plan = {
        .out = "out", .count = 1, .is_in_fleet = true, .mix = {&target, .is_varied = true}};
    struct roster *roster = roster_load(&plan);
    assert_true(roster_request(roster).mains == 0 && roster_request(roster).secondaries == 1);
    roster_fill(roster, (struct seat_list){(uint64_t[]){seat_at(4, false)}, 1}, 0);
    expect_names(roster, 1, "coe");
    roster = roster_load(&plan);
    assert_int_equal(roster_request(roster).secondaries, 0);
    roster_destroy(roster);

    plan.count = 2, plan.has_main = true; /* 4.04c would refuse a main with that schedule */
    roster = roster_load(&plan);
    assert_true(roster_request(roster).mains == 1 && roster_request(roster).secondaries == 1);
    roster_fill(roster, (struct seat_list){0}, 13);
    expect_names(roster, 2, "main-fast rare");
}

static void a_reading_that_falls_is_not_counted_again(void **unused)
{
    (void)unused;
    struct named_totals accounts = {0};
    struct role_reading resumed = {.finds = 100}, other = {0};
    role_accounts_add(&accounts, "fast", &resumed, (struct role_reading){104, 500});
    role_accounts_add(&accounts, "fast", &resumed, (struct role_reading){0, 300});
    role_accounts_add(&accounts, "fast", &resumed, (struct role_reading){105, 600});
    role_accounts_add(&accounts, "fast", &other, (struct role_reading){2, 50});
    assert_true(accounts.count == 1 && accounts.items[0].finds == 7 && accounts.items[0].cpu_ms == 650);
    named_totals_free(&accounts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(builds_come_first_and_flags_suit_the_version),
        cmocka_unit_test(the_users_flags_win_over_the_mix),
        cmocka_unit_test(the_deterministic_stage_is_skipped_only_with_cmplog),
        cmocka_unit_test(ten_secondaries_have_the_guides_shares),
        SCRATCH_TEST(a_resumed_fuzzer_keeps_its_role),
        SCRATCH_TEST(a_host_asks_only_for_the_seats_that_it_lacks),
        cmocka_unit_test(a_reading_that_falls_is_not_counted_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
