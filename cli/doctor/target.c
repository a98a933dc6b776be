#include "cli/doctor/checklist.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analyzer/preflight.h"
#include "common/clock.h"
#include "common/memory.h"

enum {
    SAMPLE_SEEDS = 5,
    MAX_TRIED_SEEDS = 200,
    TRY_SEEDS_MS = 3000,
    MAX_NAMED_SEEDS = 3,
    MEASURE_US = 100 * 1000, /* on each seed of the sample */
    MIN_RUNS = 3,
    SLOW_RUNS_PER_SECOND = 100, /* afl-fuzz's own mark */
    STABLE_PERCENT = 90,
};

struct measurement {
    uint64_t runs, elapsed_us;
    uint64_t edges, unstable_edges;
};

/* Tries seeds at even steps through the list, and keeps the indexes of those that work. */
static size_t try_seeds(struct checklist *list, const struct program *program, struct runner *runner,
                        const struct input_list *seeds, size_t *working)
{
    struct err problems[MAX_NAMED_SEEDS + 1];
    size_t good = 0, bad = 0, planned = seeds->count < MAX_TRIED_SEEDS ? seeds->count : MAX_TRIED_SEEDS;
    uint64_t due_ms = clock_monotonic_ms() + TRY_SEEDS_MS;
    for (size_t i = 0; i < planned && (clock_monotonic_ms() < due_ms || (!good && bad < MAX_NAMED_SEEDS));
         i++) {
        size_t index = i * seeds->count / planned;
        struct err *problem = &problems[bad < MAX_NAMED_SEEDS ? bad : MAX_NAMED_SEEDS];
        enum seed_verdict verdict = preflight_try_seed(runner, program, seeds->files[index].path, problem);
        if (verdict == SEED_CANNOT_BE_TRIED) {
            checklist_flag_err(list, GRADE_FAILURE, problem);
            return 0;
        }
        if (verdict == SEED_WORKS)
            working[good++] = index;
        else
            bad++;
    }
    if (good == seeds->count && good == 1)
        checklist_pass(list, "its one seed works");
    else if (good)
        checklist_pass(list, "%zu of %zu seeds tried work, of %zu in all", good, good + bad, seeds->count);
    for (size_t i = 0; i < bad && i < MAX_NAMED_SEEDS; i++)
        checklist_flag_err(list, good ? GRADE_WARNING : GRADE_FAILURE, &problems[i]);
    return good;
}

static bool choose_sample(struct checklist *list, const struct program *program, struct runner *runner,
                          const char *folder, struct input_list *sample)
{
    struct input_list seeds = {0};
    struct err err;
    size_t working[MAX_TRIED_SEEDS];
    bool listed = preflight_list_seeds(folder, &seeds, &err);
    size_t count = listed ? try_seeds(list, program, runner, &seeds, working) : 0;
    size_t taken = count < SAMPLE_SEEDS ? count : SAMPLE_SEEDS;
    for (size_t i = 0; listed && i < taken; i++)
        listed = inputs_add(sample, seeds.files[working[i * count / taken]].path, &err);
    if (!listed)
        checklist_flag_err(list, GRADE_FAILURE, &err);
    inputs_free(&seeds);
    return listed && count;
}

/* An edge is stable if every run of the input reaches it. */
static bool measure_input(struct runner *runner, struct bytes input, struct measurement *total,
                          struct err *err)
{
    size_t map_size = runner_executor(runner).map_size;
    uint32_t *times = must_alloc(map_size, sizeof *times), runs = 0;
    uint64_t began_us = clock_monotonic_us();
    struct trace trace;
    bool ran = true;
    runner_begin(runner, input);
    for (; (runs < MIN_RUNS || clock_monotonic_us() - began_us < MEASURE_US) &&
           (ran = runner_run(runner, input, &trace, err));
         runs++)
        for (size_t i = 0; i < trace.edge_count; i++)
            times[trace.edges[i]]++;
    runner_end(runner);
    total->runs += runs;
    total->elapsed_us += clock_monotonic_us() - began_us;
    for (size_t edge = 0; edge < map_size; edge++) {
        total->edges += times[edge] > 0;
        total->unstable_edges += times[edge] > 0 && times[edge] < runs;
    }
    free(times);
    return ran;
}

static bool measure(struct runner *runner, const struct input_list *sample, struct measurement *total,
                    struct err *err)
{
    bool ok = true;
    uint64_t due_ms = clock_monotonic_ms() + TRY_SEEDS_MS;
    for (size_t i = 0; ok && i < sample->count && clock_monotonic_ms() < due_ms; i++) {
        uint8_t *data = NULL;
        size_t size;
        ok = input_read(sample->files[i].path, &data, &size, err) &&
             measure_input(runner, (struct bytes){data, size}, total, err);
        free(data);
    }
    return ok;
}

static void report_mode(struct checklist *list, const struct program *program,
                        const struct runner_stats *stats)
{
    const char *source = stats->handshake.shared_input ? "shared memory"
                         : program->takes_file         ? "a file"
                                                       : "standard input";
    if (stats->persistent)
        checklist_pass(list, "it runs in persistent mode, and reads %s", source);
    else
        checklist_flag(list, GRADE_WARNING,
                       "persistent mode (__AFL_LOOP, or -fsanitize=fuzzer) is often ten times as fast",
                       "it forks for every input, and reads %s", source);
}

static void report_measurement(struct checklist *list, const struct measurement *total)
{
    double speed = (double)total->runs * 1e6 / (double)total->elapsed_us;
    if (speed >= SLOW_RUNS_PER_SECOND)
        checklist_pass(list, "speed: %.0f runs a second", speed);
    else
        checklist_flag(list, GRADE_WARNING,
                       "use smaller seeds, and a build without sanitizers for the analyzers",
                       "speed: only %.1f runs a second, so analysis will be slow", speed);
    uint64_t percent = total->edges ? 100 * (total->edges - total->unstable_edges) / total->edges : 0;
    if (percent >= STABLE_PERCENT)
        checklist_pass(list, "stability: %" PRIu64 "%% of its edges repeat", percent);
    else
        checklist_flag(list, GRADE_WARNING,
                       "reset its state for each input, and keep clocks, threads and randomness out of it",
                       "stability: only %" PRIu64
                       "%% of its edges repeat, and the search must ignore the others",
                       percent);
}

bool check_target(struct checklist *list, const struct program *program, struct runner *runner,
                  const char *seeds, struct input_list *sample)
{
    checklist_pass(list, "%s starts its fork server, with a map of %zu edges", program->name,
                   runner_executor(runner).map_size);
    if (!seeds) {
        checklist_flag(list, GRADE_FAILURE, "add -i SEEDS, a folder of small files that the target accepts",
                       "there are no seeds to try it on");
        return false;
    }
    if (!choose_sample(list, program, runner, seeds, sample))
        return false;
    struct measurement total = {0};
    struct err err;
    if (!measure(runner, sample, &total, &err)) {
        checklist_flag_err(list, GRADE_FAILURE, &err);
        return false;
    }
    report_mode(list, program, runner_stats(runner));
    report_measurement(list, &total);
    return true;
}
