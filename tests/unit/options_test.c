#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/options.h"
#include "tests/support/unit.h"

struct settings {
    const char *output, *afl_args;
    uint64_t jobs;
    double loss;
    int search;
    bool json;
    struct option_list watch;
};

#define AT(member) .offset = offsetof(struct settings, member)
static const char *const searches[] = {"default", "paper", NULL};
static const struct option_spec run_specs[] = {
    {"output", 'o', OPTION_TEXT, AT(output), .argument = "DIR", .help = "where results go", .required = true},
    {"afl-args", 0, OPTION_TEXT, AT(afl_args), .argument = "ARGS"},
    {"jobs", 'j', OPTION_NUMBER, AT(jobs), .argument = "N", .fallback = "1", .min = 1, .max = 64},
    {"loss", 0, OPTION_SHARE, AT(loss), .argument = "SHARE"},
    {"search", 0, OPTION_CHOICE, AT(search), .argument = "NAME", .choices = searches},
    {"json", 0, OPTION_SWITCH, AT(json)},
    {"watch", 0, OPTION_LIST, AT(watch), .argument = "OUT"},
    {0},
};
static const struct option_spec serve_specs[] = {{"listen", 0, OPTION_TEXT, .offset = 0}, {0}};
static const struct option_group run_groups[] = {{run_specs, 0}, {0}},
                                 serve_groups[] = {{serve_specs, 0}, {0}};
static const struct option_section sections[] = {{"run", run_groups}, {"serve", serve_groups}, {0}};

struct call {
    const char *words;    /* separated by spaces */
    const char *variable; /* NAME=VALUE */
    const char *config;
    const char *expected; /* a part of what outcome() gives */
    size_t config_size;   /* when it holds NULs */
};

static void describe(FILE *out, const struct settings *settings, const struct arguments *arguments)
{
    fprintf(out, "output=<%s> jobs=%d loss=%g search=%d json=%d args=<%s> watch=",
            settings->output ? settings->output : "", (int)settings->jobs, settings->loss, settings->search,
            settings->json, settings->afl_args ? settings->afl_args : "");
    for (size_t i = 0; i < settings->watch.count; i++)
        fprintf(out, "<%s>", settings->watch.items[i]);
    fputs(" operands=", out);
    for (size_t i = 0; i < arguments->operands.count; i++)
        fprintf(out, "<%s>", arguments->operands.items[i]);
    fputs(" target=", out);
    for (char **word = arguments->target; word && *word; word++)
        fprintf(out, "<%s>", *word);
    fputs(".", out);
}

/* The settings as text, or the error and its fix. */
static void outcome(const struct call *call, FILE *out)
{
    char path[] = "/tmp/options-XXXXXX", *argv[16] = {0};
    int config = mkstemp(path), argc = 0;
    size_t size = call->config_size ? call->config_size : call->config ? strlen(call->config) : 0;
    assert_int_equal(size ? write(config, call->config, size) : 0, size);
    close(config);
    char *line = must_format("run --config=%s %s", path, call->words);
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;
    char *variable = must_format("%s", call->variable ? call->variable : "UNUSED=");
    putenv(variable);

    struct settings settings = {0};
    struct common_options common = {0};
    struct err err = {0};
    struct options *options = options_parse(&sections[0], sections, argc, argv, &settings, &common, &err);
    if (options)
        describe(out, &settings, options_arguments(options));
    else
        fprintf(out, "%s | %s", err.message, err.fix);
    options_free(options);
    clearenv();
    free(variable);
    free(line);
    unlink(path);
}

static void check(const struct call *calls, size_t count)
{
    for (const struct call *call = calls; call < calls + count; call++) {
        char text[4096] = "";
        FILE *out = fmemopen(text, sizeof text, "w");
        outcome(call, out);
        fclose(out);
        if (!strstr(text, call->expected))
            fail_msg("case %d gave: %s\nwithout: %s", (int)(call - calls), text, call->expected);
    }
}

static void flags_operands_and_target(void **unused)
{
    (void)unused;
    static const struct call calls[] = {
        {"-o out", .expected = "output=<out> jobs=1 loss=0 search=0 json=0"},
        {"--output=a -j8 --loss 25% --search PAPER --json",
         .expected = "<a> jobs=8 loss=0.25 search=1 json=1"},
        {"x -o a y -- t -o -- @@", .expected = "operands=<x><y> target=<t><-o><--><@@>."},
        {"-o a --", .expected = "target=."},
        {"-o a --afl-args -D --watch 1 --watch 2", .expected = "args=<-D> watch=<1><2> "},
        {"--help", .expected = "output=<>"},
    };
    check(calls, COUNT_OF(calls));
}

