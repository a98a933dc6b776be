/* The measuring half of forkserver.py.
 *
 *   forkserver_bench runs|default|paper SECONDS INPUT TARGET [ARG...]
 *
 * Runs the input, or analyzes it with that search, over and over, and prints one line of JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/offline/inputs.h"
#include "analyzer/search/search.h"
#include "analyzer/target/runner.h"
#include "common/clock.h"

static bool run_many(struct runner *runner, struct bytes input, struct err *err)
{
    struct trace trace;
    for (int i = 0; i < 100; i++)
        if (!runner_run(runner, input, &trace, err))
            return false;
    return true;
}

static bool analyze(struct search *search, struct bytes input, struct err *err)
{
    struct result result = {0};
    bool searched = search_run(search, &(struct search_job){.input = input}, &result, err);
    result_clear(&result);
    return searched;
}

static bool measure(struct runner *runner, const char *mode, double seconds, struct bytes input,
                    struct err *err)
{
    struct search_settings settings = {.method = strcmp(mode, "paper") ? SEARCH_DEFAULT : SEARCH_PAPER};
    struct search *search = search_create(runner_executor(runner), settings, err);
    bool ok = search != NULL;
    uint64_t began_us = clock_monotonic_us(), elapsed_us = 0;
    while (ok && (double)elapsed_us < seconds * 1e6) {
        runner_begin(runner, input);
        ok = strcmp(mode, "runs") ? analyze(search, input, err) : run_many(runner, input, err);
        elapsed_us = clock_monotonic_us() - began_us;
    }
    search_destroy(search);
    const struct runner_stats *stats = runner_stats(runner);
    if (ok)
        printf("{\"executions\":%" PRIu64 ",\"elapsed_us\":%" PRIu64 ",\"target_us\":%" PRIu64
               ",\"crashes\":%" PRIu64 ",\"hangs\":%" PRIu64 "}\n",
               stats->executions, elapsed_us, stats->target_us, stats->crashes, stats->hangs);
    return ok;
}

int main(int argc, char **argv)
{
    if (argc < 5) {
        fputs("usage: forkserver_bench runs|default|paper SECONDS INPUT TARGET [ARG...]\n", stderr);
        return 2;
    }
    struct err err = {0};
    struct program program;
    struct runner *runner = NULL;
    uint8_t *data = NULL;
    size_t size;
    if (program_load(&program, argv + 4, &(struct target_settings){0}, &err) &&
        input_read(argv[3], &data, &size, &err))
        runner = runner_create(&program, NULL, &err);
    bool ok = runner && measure(runner, argv[1], strtod(argv[2], NULL), (struct bytes){data, size}, &err);
    if (!ok)
        fprintf(stderr, "forkserver_bench: %s\n", err.message);
    runner_destroy(runner);
    program_free(&program);
    free(data);
    return !ok;
}
