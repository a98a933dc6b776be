#include "coordinator/http/metrics.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "coordinator/status/document.h"
#include "coordinator/status/reasons.h"
#include "proto/bytes.h"

/* One whose name ends in _total is a counter. One whose name says seconds is read from milliseconds. */
struct metric {
    const char *name, *path, *help;
};

static const struct metric campaign_metrics[] = {
    {"edges", "edges", "Edges reached: the union over the fleet, on the current build."},
    {"last_edge_timestamp_seconds", "last_edge_ms", "When the last new edge was reached."},
    {"cpu_seconds_total", "outlook.cpu_ms", "CPU time of all fuzzers and analyzers."},
    {"cpu_seconds_since_edge", "outlook.cpu_ms_since_edge", "The part of it since the last new edge."},
    {"cpu_seconds_since_bug", "outlook.cpu_ms_since_bug",
     "The part of it since the last new bug; 0 before the first."},
    {"inputs_seen_total", "inputs.seen", "Queue inputs, counted once for each host that has them."},
    {"inputs_unique_total", "inputs.unique", "Distinct inputs."},
    {"inputs_analyzed_total", "inputs.analyzed", "Inputs that have been analyzed."},
    {"inputs_with_relations", "inputs.with_relations", "Inputs in which a field was found."},
    {"inputs_used_total", "inputs.used", "Queue entries that were mutated with their relations."},
    {"inputs_set_aside", "inputs.set_aside", "Inputs that could not be analyzed."},
    {"inputs_unverified", "inputs.unverified", "Inputs whose results come from another build."},
    {"relations", "relations", "Fields in all inputs."},
    {"format_facts", "facts", "Facts that the campaign has learned about its format."},
    {"background_promising_jobs", "background.promising",
     "Seeds and unfamiliar inputs whose search will go on."},
    {"background_outdated_jobs", "background.outdated",
     "Results of an older search that wait to be made again."},
    {"background_routine_jobs", "background.routine", "Other inputs whose search will go on."},
    {"background_seconds_total", "background.milliseconds",
     "The part of the time in analyses that was idle time."},
    {"backlog_jobs", "backlog.waiting", "Inputs and crashes that wait for an analyzer."},
    {"backlog_age_seconds", "backlog.age_ms", "How long the oldest of them has waited."},
    {"analyzer_slots", "backlog.slots", "Slots of the connected analyzers."},
    {"analyzer_slots_advised", "backlog.slots_advised", "How many slots to have."},
    {"analyses_total", "analysis.jobs", "Analyses finished."},
    {"analysis_executions_total", "analysis.executions", "Runs of the target in analyses."},
    {"analysis_seconds_total", "analysis.milliseconds", "Time spent in analyses."},
    {"analysis_finds_total", "analysis.finds", "New inputs that analyses came upon."},
    {"fuzzers_running", "fuzzers.running", "Instances of afl-fuzz that are making progress."},
    {"executions_total", "fuzzers.executions", "Runs of the target by all fuzzers."},
    {"afl_executions_total", "fuzzers.own_executions", "Runs of the target by AFL++'s own stages."},
    {"afl_finds_total", "fuzzers.own_finds", "Queue entries found by AFL++'s own stages."},
    {"mutator_executions_total", "mutator.executions", "Runs of the target on the mutator's mutants."},
    {"mutator_finds_total", "mutator.finds", "Queue entries found by the mutator."},
    {"mutator_lookups_total", "mutator.lookups", "Times that the mutator looked for an entry's relations."},
    {"mutator_hits_total", "mutator.hits", "Lookups that gave relations."},
    {"crashes_total", "crashes.inputs", "Distinct inputs that crash the target."},
    {"crash_groups_total", "crashes.groups", "Groups of crashes."},
    {"crash_groups_rechecking", "crashes.rechecking", "Groups that wait to be replayed on a new build."},
    {"crash_groups_minimizing", "crashes.minimizing", "Groups whose input waits to be minimized."},
    {"hangs_pending", "crashes.hangs_pending", "Hangs that wait to be replayed and grouped."},
    {"hangs_total", "crashes.hangs", "Distinct inputs that hang the target."},
    {"bad_messages_total", "bad_messages", "Messages that the coordinator rejected."},
    {"coordinator_uptime_seconds", "coordinator.uptime_ms", "Time since the coordinator started."},
    {"coordinator_disk_free_bytes", "coordinator.disk_free_bytes", "Free space on the state folder's disk."},
    {"coordinator_disk_size_bytes", "coordinator.disk_total_bytes", "Size of the state folder's disk."},
};

