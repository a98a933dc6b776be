#include "coordinator/status/nodes.h"

#include <inttypes.h>
#include <stdio.h>

#include "coordinator/status/document.h"

static uint64_t less(uint64_t number, uint64_t taken)
{
    return number > taken ? number - taken : 0;
}

static json_t *per_million(uint64_t finds, uint64_t executions)
{
    return executions ? json_real(1e6 * (double)finds / (double)executions) : json_null();
}

static json_t *counts_json(const struct mutator_counts *counts)
{
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "lookups", whole(counts->lookups),
                     "hits", whole(counts->hits), "carried", whole(counts->carried), "first_picks",
                     whole(counts->first_picks), "first_pick_hits", whole(counts->first_pick_hits),
                     "inputs_used", whole(counts->inputs_used), "executions", whole(counts->executions),
                     "finds", whole(counts->finds), "analyzer_finds", whole(counts->analyzer_finds));
}

json_t *nodes_mutator_json(const struct fleet_totals *totals)
{
    const struct mutator_counts *counts = &totals->workers.mutator;
    json_t *mutator = counts_json(counts), *operators = json_array();
    for (size_t i = 0; i < totals->operator_count; i++) {
        const struct operator_count *count = &totals->operators[i];
        json_array_append_new(operators,
                              json_pack("{s:o, s:I, s:I}", "name", document_text(count->name), "executions",
                                        whole(count->executions), "finds", whole(count->finds)));
    }
    json_object_set_new(mutator, "finds_per_million", per_million(counts->finds, counts->executions));
    json_object_set_new(mutator, "operators", operators);
    return mutator;
}

static uint64_t count_fuzzing(const struct fleet *fleet)
{
    uint64_t count = 0;
    for (size_t i = 0; i < fleet->count; i++) {
        const struct message *report = &fleet->nodes[i]->report.message;
        if (!fleet->nodes[i]->peer || report->type != MESSAGE_WORKER_REPORT)
            continue;
        for (size_t j = 0; j < report->worker_report.instances.count; j++)
            count += instance_is_fuzzing(&report->worker_report.instances.items[j]);
    }
    return count;
}

json_t *nodes_fuzzers_json(const struct fleet *fleet)
{
    const struct worker_totals *totals = &fleet->totals.workers;
    uint64_t own_executions = less(totals->executions, totals->mutator.executions);
    uint64_t own_finds = less(less(totals->finds, totals->mutator.finds), totals->mutator.analyzer_finds);
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:o}", "running", whole(count_fuzzing(fleet)),
                     "executions", whole(totals->executions), "executions_per_second",
                     whole(fleet_executions_per_second(fleet)), "finds", whole(totals->finds),
                     "own_executions", whole(own_executions), "own_finds", whole(own_finds),
                     "own_finds_per_million", per_million(own_finds, own_executions));
}

uint64_t nodes_slots(const struct fleet *fleet)
{
    uint64_t slots = 0;
    for (size_t i = 0; i < fleet->count; i++)
        if (fleet->nodes[i]->peer && fleet_hello(fleet->nodes[i])->role == ROLE_ANALYZER)
            slots += fleet_hello(fleet->nodes[i])->slots;
    return slots;
}

/* The last report of a worker that is away says nothing of the present. */
static const char *instance_state_name(const struct instance_report *instance, bool is_current)
{
    static const char *const names[] = {"running", "starting", "restarting", "failed", "stopped"};
    if (!is_current && instance->state != INSTANCE_STOPPED)
        return "unknown";
    return instance_is_frozen(instance) ? "frozen" : names[instance->state];
}

static json_t *instance_json(const struct instance_report *instance, bool is_current)
{
    bool is_fuzzing = is_current && instance_is_fuzzing(instance);
    return json_pack(
        "{s:o, s:s, s:o, s:o, s:b, s:b, s:b, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:o}", "name",
        document_text(instance->name), "state", instance_state_name(instance, is_current), "trouble",
        document_text(instance->trouble), "afl_version", document_text(instance->afl_version), "supervised",
        instance->supervised, "mutator_loaded", instance->mutator_loaded, "builtin_frameshift",
        instance->frameshift_on, "pid", whole(instance->pid), "restarts", whole(instance->restarts),
        "quiet_ms", whole(instance->quiet_ms), "executions", whole(instance->executions),
        "executions_per_second", whole(is_fuzzing ? instance->executions_per_second : 0), "queue_size",
        whole(instance->queue_size), "finds", whole(instance->finds), "edges", whole(instance->edges),
        "crashes", whole(instance->crashes), "hangs", whole(instance->hangs), "mutator",
        counts_json(&instance->mutator));
}

static json_t *worker_json(const struct fleet_node *node)
{
    const struct worker_report *report = &node->report.message.worker_report;
    json_t *instances = json_array();
    for (size_t i = 0; i < report->instances.count; i++)
        json_array_append_new(instances, instance_json(&report->instances.items[i], node->peer != NULL));
    return json_pack("{s:o, s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:o}", "folder", document_text(report->folder),
                     "trouble", document_text(report->trouble), "cores", whole(report->cores), "unsent",
                     whole(report->unsent), "delivered", whole(report->delivered), "consumed",
                     whole(report->consumed), "disk_free_bytes", whole(report->disk_free_bytes),
                     "disk_total_bytes", whole(report->disk_total_bytes), "instances", instances);
}

static json_t *analyzer_json(const struct fleet_node *node)
{
    const struct analyzer_report *report = &node->report.message.analyzer_report;
    return json_pack("{s:o, s:o, s:I, s:I, s:I, s:I, s:I, s:I}", "target",
                     document_text(fleet_hello(node)->target), "trouble", document_text(report->trouble),
                     "slots", whole(fleet_hello(node)->slots), "busy",
                     whole(node->peer ? report->jobs.count : 0), "jobs", whole(report->totals.jobs),
                     "executions", whole(report->totals.executions), "busy_ms", whole(report->totals.busy_ms),
                     "finds", whole(report->totals.finds));
}

static json_t *node_json(const struct fleet_node *node, uint64_t unix_ms)
{
    const struct hello *hello = fleet_hello(node);
    char id[sizeof "0123456789abcdef"];
    snprintf(id, sizeof id, "%016" PRIx64, hello->node);
    const char *state = node->peer ? "connected" : node->said_goodbye ? "left" : "away";
    json_t *object =
        json_pack("{s:o, s:s, s:o, s:o, s:o, s:b, s:s, s:I}", "name", document_text(hello->name), "id", id,
                  "address", document_text(node->address), "key", document_text(node->key_name), "version",
                  document_text(hello->version), "connected", node->peer != NULL, "state", state, "silent_ms",
                  whole(less(unix_ms, node->last_seen_ms)));
    json_object_update_new(object, hello->role == ROLE_WORKER ? worker_json(node) : analyzer_json(node));
    return object;
}

json_t *nodes_json(const struct fleet *fleet, enum role role, uint64_t unix_ms)
{
    json_t *nodes = json_array();
    for (size_t i = 0; i < fleet->count; i++)
        if (fleet_hello(fleet->nodes[i])->role == role)
            json_array_append_new(nodes, node_json(fleet->nodes[i], unix_ms));
    return nodes;
}
