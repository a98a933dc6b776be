#include "worker/census/census.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/watch/names.h"
#include "worker/census/afl_files.h"
#include "worker/census/tally.h"

/* How long a file's date may lie ahead before it is taken to be from before the clock was set back. */
enum { DATE_SLACK_MS = 2000 };
enum { LEAST_TIMED_MS = 900 };   /* for an engine's speed */
enum { ENGINE_GONE_MS = 60000 }; /* of silence: no lock shows whether another engine runs */
#define NEVER_SEEN INT64_MIN

/* A file's date only says that it has changed, and how long before that was noticed. From there on, times are
 * on the monotonic clock, where they may be negative. */
struct file_time {
    uint64_t date_ms; /* 0: it has not been read */
    int64_t written_ms;
};

struct instance {
    char *name, *folder;
    uint64_t round; /* in which it was last looked at */
    size_t row;     /* in that round */

    struct file_time stats_time, plot_time, setup_time;
    bool is_calibrated;
    bool predates_us; /* its fuzzer was running at the first round */
    struct afl_figures figures;
    struct afl_setup setup;

    struct report_note report; /* the latest */
    int64_t reported_ms;
    uint64_t finds; /* in all its reports, as is the next: other engines restart at each crash */
    struct mutator_counts counts;

    struct engine_note engine; /* the latest; its engine is AFL++ until one comes */
    struct {
        uint64_t executions;
        int64_t at_ms;
    } timed; /* when the speed was last worked out */
};

struct census {
    char *out;
    int64_t created_ms, now_ms;
    uint64_t unix_ms, round;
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
    instance->stats_time.written_ms = instance->plot_time.written_ms = instance->setup_time.written_ms =
        NEVER_SEEN;
    instance->reported_ms = NEVER_SEEN;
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
    census->created_ms = (int64_t)clock_monotonic_ms();
    return census;
}

void census_destroy(struct census *census)
{
    if (!census)
        return;
    while (census->instance_count > 0)
        forget(census, 0);
    named_totals_free(&census->tally.operators);
    free(census->rows);
    free(census->out);
    free(census);
}

void census_take_report(struct census *census, const char *name, const struct report_note *report)
{
    struct instance *instance = instance_named(census, name);
    if (!instance)
        return;
    struct worker_totals before = census->tally.totals;
    /* What a fuzzer did before this worker started, an earlier worker has counted. */
    if (report->incarnation == instance->report.incarnation)
        tally_add(&census->tally, &instance->report, report);
    else if (!instance->predates_us || instance->reported_ms != NEVER_SEEN)
        tally_add(&census->tally, &(struct report_note){0}, report);
    instance->finds += census->tally.totals.finds - before.finds;
    tally_add_counts(&instance->counts, before.mutator, census->tally.totals.mutator);
    instance->report = *report;
    instance->reported_ms = (int64_t)clock_monotonic_ms();
}

void census_take_engine_note(struct census *census, const char *name, const struct engine_note *note)
{
    struct instance *instance = instance_named(census, name);
    if (!instance)
        return;
    int64_t now_ms = (int64_t)clock_monotonic_ms(), elapsed_ms = now_ms - instance->timed.at_ms;
    struct afl_figures *figures = &instance->figures;
    uint64_t before = note->incarnation == instance->engine.incarnation ? instance->engine.executions : 0;
    /* What a fuzzer did before this worker started, an earlier worker has counted. */
    uint64_t growth = instance->engine.engine == ENGINE_AFL ? 0 : tally_growth(before, note->executions);
    census->tally.totals.executions += growth;
    figures->executions += growth;
    if (elapsed_ms >= LEAST_TIMED_MS) {
        figures->executions_per_second =
            (figures->executions - instance->timed.executions) * 1000 / (uint64_t)elapsed_ms;
        instance->timed.executions = figures->executions;
        instance->timed.at_ms = now_ms;
    }
    instance->engine = *note;
}

static bool is_dated_ahead(const struct census *census, const struct file_time *time)
{
    return time->date_ms > census->unix_ms + DATE_SLACK_MS;
}

static bool read_if_changed(const struct census *census, const char *folder, const char *name,
                            struct file_time *time, char *text, size_t capacity)
{
    uint64_t date_ms = afl_file_written_ms(folder, name);
    if (date_ms == time->date_ms || afl_file_read_end(folder, name, text, capacity) == 0)
        return false;
    *time = (struct file_time){date_ms, census->now_ms - (int64_t)tally_growth(date_ms, census->unix_ms)};
    return true;
}

/* A date that lies ahead is older than any that does not. */
static bool are_stats_newer_than_setup(const struct census *census, const struct instance *instance)
{
    const struct file_time *stats = &instance->stats_time, *setup = &instance->setup_time;
    if (stats->date_ms == 0 || setup->date_ms == 0)
        return stats->date_ms != 0;
    if (is_dated_ahead(census, stats) != is_dated_ahead(census, setup))
        return is_dated_ahead(census, setup);
    return stats->date_ms >= setup->date_ms;
}