static const struct metric worker_metrics[] = {
    {"worker_connected", "connected", "1 while the worker is connected."},
    {"worker_old_build", "old_build", "1 while the host fuzzes another build than the campaign's."},
    {"worker_unsent_inputs", "unsent", "Inputs that the coordinator has not acknowledged."},
    {"worker_delivered_inputs", "delivered", "Inputs from other hosts in the sync folder."},
    {"worker_consumed_inputs", "consumed", "Delivered inputs that a fuzzer has read."},
    {"worker_disk_free_bytes", "disk_free_bytes", "Free space on the output folder's disk."},
    {"worker_disk_size_bytes", "disk_total_bytes", "Size of the output folder's disk."},
};

static const struct metric fuzzer_metrics[] = {
    {"fuzzer_executions_total", "executions", "Runs of the target by this instance."},
    {"fuzzer_restarts_total", "restarts", "Times that the worker restarted this instance."},
    {"fuzzer_quiet_seconds", "quiet_ms", "Time since this instance showed progress."},
};

static const struct metric role_metrics[] = {
    {"role_fuzzers_running", "running", "Instances with this role that are making progress."},
    {"role_finds_total", "finds", "Queue entries that instances with this role have found themselves."},
    {"role_cpu_seconds_total", "cpu_ms", "CPU time of those instances, with their targets."},
};

static const struct metric analyzer_metrics[] = {
    {"analyzer_connected", "connected", "1 while the analyzer is connected."},
    {"analyzer_jobs_total", "jobs", "Jobs that this analyzer has finished."},
    {"analyzer_busy_seconds_total", "busy_ms", "Time spent on jobs, summed over its slots."},
};

static const struct metric sanitizer_metrics[] = {
    {"sanitizer_inputs_run_total", "inputs_run", "Inputs that have been run on this sanitizer build."},
    {"sanitizer_inputs_left", "inputs_left", "Inputs that are still to be run on it."},
    {"sanitizer_inputs_skipped_total", "inputs_skipped", "Inputs that could not be run on it."},
    {"sanitizer_crashes_total", "crashes", "Inputs that crashed it."},
    {"sanitizer_seconds_total", "milliseconds", "Time spent running inputs on it."},
};

static void begin(FILE *out, const char *name, const char *help)
{
    fprintf(out, "# HELP shiftwork_%s %s\n# TYPE shiftwork_%s %s\n", name, help, name,
            strstr(name, "_total") ? "counter" : "gauge");
}

/* The document's text has no line breaks. */
static void put_label(FILE *out, char before, const char *name, const char *value)
{
    fprintf(out, "%c%s=\"", before, name);
    for (; *value; value++) {
        if (*value == '"' || *value == '\\')
            fputc('\\', out);
        fputc(*value, out);
    }
    fputc('"', out);
}

static void put_value(FILE *out, const struct metric *metric, const json_t *source)
{
    uint64_t value =
        json_is_true(document_at(source, metric->path)) ? 1 : document_count_at(source, metric->path);
    if (strstr(metric->name, "_seconds"))
        fprintf(out, " %" PRIu64 ".%03" PRIu64 "\n", value / 1000, value % 1000);
    else
        fprintf(out, " %" PRIu64 "\n", value);
}

/* Names need not differ, so the node's id is a label too. Leaves the braces open. `fuzzer` may be NULL. */
static void put_place(FILE *out, const json_t *node, const json_t *fuzzer)
{
    put_label(out, '{', "host", document_text_at(node, "name"));
    put_label(out, ',', "node", document_text_at(node, "id"));
    if (fuzzer)
        put_label(out, ',', "fuzzer", document_text_at(fuzzer, "name"));
}

/* `node` and `fuzzer` may be NULL. */
static void put_sample(FILE *out, const struct metric *metric, const json_t *source, const json_t *node,
                       const json_t *fuzzer)
{
    fprintf(out, "shiftwork_%s", metric->name);
    if (node) {
        put_place(out, node, fuzzer);
        fputc('}', out);
    }
    put_value(out, metric, source);
}

static void put_for_nodes(FILE *out, const struct metric *metric, const json_t *nodes)
{
    size_t index;
    json_t *node;
    begin(out, metric->name, metric->help);
    json_array_foreach (nodes, index, node)
        put_sample(out, metric, node, node, NULL);
}

static void put_for_fuzzers(FILE *out, const struct metric *metric, const json_t *workers)
{
    size_t worker_index, index;
    json_t *worker, *fuzzer;
    begin(out, metric->name, metric->help);
    json_array_foreach (workers, worker_index, worker) {
        json_array_foreach (json_object_get(worker, "instances"), index, fuzzer)
            put_sample(out, metric, fuzzer, worker, fuzzer);
    }
}

