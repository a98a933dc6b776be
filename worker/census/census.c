#include "worker/census/census.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "worker/census/afl_files.h"
#include "worker/census/tally.h"

struct instance {
    char *name, *folder;
    uint64_t round; /* in which it was last looked at */
    size_t row;     /* in that round */

    uint64_t stats_ms, plot_ms, setup_ms; /* when each file that was read had been written */
    struct afl_figures figures;
    struct afl_setup setup;

    struct report_note report; /* the latest */
    uint64_t reported_ms;      /* 0: never */
};

struct census {
    char *out;
    uint64_t created_ms, now_ms, round;
    struct instance *instances[MAX_REPORTED_INSTANCES];
    size_t instance_count;
    struct instance_report *rows;
    size_t row_count, row_capacity;
    struct tally tally;
};

static struct instance *instance_named(struct census *census, const char *name)
{
    for (size_t i = 0; i < census->instance_count; i++)
        if (strcmp(census->instances[i]->name, name) == 0)
            return census->instances[i];
    if (census->instance_count == MAX_REPORTED_INSTANCES)
        return NULL;
    struct instance *instance = must_alloc(1, sizeof *instance);
    instance->name = must_format("%s", name);
    instance->folder = must_format("%s/%s", census->out, name);
    return census->instances[census->instance_count++] = instance;
}

static void forget(struct census *census, size_t index)
{
    struct instance *instance = census->instances[index];
    census->instances[index] = census->instances[--census->instance_count];
    free(instance->name);
    free(instance->folder);
    free(instance);
}

struct census *census_create(const char *out)
{
    struct census *census = must_alloc(1, sizeof *census);
    census->out = must_format("%s", out);
    census->created_ms = clock_unix_ms();
    return census;
}

void census_destroy(struct census *census)
{
    if (!census)
        return;
    while (census->instance_count > 0)
        forget(census, 0);
    free(census->rows);
    free(census->out);
    free(census);
}

void census_take_report(struct census *census, const char *name, const struct report_note *report)
{
    struct instance *instance = instance_named(census, name);
    if (!instance)
        return;
    tally_add(&census->tally, &instance->report, report);
    instance->report = *report;
    instance->reported_ms = clock_unix_ms();
}

/* Reads the file if it was written since *written_ms. */
static bool read_if_changed(const struct instance *instance, const char *name, uint64_t *written_ms,
                            char *text, size_t capacity)
{
    uint64_t now_written_ms = afl_file_written_ms(instance->folder, name);
    if (now_written_ms == *written_ms || afl_file_read_end(instance->folder, name, text, capacity) == 0)
        return false;
    *written_ms = now_written_ms;
    return true;
}

static void read_files(struct instance *instance)
{
    enum { PLOT_END_BYTES = 1024 };
    char text[16384];
    if (read_if_changed(instance, "fuzzer_setup", &instance->setup_ms, text, sizeof text))
        instance->setup = afl_parse_setup(text);
    if (read_if_changed(instance, "fuzzer_stats", &instance->stats_ms, text, sizeof text))
        afl_parse_stats(text, &instance->figures);
    struct afl_figures plotted = instance->figures;
    if (read_if_changed(instance, "plot_data", &instance->plot_ms, text, PLOT_END_BYTES))
        afl_parse_plot(text, &plotted);
    if (plotted.executions > instance->figures.executions)
        instance->figures = plotted;
}

/* afl-fuzz loads the mutator and then writes its setup, so an older report is from an earlier process. */
static bool has_current_report(const struct instance *instance)
{
    enum { LOAD_TO_SETUP_MS = 1000 };
    return instance->reported_ms != 0 && (instance->report.pid == instance->figures.pid ||
                                          instance->reported_ms + LOAD_TO_SETUP_MS >= instance->setup_ms);
}

static void update(struct census *census, struct instance *instance)
{
    struct afl_figures before = instance->figures;
    bool is_first_look = instance->round == 0;
    read_files(instance);
    if (is_first_look && census->round == 1)
        return; /* the work of before our time */
    struct worker_totals *totals = &census->tally.totals;
    totals->executions += tally_growth(before.executions, instance->figures.executions);
    if (instance->reported_ms == 0)
        totals->finds += tally_growth(before.finds, instance->figures.finds);
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t quiet_ms(const struct census *census, const struct instance *instance)
{
    uint64_t active_ms =
        later(later(instance->stats_ms, instance->plot_ms), later(instance->setup_ms, instance->reported_ms));
    return tally_growth(active_ms ? active_ms : census->created_ms, census->now_ms);
}

static enum instance_state state_of(const struct instance *instance)
{
    if (!afl_folder_is_in_use(instance->folder))
        return INSTANCE_STOPPED;
    /* It writes its setup as it starts, and its first statistics once the queue is calibrated. */
    bool is_calibrated = instance->stats_ms != 0 && instance->stats_ms >= instance->setup_ms;
    return is_calibrated ? INSTANCE_RUNNING : INSTANCE_STARTING;
}

static struct instance_report describe(const struct census *census, const struct instance *instance)
{
    const struct afl_figures *figures = &instance->figures;
    enum instance_state state = state_of(instance);
    bool is_reporting = has_current_report(instance);
    bool is_frameshift_likely = instance->setup_ms != 0 && afl_has_frameshift(figures->version) &&
                                !instance->setup.disables_frameshift;
    return (struct instance_report){
        .name = instance->name,
        .afl_version = figures->version,
        .state = state,
        .mutator_loaded = is_reporting || instance->setup.names_our_mutator,
        .frameshift_on = is_reporting ? instance->report.builtin_frameshift != 0 : is_frameshift_likely,
        .pid = state == INSTANCE_RUNNING ? figures->pid : 0,
        .quiet_ms = quiet_ms(census, instance),
        .executions = figures->executions,
        .executions_per_second = state == INSTANCE_RUNNING ? figures->executions_per_second : 0,
        .queue_size = figures->queue_size,
        .finds = figures->finds,
        .edges = figures->edges,
        .crashes = figures->crashes,
        .hangs = figures->hangs,
        .mutator = tally_counts_of(&instance->report)};
}

void census_begin(struct census *census, uint64_t unix_ms)
{
    census->now_ms = unix_ms;
    census->round++;
    census->row_count = 0;
}

struct instance_report *census_look(struct census *census, const char *name)
{
    struct instance *instance = instance_named(census, name);
    if (!instance)
        return NULL;
    if (instance->round != census->round) {
        update(census, instance);
        instance->round = census->round;
        instance->row = census->row_count++;
        census->rows =
            must_reserve(census->rows, &census->row_capacity, census->row_count, sizeof *census->rows);
        census->rows[instance->row] = describe(census, instance);
    }
    return &census->rows[instance->row];
}

void census_end(struct census *census, struct worker_report *report)
{
    for (size_t i = census->instance_count; i-- > 0;) {
        const struct instance *instance = census->instances[i];
        /* Its queue is away for a moment during a resume; counting it afresh would count it twice. */
        if (instance->round != census->round && afl_file_written_ms(instance->folder, ".") == 0)
            forget(census, i);
    }
    report->totals = census->tally.totals;
    report->operators.items = census->tally.operators;
    report->operators.count = census->tally.operator_count;
    report->instances.items = census->rows;
    report->instances.count = census->row_count;
}
