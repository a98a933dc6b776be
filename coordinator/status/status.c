#include "coordinator/status/status.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/text.h"
#include "coordinator/store/corpus.h"

enum { NO_ANALYZER_AFTER_MS = 10000, LISTED_SET_ASIDE = 100 };

static json_int_t whole(uint64_t number)
{
    return number < INT64_MAX ? (json_int_t)number : INT64_MAX;
}

static json_t *text_json(const char *raw)
{
    char *printable = text_printable(bytes_of_text(raw ? raw : ""));
    json_t *text = json_string(printable);
    free(printable);
    return text;
}

static uint64_t backlog_age_ms(const struct status_view *view)
{
    uint64_t added_ms = corpus_get(view->store, jobs_oldest_pending(view->store)).added_ms;
    return added_ms && added_ms < view->unix_ms ? view->unix_ms - added_ms : 0;
}

static bool has_connected(const struct fleet *fleet, enum role role)
{
    for (size_t i = 0; i < fleet->count; i++)
        if (fleet->nodes[i]->peer && fleet_hello(fleet->nodes[i])->role == role)
            return true;
    return false;
}

static void add_reason(json_t *reasons, const char *code, const char *message)
{
    json_array_append_new(reasons, json_pack("{s:s, s:o}", "code", code, "message", text_json(message)));
}

static json_t *reasons_json(const struct status_view *view)
{
    json_t *reasons = json_array();
    if (!view->running) {
        add_reason(reasons, "coordinator_stopped", "the coordinator is not running");
        return reasons;
    }
    if (view->running->pause)
        add_reason(reasons, "intake_paused", view->running->pause->message);
    if (!has_connected(view->fleet, ROLE_WORKER))
        add_reason(reasons, "no_worker", "no worker is connected");
    if (!has_connected(view->fleet, ROLE_ANALYZER) && backlog_age_ms(view) >= NO_ANALYZER_AFTER_MS)
        add_reason(reasons, "no_analyzer", "inputs are waiting, and no analyzer is connected");
    return reasons;
}

static json_t *mutator_json(const struct mutator_counts *counts)
{
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "lookups", whole(counts->lookups),
                     "hits", whole(counts->hits), "carried", whole(counts->carried), "first_picks",
                     whole(counts->first_picks), "first_pick_hits", whole(counts->first_pick_hits),
                     "inputs_used", whole(counts->inputs_used), "executions", whole(counts->executions),
                     "finds", whole(counts->finds), "analyzer_finds", whole(counts->analyzer_finds));
}

static json_t *mutator_totals_json(const struct fleet_totals *totals)
{
    json_t *mutator = mutator_json(&totals->workers.mutator), *operators = json_array();
    for (size_t i = 0; i < totals->operator_count; i++) {
        const struct operator_count *count = &totals->operators[i];
        json_array_append_new(operators,
                              json_pack("{s:o, s:I, s:I}", "name", text_json(count->name), "executions",
                                        whole(count->executions), "finds", whole(count->finds)));
    }
    json_object_set_new(mutator, "operators", operators);
    return mutator;
}

static json_t *instance_json(const struct instance_report *instance)
{
    static const char *const states[] = {"running", "starting", "restarting", "failed", "stopped"};
    return json_pack("{s:o, s:s, s:o, s:b, s:I, s:I, s:I, s:I, s:I, s:o}", "name", text_json(instance->name),
                     "state", states[instance->state], "afl_version", text_json(instance->afl_version),
                     "mutator_loaded", instance->mutator_loaded, "restarts", whole(instance->restarts),
                     "executions", whole(instance->executions), "executions_per_second",
                     whole(instance->executions_per_second), "queue_size", whole(instance->queue_size),
                     "crashes", whole(instance->crashes), "mutator", mutator_json(&instance->mutator));
}

static json_t *worker_json(const struct worker_report *report)
{
    json_t *instances = json_array();
    for (size_t i = 0; i < report->instances.count; i++)
        json_array_append_new(instances, instance_json(&report->instances.items[i]));
    return json_pack("{s:I, s:I, s:I, s:o}", "unsent", whole(report->unsent), "delivered",
                     whole(report->delivered), "consumed", whole(report->consumed), "instances", instances);
}

static json_t *node_json(const struct fleet_node *node)
{
    const struct hello *hello = fleet_hello(node);
    char id[sizeof "0123456789abcdef"];
    snprintf(id, sizeof id, "%016" PRIx64, hello->node);
    json_t *object = json_pack("{s:o, s:s, s:o, s:o, s:b}", "name", text_json(hello->name), "id", id,
                               "address", text_json(node->address), "key", text_json(node->key_name),
                               "connected", node->peer != NULL);
    const struct analyzer_totals *totals = &node->report.message.analyzer_report.totals;
    json_object_update_new(object,
                           hello->role == ROLE_WORKER
                               ? worker_json(&node->report.message.worker_report)
                               : json_pack("{s:I, s:I, s:I}", "slots", whole(hello->slots), "jobs",
                                           whole(totals->jobs), "executions", whole(totals->executions)));
    return object;
}

