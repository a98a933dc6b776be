/* What afl-fuzz is started with, given the user's flags and variables. */
#include <string.h>

#include "cli/afl_settings.h"
#include "common/afl_flags.h"
#include "tests/support/scratch.h"
#include "worker/fuzzers/recipe.h"

static void expect_words(struct words words, const char *prefix, const char *expected)
{
    char joined[512] = "";
    for (size_t i = 0; i < words.count; i++)
        if (strncmp(words.items[i], prefix, strlen(prefix)) == 0)
            snprintf(joined + strlen(joined), sizeof joined - strlen(joined), "%s|", words.items[i]);
    words_free(&words);
    assert_string_equal(joined, expected);
}

static enum exit_status describe(struct target_description *target, const char *afl_args, struct err *err)
{
    struct target_settings settings = {.timeout = "50+", .afl_args = {&afl_args, 1}};
    return afl_settings_describe(target, &settings, (char *[]){"./t", "@@", NULL}, err);
}

static void flags_are_read_as_getopt_reads_them(void **unused)
{
    (void)unused;
    char *words[] = {"-DG40", "-T", "-Q", "-L", "-Z", "-t5", "-t", "6", "--", "-m", "7", NULL};
    assert_string_equal(afl_flag_value(words, 'G'), "40");
    assert_string_equal(afl_flag_value(words, 't'), "6");
    assert_string_equal(afl_flag_value(words, 'L'), "");
    assert_non_null(afl_flag_value(words, 'Z'));
    assert_null(afl_flag_value(words, 'Q'));
    assert_null(afl_flag_value(words, 'm'));
}

static void roles_and_arguments(void **unused)
{
    (void)unused;
    static const struct {
        const char *afl_args;
        unsigned count, index;
        const char *expected;
    } cases[] = {
        {"", 1, 0, "afl|-S|f|-i|in|-o|o|-t|50+|-x|tokens|--|./t|@@|"},
        {"-F 'a queue' -t9", 2, 0, "afl|-M|f|-i|in|-o|o|-t|9|-x|tokens|-F|a queue|--|./t|@@|"},
        {"-ZF 'a queue' -t9", 2, 1, "afl|-S|f|-i|in|-o|o|-t|9|-x|tokens|-Z|--|./t|@@|"},
        {"-T -o -T '' -L -1", 1, 0, "afl|-S|f|-i|in|-o|o|-t|50+|-x|tokens|-T|-o|-T||-L-1|--|./t|@@|"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct target_description target;
        struct err err;
        assert_int_equal(describe(&target, cases[i].afl_args, &err), EXIT_DONE);
        struct fuzzer_settings settings = {.dictionaries = {(const char *[]){"tokens"}, 1}};
        struct recipe recipe = {
            .settings = &settings, .target = &target, .out = "o", .count = cases[i].count, .afl_fuzz = "afl"};
        struct fuzzer_role role = role_create(PLAIN_ROLE, &target);
        expect_words(recipe_arguments(&recipe, &role, cases[i].index, "f", "in"), "", cases[i].expected);
        role_free(&role);
        target_description_free(&target);
    }
}

static void bad_afl_arguments_are_refused(void **unused)
{
    (void)unused;
    static const char *const cases[] = {"-o elsewhere",     "-Smine", "-DSmine", "-x 'open",
                                        "-T $(touch made)", "-T a;b", "--help"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct target_description target;
        struct err err;
        if (describe(&target, cases[i], &err) == EXIT_DONE || !err.fix[0])
            fail_msg("%s", cases[i]);
        target_description_free(&target);
    }
    assert_int_not_equal(access("made", F_OK), 0);
}

static void the_users_mutators_are_kept_and_ours_is_there_once(void **unused)
{
    (void)unused;
    struct target_description target;
    struct err err;
    setenv("AFL_CUSTOM_MUTATOR_LIBRARY", "a.so:/old/libshiftwork-mutator.so;b.so", 1);
    assert_int_equal(describe(&target, "", &err), EXIT_DONE);
    struct recipe recipe = {.target = &target, .mutator.path = "/new/libshiftwork-mutator.so"};
    struct fuzzer_role role = role_create(PLAIN_ROLE, &target);
    expect_words(recipe_environment(&recipe, &role), "AFL_CUSTOM_MUTATOR_LIBRARY",
                 "AFL_CUSTOM_MUTATOR_LIBRARY=a.so;b.so;/new/libshiftwork-mutator.so|");
    role_free(&role);
    target_description_free(&target);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_are_read_as_getopt_reads_them),
        cmocka_unit_test(roles_and_arguments),
        SCRATCH_TEST(bad_afl_arguments_are_refused),
        cmocka_unit_test(the_users_mutators_are_kept_and_ours_is_there_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