static void the_flag_wins_then_the_variable_then_the_section(void **unused)
{
    (void)unused;
    static const struct call calls[] = {
        {"-o a -j 2", "SHIFTWORK_JOBS=3", "jobs = 4", .expected = "jobs=2 "},
        {"-o a", "SHIFTWORK_JOBS=3", "jobs = 4", .expected = "jobs=3 "},
        {"-o a", "SHIFTWORK_JOBS=", "jobs = 4", .expected = "jobs=4 "},
        {"-o a", NULL, "jobs = 4\nlisten = x\n[run]\njobs = 5\n[serve]\nlisten = y", .expected = "jobs=5 "},
        {"-o a --json=false", "SHIFTWORK_JSON=yes", .expected = "json=0"},
        {"-o a", "SHIFTWORK_AFL_ARGS=-p fast", .expected = "args=<-p fast>"},
        {"-o a", "SHIFTWORK_WATCH=1 1\n2\n", "watch = 3", .expected = "watch=<1 1><2> "},
        {"-o a", NULL, "watch = 3\nwatch = 4", .expected = "watch=<3><4> "},
        {"", "SHIFTWORK_VERSION=1", .expected = "-o (--output) is missing"},
    };
    check(calls, COUNT_OF(calls));
}

static void a_file_reads_the_same_however_it_was_saved(void **unused)
{
    (void)unused;
    static const char *const files[] = {
        "output = a b\njobs = 7\n",
        "output = a b\r\njobs = 7\r\n",
        "output = a b\rjobs = 7",
        "\xef\xbb\xbfoutput=a b\njobs: 7",
        "  output = a b \t\n    jobs = 7\xc2\xa0\n",
        "output = \"a b\" ; why\njobs = '7'  \n",
        "\"output\" = “a b”\njobs = 7 # why\n",
        "; why\n[ Run ]\nOUTPUT = a b\n\n# why\nJobs = 7\nAFL_ARGS =\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        check(&(struct call){"", NULL, files[i], .expected = "output=<a b> jobs=7 "}, 1);
    check(&(struct call){"-o a", NULL, "\xff\xfej\0o\0b\0s\0=\0007\0\r\0\n\0", "jobs=7 ", 18}, 1);
}

static void values_are_kept_whole(void **unused)
{
    (void)unused;
    char *long_line = must_format("output = %0999d\njobs = 7", 1),
         *expected = must_format("<%0999d> jobs=7", 1);
    const struct call calls[] = {
        {"", NULL, long_line, .expected = expected},
        {"", NULL, "output = \"a ; b # c\"", .expected = "output=<a ; b # c>"},
        {"", NULL, "output = #a=b:c;d", .expected = "output=<#a=b:c;d>"},
        {"", NULL, "output = 'a' and 'b'", .expected = "output=<'a' and 'b'>"},
    };
    check(calls, COUNT_OF(calls));
    free(long_line);
    free(expected);
}

static void mistakes_are_named(void **unused)
{
    (void)unused;
    static const struct call calls[] = {
        {"--jbos 2", .expected = "run has no flag --jbos | did you mean --jobs?"},
        {"--out=a", .expected = "run has no flag --out | did you mean --output?"},
        {"-jobs 2", .expected = "run has no flag -jobs | did you mean --jobs?"},
        {"-output a", .expected = "run has no flag -output | did you mean --output?"},
        {"-z", .expected = "run has no flag -z"},
        {"-o", .expected = "-o needs a value | write -o DIR"},
        {"-o -- t", .expected = "-o needs a value"},
        {"-j 65", .expected = "--jobs: \"65\" is not a whole number from 1 to 64"},
        {"-j -1", .expected = "is not a whole number"},
        {"-j 2x", .expected = "is not a whole number"},
        {"--loss nan", .expected = "is not a share"},
        {"--search best", .expected = "\"best\" is not default or paper"},
        {"", "SHIFTWORK_JSON=maybe", .expected = "SHIFTWORK_JSON: \"maybe\" is not true or false"},
        {"", NULL, "# a\n# b\nlisen = x", .expected = ":3: unknown key \"lisen\" | did you mean \"listen\"?"},
        {"", NULL, "[run]\nlisten = x", .expected = ":2: unknown key \"listen\""},
        {"", NULL, "[rnu]\njobs = 1", .expected = "did you mean [run]?"},
        {"", NULL, "jobs = 1\njobs = 2", .expected = ":2: \"jobs\" is already set on line 1"},
        {"", NULL, "\r\njobs 1", .expected = ":2: this line is not a setting"},
        {"", NULL, "jobs = many", .expected = ":1: jobs: \"many\" is not a whole number"},
        {"", NULL, "\177ELF\0\0", "is not a text file", 6},
        {"--config /nonexistent", .expected = "/nonexistent"},
    };
    check(calls, COUNT_OF(calls));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_operands_and_target),
        cmocka_unit_test(the_flag_wins_then_the_variable_then_the_section),
        cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(values_are_kept_whole),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