static json_t *nodes_json(const struct fleet *fleet, enum role role)
{
    json_t *nodes = json_array();
    for (size_t i = 0; i < fleet->count; i++)
        if (fleet_hello(fleet->nodes[i])->role == role)
            json_array_append_new(nodes, node_json(fleet->nodes[i]));
    return nodes;
}

static json_t *set_aside_json(struct store *store)
{
    json_t *list = json_array();
    sqlite3_stmt *row = db_row(store->db,
                               "SELECT digest, size, name, reason FROM jobs JOIN inputs ON id = subject"
                               " WHERE priority = ? LIMIT ?",
                               VALUES(as_number(PRIORITY_SET_ASIDE), as_number(LISTED_SET_ASIDE)));
    for (; row; row = db_next(store->db, row)) {
        struct digest digest = row_digest(row, 0);
        json_array_append_new(list,
                              json_pack("{s:s, s:I, s:o, s:o}", "input", digest_hex(&digest).text, "size",
                                        whole(row_number(row, 1)), "name", text_json(row_text(row, 2)),
                                        "reason", text_json(row_text(row, 3))));
    }
    return list;
}

static json_t *inputs_json(const struct status_view *view)
{
    const struct store_facts *facts = &view->store->facts;
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "seen",
                     whole(view->fleet->totals.workers.files_seen), "unique", whole(facts->inputs),
                     "analyzed", whole(facts->analyzed), "with_relations", whole(facts->with_relations),
                     "pending", whole(jobs_pending_count(view->store)), "set_aside",
                     whole(facts->jobs[PRIORITY_SET_ASIDE]), "incomplete", whole(facts->incomplete),
                     "unverified", whole(facts->unverified), "oversized",
                     whole(view->fleet->totals.workers.files_oversized));
}

json_t *status_document(const struct status_view *view)
{
    const struct store_facts *facts = &view->store->facts;
    const struct fleet_totals *totals = &view->fleet->totals;
    json_t *reasons = reasons_json(view);
    const char *health = !view->running ? "stopped" : json_array_size(reasons) ? "degraded" : "ok";
    json_t *document = json_pack("{s:s, s:o, s:o, s:I, s:I, s:o}", "health", health, "reasons", reasons,
                                 "inputs", inputs_json(view), "relations", whole(facts->relations), "edges",
                                 whole(facts->edges), "mutator", mutator_totals_json(totals));
    json_object_set_new(document, "crashes",
                        json_pack("{s:I, s:I, s:I}", "inputs", whole(facts->crashes), "groups",
                                  whole(facts->crash_groups), "hangs", whole(facts->hangs)));
    json_object_set_new(document, "fuzzers",
                        json_pack("{s:I, s:I, s:I}", "executions", whole(totals->workers.executions),
                                  "executions_per_second", whole(fleet_executions_per_second(view->fleet)),
                                  "finds", whole(totals->workers.finds)));
    json_object_set_new(document, "analysis",
                        json_pack("{s:I, s:I, s:I, s:I}", "jobs", whole(facts->analyses), "executions",
                                  whole(facts->analysis_executions), "milliseconds",
                                  whole(facts->analysis_microseconds / 1000), "finds",
                                  whole(facts->analyzer_finds)));
    json_object_set_new(document, "build",
                        facts->generation ? json_string(digest_hex(&view->store->build).text) : json_null());
    json_object_set_new(document, "bad_messages", json_integer(whole(facts->bad_messages)));
    json_object_set_new(document, "restores_noticed", json_integer(whole(facts->restores_noticed)));
    json_object_set_new(document, "set_aside", set_aside_json(view->store));
    json_object_set_new(document, "workers", nodes_json(view->fleet, ROLE_WORKER));
    json_object_set_new(document, "analyzers", nodes_json(view->fleet, ROLE_ANALYZER));
    db_release_rows(view->store->db);
    return document;
}

json_t *status_of_stopped(const char *folder, struct err *err)
{
    struct store *store = store_open_reader(folder, err);
    if (!store)
        return NULL;
    struct fleet fleet = {0};
    fleet_load(&fleet, store);
    json_t *document = status_document(&(struct status_view){store, &fleet, NULL, folder, clock_unix_ms()});
    if (!db_check(store->db, err)) {
        json_decref(document);
        document = NULL;
    }
    fleet_clear(&fleet);
    store_close(store);
    return document;
}