static void put_fuzzer_descriptions(FILE *out, const json_t *workers)
{
    static const char *const keys[] = {"engine", "role", "build"};
    size_t worker_index, index;
    json_t *worker, *fuzzer;
    begin(out, "fuzzer_info", "Always 1. The labels say what this instance runs.");
    json_array_foreach (workers, worker_index, worker) {
        json_array_foreach (json_object_get(worker, "instances"), index, fuzzer) {
            fputs("shiftwork_fuzzer_info", out);
            put_place(out, worker, fuzzer);
            for (size_t i = 0; i < COUNT_OF(keys); i++)
                put_label(out, ',', keys[i], document_text_at(fuzzer, keys[i]));
            fputs("} 1\n", out);
        }
    }
}

/* A label whose value is a row's text at `key`. A NULL name ends a list. */
struct label {
    const char *name, *key;
};

static const struct label role_labels[] = {{"role", "name"}, {0}};
static const struct label sanitizer_labels[] = {{"name", "name"}, {"build", "build"}, {0}};

static void put_for_rows(FILE *out, const struct metric *metric, const json_t *rows,
                         const struct label *labels)
{
    size_t index;
    json_t *row;
    begin(out, metric->name, metric->help);
    json_array_foreach (rows, index, row) {
        fprintf(out, "shiftwork_%s", metric->name);
        for (const struct label *label = labels; label->name; label++)
            put_label(out, label == labels ? '{' : ',', label->name, document_text_at(row, label->key));
        fputc('}', out);
        put_value(out, metric, row);
    }
}

static void put_group_states(FILE *out, const json_t *crashes)
{
    static const char *const states[] = {"open", "known", "fixed", "regressed"};
    begin(out, "crash_groups_by_state", "Groups of crashes and hangs in each state.");
    for (size_t i = 0; i < COUNT_OF(states); i++)
        fprintf(out, "shiftwork_crash_groups_by_state{state=\"%s\"} %" PRIu64 "\n", states[i],
                document_count_at(crashes, states[i]));
}

static uint64_t count_of_code(const json_t *findings, const char *code)
{
    size_t index;
    json_t *finding;
    json_array_foreach (findings, index, finding) {
        if (strcmp(document_text_at(finding, "code"), code) == 0)
            return document_count_at(finding, "count");
    }
    return 0;
}

static void put_verdict(FILE *out, const json_t *status)
{
    begin(out, "healthy", "1 when `shiftwork status` says ok.");
    fprintf(out, "shiftwork_healthy %d\n", json_array_size(json_object_get(status, "reasons")) == 0);
    begin(out, "health_findings", "How many things each reason code applies to.");
    for (const struct reason_kind *kind = reason_kinds; kind < reason_kinds + REASON_COUNT; kind++)
        fprintf(out, "shiftwork_health_findings{code=\"%s\",level=\"%s\"} %" PRIu64 "\n", kind->code,
                kind->is_note ? "note" : "problem",
                count_of_code(json_object_get(status, kind->is_note ? "notes" : "reasons"), kind->code));
}

char *metrics_of_status(const json_t *status)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    put_verdict(out, status);
    for (size_t i = 0; i < COUNT_OF(campaign_metrics); i++) {
        begin(out, campaign_metrics[i].name, campaign_metrics[i].help);
        put_sample(out, &campaign_metrics[i], status, NULL, NULL);
    }
    put_group_states(out, json_object_get(status, "crashes"));
    for (size_t i = 0; i < COUNT_OF(sanitizer_metrics); i++)
        put_for_rows(out, &sanitizer_metrics[i], json_object_get(status, "sanitizer_builds"),
                     sanitizer_labels);
    for (size_t i = 0; i < COUNT_OF(worker_metrics); i++)
        put_for_nodes(out, &worker_metrics[i], json_object_get(status, "workers"));
    for (size_t i = 0; i < COUNT_OF(fuzzer_metrics); i++)
        put_for_fuzzers(out, &fuzzer_metrics[i], json_object_get(status, "workers"));
    put_fuzzer_descriptions(out, json_object_get(status, "workers"));
    for (size_t i = 0; i < COUNT_OF(role_metrics); i++)
        put_for_rows(out, &role_metrics[i], json_object_get(status, "roles"), role_labels);
    for (size_t i = 0; i < COUNT_OF(analyzer_metrics); i++)
        put_for_nodes(out, &analyzer_metrics[i], json_object_get(status, "analyzers"));
    fclose(out);
    return text;
}