/* afl-fuzz writes its setup as it starts, and its first statistics once the queue is calibrated. */
static void read_files(const struct census *census, struct instance *instance)
{
    enum { PLOT_END_BYTES = 1024 };
    char text[16384];
    const char *folder = instance->folder;
    bool has_started =
        read_if_changed(census, folder, "fuzzer_setup", &instance->setup_time, text, sizeof text);
    if (has_started)
        instance->setup = afl_parse_setup(text);
    if (read_if_changed(census, folder, "fuzzer_stats", &instance->stats_time, text, sizeof text)) {
        afl_parse_stats(text, &instance->figures);
        instance->is_calibrated = true;
    }
    if (has_started)
        instance->is_calibrated = are_stats_newer_than_setup(census, instance);
    if (has_started && is_dated_ahead(census, &instance->setup_time))
        instance->setup_time.written_ms = NEVER_SEEN;
    struct afl_figures plotted = instance->figures;
    if (read_if_changed(census, folder, "plot_data", &instance->plot_time, text, PLOT_END_BYTES))
        afl_parse_plot(text, &plotted);
    if (plotted.executions > instance->figures.executions)
        instance->figures = plotted;
}

/* afl-fuzz loads the mutator and then writes its setup, so an older report is from an earlier process. */
static bool has_current_report(const struct instance *instance)
{
    enum { LOAD_TO_SETUP_MS = 1000 };
    return instance->reported_ms != NEVER_SEEN &&
           (instance->report.pid == instance->figures.pid ||
            instance->reported_ms + LOAD_TO_SETUP_MS >= instance->setup_time.written_ms);
}

static void update(struct census *census, struct instance *instance)
{
    struct afl_figures before = instance->figures;
    bool is_first_look = instance->round == 0;
    read_files(census, instance);
    if (is_first_look && census->round == 1) {
        instance->predates_us = afl_folder_is_in_use(instance->folder);
        return; /* the work of before our time */
    }
    struct worker_totals *totals = &census->tally.totals;
    totals->executions += tally_growth(before.executions, instance->figures.executions);
    if (instance->reported_ms == NEVER_SEEN)
        totals->finds += tally_growth(before.finds, instance->figures.finds);
}

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static uint64_t quiet_ms(const struct census *census, const struct instance *instance)
{
    int64_t active_ms = later(later(instance->stats_time.written_ms, instance->plot_time.written_ms),
                              later(instance->setup_time.written_ms, instance->reported_ms));
    return (uint64_t)(census->now_ms - (active_ms == NEVER_SEEN ? census->created_ms : active_ms));
}

static enum instance_state state_of(const struct instance *instance)
{
    if (!afl_folder_is_in_use(instance->folder))
        return INSTANCE_STOPPED;
    return instance->is_calibrated ? INSTANCE_RUNNING : INSTANCE_STARTING;
}

static struct instance_report describe(const struct census *census, const struct instance *instance)
{
    const struct afl_figures *figures = &instance->figures;
    enum instance_state state = state_of(instance);
    bool is_reporting = has_current_report(instance);
    bool is_frameshift_likely = instance->setup_time.date_ms != 0 && afl_has_frameshift(figures->version) &&
                                !instance->setup.disables_frameshift;
    return (struct instance_report){
        .name = instance->name,
        .afl_version = figures->version,
        .state = state,
        .mutator_loaded = is_reporting || instance->setup.names_our_mutator,
        .needs_no_mutator = instance->setup.only_custom_mutators,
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

/* All that is known of it comes from its mutator. One without ours may be running, for all that shows. */
static struct instance_report describe_engine(const struct census *census, const struct instance *instance)
{
    const struct report_note *report = &instance->report;
    bool is_reporting = instance->reported_ms != NEVER_SEEN;
    uint64_t silent_ms =
        (uint64_t)(census->now_ms - (is_reporting ? instance->reported_ms : census->created_ms));
    bool is_running = instance->engine.stands_back || (is_reporting && silent_ms < ENGINE_GONE_MS);
    return (struct instance_report){.engine = instance->engine.engine == ENGINE_LIBAFL ? ENGINE_LIBAFL
                                                                                       : ENGINE_LIBFUZZER,
                                    .name = instance->name,
                                    .state = is_running ? INSTANCE_RUNNING : INSTANCE_STOPPED,
                                    .mutator_loaded = is_reporting,
                                    .needs_no_mutator = instance->engine.stands_back,
                                    .pid = is_running ? report->pid : 0,
                                    .quiet_ms = instance->engine.stands_back ? 0 : silent_ms,
                                    .executions = instance->figures.executions,
                                    .executions_per_second = instance->figures.executions_per_second,
                                    .finds = instance->finds,
                                    .mutator = instance->counts};
}

void census_begin(struct census *census, uint64_t unix_ms)
{
    census->now_ms = (int64_t)clock_monotonic_ms();
    census->unix_ms = unix_ms;
    census->round++;
    census->row_count = 0;
}

struct instance_report *census_look(struct census *census, const char *name)
{
    struct instance *instance = instance_named(census, name);
    if (!instance)
        return NULL;
    if (instance->round != census->round) {
        bool is_engine = afl_file_written_ms(instance->folder, ARTIFACTS_FOLDER_NAME) &&
                         !afl_file_written_ms(instance->folder, "queue");
        if (is_engine)
            instance->predates_us |= census->round == 1;
        else
            update(census, instance);
        instance->round = census->round;
        instance->row = census->row_count++;
        census->rows =
            must_reserve(census->rows, &census->row_capacity, census->row_count, sizeof *census->rows);
        census->rows[instance->row] = (is_engine ? describe_engine : describe)(census, instance);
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
    report->operators = named_totals_counts(&census->tally.operators);
    report->instances.items = census->rows;
    report->instances.count = census->row_count;
}
