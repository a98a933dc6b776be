#include "coordinator/status/nodes.h"

#include <inttypes.h>
#include <stdio.h>

#include "coordinator/status/document.h"
#include "coordinator/status/old_builds.h"

enum { MS_PER_HOUR = 3600000, LEAST_CPU_MS = 1000 /* for a rate to mean anything */ };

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
    for (size_t i = 0; i < totals->operators.count; i++) {
        const struct named_count *count = &totals->operators.items[i];
        json_array_append_new(operators,
                              json_pack("{s:o, s:I, s:I}", "name", document_text(count->name), "executions",
                                        whole(count->executions), "finds", whole(count->finds)));
    }
    json_object_set_new(mutator, "finds_per_million", per_million(counts->finds, counts->executions));
    json_object_set_new(mutator, "operators", operators);
    return mutator;
}

/* A worker of release 0.1.0 names no roles, and gives none. */
static const char *role_of(const struct instance_report *instance)
{
    if (!instance->supervised)
        return "attached";
    return instance->role && *instance->role ? instance->role : "plain";
}

/* With no `role`, of every role. */
static uint64_t count_fuzzing(const struct fleet *fleet, const char *role)
{
    uint64_t count = 0;
    for (size_t i = 0; i < fleet->count; i++) {
        const struct message *report = &fleet->nodes[i]->report.message;
        if (!fleet->nodes[i]->peer || report->type != MESSAGE_WORKER_REPORT)
            continue;
        for (size_t j = 0; j < report->worker_report.instances.count; j++) {
            const struct instance_report *instance = &report->worker_report.instances.items[j];
            count += instance_is_fuzzing(instance) && (!role || strcmp(role_of(instance), role) == 0);
        }
    }
    return count;
}

json_t *nodes_roles_json(const struct fleet *fleet)
{
    json_t *roles = json_array();
    for (size_t i = 0; i < fleet->totals.roles.count; i++) {
        const struct named_count *role = &fleet->totals.roles.items[i];
        json_t *rate = role->cpu_ms >= LEAST_CPU_MS
                           ? json_real((double)role->finds * MS_PER_HOUR / (double)role->cpu_ms)
                           : json_null();
        json_array_append_new(roles, json_pack("{s:o, s:I, s:I, s:I, s:o}", "name", document_text(role->name),
                                               "running", whole(count_fuzzing(fleet, role->name)), "finds",
                                               whole(role->finds), "cpu_ms", whole(role->cpu_ms),
                                               "finds_per_cpu_hour", rate));
    }
    return roles;
}

json_t *nodes_fuzzers_json(const struct fleet *fleet)
{
    const struct worker_totals *totals = &fleet->totals.workers;
    uint64_t own_executions = less(totals->executions, totals->mutator.executions);
    uint64_t own_finds = less(less(totals->finds, totals->mutator.finds), totals->mutator.analyzer_finds);
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:o}", "running", whole(count_fuzzing(fleet, NULL)),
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
    return json_pack(
        "{s:o, s:s, s:o, s:o, s:b, s:b, s:b, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:o}", "name",
        document_text(instance->name), "state", instance_state_name(instance, is_current), "trouble",
        document_text(instance->trouble), "afl_version", document_text(instance->afl_version), "supervised",
        instance->supervised, "mutator_loaded", instance->mutator_loaded, "builtin_frameshift",
        instance->frameshift_on, "pid", whole(instance->pid), "restarts", whole(instance->restarts),
        "quiet_ms", whole(instance->quiet_ms), "executions", whole(instance->executions),
        "executions_per_second", whole(is_current ? instance_executions_per_second(instance) : 0),
        "queue_size", whole(instance->queue_size), "finds", whole(instance->finds), "edges",
        whole(instance->edges), "crashes", whole(instance->crashes), "hangs", whole(instance->hangs),
        "mutator", counts_json(&instance->mutator));
}

static json_t *role_and_build_json(const struct instance_report *instance, bool is_old)
{
    return json_pack("{s:s, s:o, s:s?, s:b}", "engine", engine_name(instance->engine), "role",
                     document_text(role_of(instance)), "build",
                     digest_is_given(&instance->build) ? digest_hex(&instance->build).text : NULL,
                     "old_build", is_old);
}

static json_t *worker_json(const struct fleet_node *node, const struct digest *standard_build)
{
    const struct worker_report *report = &node->report.message.worker_report;
    json_t *instances = json_array();
    bool has_old = false;
    for (size_t i = 0; i < report->instances.count; i++) {
        const struct instance_report *instance = &report->instances.items[i];
        bool is_old = node->peer && old_builds_include(standard_build, report, instance);
        json_t *row = instance_json(instance, node->peer != NULL);
        json_object_update_new(row, role_and_build_json(instance, is_old));
        json_array_append_new(instances, row);
        has_old |= is_old;
    }
    return json_pack("{s:o, s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:b, s:o}", "folder",
                     document_text(report->folder), "trouble", document_text(report->trouble), "cores",
                     whole(report->cores), "unsent", whole(report->unsent), "delivered",
                     whole(report->delivered), "consumed", whole(report->consumed), "disk_free_bytes",
                     whole(report->disk_free_bytes), "disk_total_bytes", whole(report->disk_total_bytes),
                     "old_build", has_old, "instances", instances);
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

static json_t *node_json(const struct fleet_node *node, const struct digest *standard_build, uint64_t unix_ms)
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
    json_object_update_new(object, hello->role == ROLE_WORKER ? worker_json(node, standard_build)
                                                              : analyzer_json(node));
    return object;
}

json_t *nodes_json(const struct fleet *fleet, enum role role, struct digest build, uint64_t unix_ms)
{
    struct digest standard_build = old_builds_standard(fleet, build);
    json_t *nodes = json_array();
    for (size_t i = 0; i < fleet->count; i++)
        if (fleet_hello(fleet->nodes[i])->role == role)
            json_array_append_new(nodes, node_json(fleet->nodes[i], &standard_build, unix_ms));
    return nodes;
}
