#include "tests/support/unit.h"

#include <stdlib.h>

#include "common/text.h"

static void assert_and_free(char *got, const char *want)
{
    assert_string_equal(got, want);
    free(got);
}

static void only_printable_utf8_gets_through(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"caf\xc3\xa9 \xf0\x9f\x90\x9b", "caf\xc3\xa9 \xf0\x9f\x90\x9b"},
        {"\033[2J\n", "\\x1b[2J\\x0a"},
        {"\xc2\x9b", "\\xc2\\x9b"},          /* a control character of two bytes */
        {"\xc0\xaf", "\\xc0\\xaf"},          /* overlong */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"}, /* a surrogate */
        {"\xe2\x82", "\\xe2\\x82"},          /* cut short */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_and_free(text_printable(bytes_of_text(cases[i][0])), cases[i][1]);
    assert_and_free(text_printable_lines(bytes_of_text("a\n\tb\r")), "a\n\tb\\x0d");
}

static void shell_words_are_quoted_when_they_must_be(void **unused)
{
    (void)unused;
    assert_and_free(text_shell_word("./out/a-1"), "./out/a-1");
    assert_and_free(text_shell_word(""), "''");
    assert_and_free(text_shell_word("it's $x"), "'it'\\''s $x'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_printable_utf8_gets_through),
        cmocka_unit_test(shell_words_are_quoted_when_they_must_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
