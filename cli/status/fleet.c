#include <string.h>

#include "cli/status/report.h"
#include "cli/status/table.h"
#include "common/phrase.h"
#include "coordinator/status/document.h"
#include "proto/bytes.h"

static void add_count(struct table *table, const json_t *row, const char *path)
{
    table_add(table, "", "%s", phrase_count(document_count_at(row, path)).text);
}

static void add_state(struct table *table, const json_t *row)
{
    static const char *const styles[][2] = {{"connected", STYLE_GOOD},   {"running", STYLE_GOOD},
                                            {"starting", STYLE_WARNING}, {"left", STYLE_FAINT},
                                            {"unknown", STYLE_FAINT},    {"stopped", STYLE_FAINT}};
    const char *state = document_text_at(row, "state"), *style = STYLE_BAD;
    for (size_t i = 0; i < COUNT_OF(styles); i++)
        if (strcmp(state, styles[i][0]) == 0)
            style = styles[i][1];
    table_add(table, style, "%s", state);
}

static void add_host(struct table *table, const json_t *worker)
{
    table_add(table, "", "%s", document_text_at(worker, "name"));
    add_state(table, worker);
    table_add(table, "", "%zu", json_array_size(json_object_get(worker, "instances")));
    add_count(table, worker, "unsent");
    add_count(table, worker, "delivered");
    add_count(table, worker, "consumed");
    bool knows_disk = document_count_at(worker, "disk_total_bytes") > 0;
    table_add(table, "", "%s",
              knows_disk ? phrase_bytes(document_count_at(worker, "disk_free_bytes")).text : "-");
}

static void add_build(struct table *table, const json_t *instance)
{
    const char *build = document_text_at(instance, "build");
    bool is_old = json_is_true(json_object_get(instance, "old_build"));
    table_add(table, is_old ? STYLE_WARNING : "", "%.8s%s", *build ? build : "-", is_old ? " old" : "");
}

static void add_instance(struct table *table, const json_t *worker, const json_t *instance)
{
    table_add(table, "", "%s", document_text_at(worker, "name"));
    table_add(table, "", "%s", document_text_at(instance, "name"));
    const char *role = document_text_at(instance, "role"), *engine = document_text_at(instance, "engine");
    bool is_plain = !*engine || strcmp(engine, "afl++") == 0 || strcmp(engine, role) == 0;
    table_add(table, "", "%s%s%s", role, is_plain ? "" : ", ", is_plain ? "" : engine);
    add_build(table, instance);
    add_state(table, instance);
    add_count(table, instance, "executions_per_second");
    add_count(table, instance, "queue_size");
    add_count(table, instance, "edges");
    add_count(table, instance, "crashes");
    if (json_is_true(json_object_get(instance, "mutator_loaded")))
        add_count(table, instance, "mutator.finds");
    else
        table_add(table, STYLE_WARNING, "no mutator");
}

static void add_role(struct table *table, const json_t *role)
{
    const json_t *rate = json_object_get(role, "finds_per_cpu_hour");
    table_add(table, "", "%s", document_text_at(role, "name"));
    add_count(table, role, "running");
    add_count(table, role, "finds");
    table_add(table, "", "%s", phrase_duration(document_count_at(role, "cpu_ms")).text);
    table_add(table, "", "%s",
              json_is_number(rate) ? phrase_count((uint64_t)(json_number_value(rate) + 0.5)).text : "-");
}

static void add_analyzer(struct table *table, const json_t *analyzer)
{
    table_add(table, "", "%s", document_text_at(analyzer, "name"));
    add_state(table, analyzer);
    add_count(table, analyzer, "slots");
    add_count(table, analyzer, "jobs");
    add_count(table, analyzer, "executions");
    add_count(table, analyzer, "finds");
}

static void print_if_filled(struct table *table, const struct screen *screen)
{
    if (table->cells.count == strlen(table->layout)) {
        table_clear(table);
        return;
    }
    fputc('\n', screen->out);
    table_print(table, screen);
}

void report_print_fleet(const struct screen *screen, const json_t *status)
{
    struct table hosts = {.layout = "llrrrrr"}, instances = {.layout = "lllllrrrrr"},
                 roles = {.layout = "lrrrr"}, analyzers = {.layout = "llrrrr"};
    table_add_headings(
        &hosts, (const char *[]){"host", "state", "fuzzers", "unsent", "delivered", "consumed", "disk free"});
    table_add_headings(&instances, (const char *[]){"host", "fuzzer", "role", "build", "state", "execs/s",
                                                    "queue", "edges", "crashes", "our finds"});
    table_add_headings(&analyzers,
                       (const char *[]){"analyzer", "state", "slots", "jobs", "executions", "finds"});
    table_add_headings(&roles,
                       (const char *[]){"role", "fuzzers", "finds", "CPU time", "finds per CPU hour"});
    size_t index, instance_index;
    json_t *node, *instance;
    json_array_foreach (json_object_get(status, "workers"), index, node) {
        add_host(&hosts, node);
        json_array_foreach (json_object_get(node, "instances"), instance_index, instance)
            add_instance(&instances, node, instance);
    }
    json_array_foreach (json_object_get(status, "analyzers"), index, node)
        add_analyzer(&analyzers, node);
    json_array_foreach (json_object_get(status, "roles"), index, node)
        add_role(&roles, node);
    print_if_filled(&hosts, screen);
    print_if_filled(&analyzers, screen);
    print_if_filled(&roles, screen);
    print_if_filled(&instances, screen);
}
