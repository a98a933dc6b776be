#include "coordinator/status/status.h"

#include <sys/statvfs.h>

#include "common/clock.h"
#include "coordinator/status/document.h"
#include "coordinator/status/health.h"
#include "coordinator/status/nodes.h"
#include "coordinator/status/outlook.h"
#include "coordinator/status/sizing.h"
#include "coordinator/status/triage.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/history.h"

enum { LISTED_SET_ASIDE = 100, ARRIVAL_WINDOW_MS = 600000 };

static uint64_t age_ms(const struct status_view *view, uint64_t unix_ms)
{
    return unix_ms && unix_ms < view->unix_ms ? view->unix_ms - unix_ms : 0;
}

static bool keep_first(void *subject, const struct queued_job *job)
{
    *(uint64_t *)subject = job->task.subject;
    return false;
}

static uint64_t backlog_age_ms(const struct status_view *view)
{
    uint64_t crash = 0;
    jobs_visit(view->store, PRIORITY_REPLAY, keep_first, &crash);
    struct crash_row row;
    uint64_t of_crash = crashes_get(view->store, crash, &row) ? age_ms(view, row.provenance.unix_ms) : 0;
    uint64_t of_input = age_ms(view, corpus_get(view->store, jobs_oldest_pending(view->store)).added_ms);
    return of_crash > of_input ? of_crash : of_input;
}

static struct disk_space disk_space_of(const char *folder)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0)
        return (struct disk_space){0};
    return (struct disk_space){disk.f_bavail * disk.f_frsize, disk.f_blocks * disk.f_frsize};
}

static json_t *finding_json(enum reason reason, const struct finding *finding, size_t count,
                            const char *advice)
{
    json_t *object =
        json_pack("{s:s, s:o, s:o, s:I}", "code", reason_kinds[reason].code, "message",
                  document_text(finding->message), "advice", document_text(advice), "count", whole(count));
    if (finding->host)
        json_object_set_new(object, "host", document_text(finding->host));
    if (finding->instance)
        json_object_set_new(object, "instance", document_text(finding->instance));
    return object;
}

static json_t *verdict_json(const struct health_facts *facts)
{
    struct health *health = health_judge(facts);
    json_t *reasons = json_array(), *notes = json_array();
    const struct err *pause = facts->running ? facts->running->pause : NULL;
    for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
        const struct findings *findings = &health->of[reason];
        const char *advice =
            reason == REASON_INTAKE_PAUSED && pause ? pause->fix : reason_kinds[reason].advice;
        for (size_t i = 0; i < findings->count && i < MAX_FINDINGS_PER_REASON; i++)
            json_array_append_new(reason_kinds[reason].is_note ? notes : reasons,
                                  finding_json(reason, &findings->kept[i], findings->count, advice));
    }
    const char *word = !facts->running ? "stopped" : health_is_ok(health) ? "ok" : "degraded";
    health_free(health);
    return json_pack("{s:s, s:o, s:o}", "health", word, "reasons", reasons, "notes", notes);
}

static struct workload workload_of(const struct status_view *view, uint64_t backlog_age)
{
    const struct store_facts *facts = &view->store->facts;
    /* Background work only fills idle time, so no slots are advised for it. */
    uint64_t jobs = facts->analyses - facts->background_analyses;
    double seconds = (double)(facts->analysis_microseconds - facts->background_microseconds) / 1e6;
    struct workload load = {.slots = nodes_slots(view->fleet),
                            .waiting = jobs_pending_count(view->store) + facts->jobs[PRIORITY_REPLAY],
                            .backlog_age_ms = backlog_age,
                            .seconds_per_job = jobs ? seconds / (double)jobs : 0};
    struct history_sample first;
    if (history_next(view->store, view->unix_ms - ARRIVAL_WINDOW_MS, &first) &&
        first.inputs <= facts->inputs) {
        load.window_ms = age_ms(view, first.unix_ms);
        load.arrivals = facts->inputs - first.inputs;
    }
    return load;
}

static json_t *backlog_json(const struct status_view *view, uint64_t backlog_age)
{
    struct workload load = workload_of(view, backlog_age);
    struct sizing sizing = view->running ? sizing_advise(&load) : (struct sizing){"keep", 0};
    return json_pack("{s:I, s:I, s:I, s:s, s:I}", "waiting", whole(load.waiting), "age_ms",
                     whole(backlog_age), "slots", whole(load.slots), "advice", sizing.action, "slots_advised",
                     whole(sizing.slots));
}

struct set_aside_list {
    struct store *store;
    json_t *items;
};

static bool list_set_aside(void *context, const struct queued_job *job)
{
    struct set_aside_list *list = context;
    struct listed_input input;
    if (json_array_size(list->items) == LISTED_SET_ASIDE)
        return false;
    if (corpus_describe(list->store, job->task.subject, &input))
        json_array_append_new(
            list->items, json_pack("{s:s, s:I, s:o, s:o}", "input", digest_hex(&input.digest).text, "size",
                                   whole(input.size), "name", document_text(input.provenance.name), "reason",
                                   document_text(jobs_reason(list->store, job->task))));
    return true;
}

static json_t *set_aside_json(struct store *store)
{
    struct set_aside_list list = {store, json_array()};
    jobs_visit(store, PRIORITY_DAMAGED_INPUT, list_set_aside, &list);
    jobs_visit(store, PRIORITY_SET_ASIDE, list_set_aside, &list);
    return list.items;
}

static json_t *inputs_json(const struct store *store, const struct worker_totals *workers)
{
    const struct store_facts *facts = &store->facts;
    /* Inputs arrive at once, and the count of files only with the next report. */
    uint64_t seen = workers->files_seen > facts->inputs ? workers->files_seen : facts->inputs;
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "seen", whole(seen), "unique",
                     whole(facts->inputs), "analyzed", whole(facts->analyzed), "with_relations",
                     whole(facts->with_relations), "used", whole(workers->mutator.inputs_used), "pending",
                     whole(jobs_pending_count(store)), "set_aside",
                     whole(facts->jobs[PRIORITY_SET_ASIDE] + facts->jobs[PRIORITY_DAMAGED_INPUT]),
                     "incomplete", whole(facts->incomplete), "unverified", whole(facts->unverified),
                     "oversized", whole(workers->files_oversized));
}

static json_t *background_json(const struct store_facts *facts)
{
    return json_pack("{s:I, s:I, s:I, s:I, s:I}", "promising", whole(facts->jobs[PRIORITY_DEEPEN]),
                     "outdated", whole(facts->jobs[PRIORITY_OUTDATED]), "routine",
                     whole(facts->jobs[PRIORITY_ROUTINE]), "jobs", whole(facts->background_analyses),
                     "milliseconds", whole(facts->background_microseconds / 1000));
}

static json_t *crashes_json(struct store *store)
{
    const struct store_facts *facts = &store->facts;
    json_t *crashes =
        json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "inputs", whole(facts->crashes), "groups",
                  whole(facts->crash_groups), "pending", whole(triage_pending_replays(facts)), "set_aside",
                  whole(facts->jobs[PRIORITY_REPLAY_SET_ASIDE]), "hangs", whole(facts->hangs),
                  "hangs_pending", whole(facts->jobs[PRIORITY_HANG]), "rechecking",
                  whole(triage_pending_rechecks(facts)), "minimizing", whole(facts->jobs[PRIORITY_MINIMIZE]));
    json_object_update_new(crashes, triage_states_json(store));
    return crashes;
}

static void add_figures(json_t *document, struct store *store, const struct fleet *fleet)
{
    const struct store_facts *facts = &store->facts;
    json_t *analysis =
        json_pack("{s:I, s:I, s:I, s:I}", "jobs", whole(facts->analyses), "executions",
                  whole(facts->analysis_executions), "milliseconds",
                  whole(facts->analysis_microseconds / 1000), "finds", whole(facts->analyzer_finds));
    json_object_update_new(
        document,
        json_pack("{s:o, s:I, s:I, s:o, s:o, s:o, s:o, s:s?, s:I, s:I}", "inputs",
                  inputs_json(store, &fleet->totals.workers), "relations", whole(facts->relations), "edges",
                  whole(facts->edges), "mutator", nodes_mutator_json(&fleet->totals), "crashes",
                  crashes_json(store), "fuzzers", nodes_fuzzers_json(fleet), "analysis", analysis, "build",
                  facts->generation ? digest_hex(&store->build).text : NULL, "bad_messages",
                  whole(facts->bad_messages), "restores_noticed", whole(facts->restores_noticed)));
    json_object_set_new(document, "damaged",
                        json_pack("{s:I, s:I, s:I}", "inputs", whole(facts->jobs[PRIORITY_DAMAGED_INPUT]),
                                  "crashes", whole(facts->jobs[PRIORITY_DAMAGED_CRASH]), "mended",
                                  whole(facts->mended)));
    json_object_set_new(document, "sanitizer_builds", triage_sanitizer_builds_json(store));
    json_object_set_new(document, "edges_by", outlook_credit_json(facts));
    json_object_set_new(document, "outlook", outlook_json(store, fleet));
    json_object_set_new(document, "background", background_json(facts));
    json_object_set_new(document, "facts",
                        json_integer(store->knowledge ? whole(store->knowledge->count) : 0));
}

static json_t *coordinator_json(const struct status_view *view, struct disk_space disk)
{
    return json_pack("{s:s, s:I, s:I, s:I}", "version", SHIFTWORK_VERSION, "uptime_ms",
                     whole(view->running ? age_ms(view, view->running->started_unix_ms) : 0),
                     "disk_free_bytes", whole(disk.free_bytes), "disk_total_bytes", whole(disk.total_bytes));
}

json_t *status_summary(const struct status_view *view)
{
    const struct store_facts *stored = &view->store->facts;
    struct health_facts facts = {
        stored,        view->fleet,       view->running, disk_space_of(view->folder), backlog_age_ms(view),
        view->unix_ms, view->store->build};
    json_t *document = verdict_json(&facts);
    add_figures(document, view->store, view->fleet);
    json_object_update_new(document,
                           json_pack("{s:o, s:o, s:I, s:I, s:I, s:o}", "backlog",
                                     backlog_json(view, facts.backlog_age_ms), "coordinator",
                                     coordinator_json(view, facts.disk), "time_ms", whole(view->unix_ms),
                                     "created_ms", whole(stored->created_ms), "last_edge_ms",
                                     whole(stored->last_edge_ms), "set_aside", set_aside_json(view->store)));
    store_release_rows(view->store);
    return document;
}

json_t *status_document(const struct status_view *view)
{
    json_t *document = status_summary(view);
    json_object_set_new(document, "roles", nodes_roles_json(view->fleet));
    json_object_set_new(document, "workers",
                        nodes_json(view->fleet, ROLE_WORKER, view->store->build, view->unix_ms));
    json_object_set_new(document, "analyzers",
                        nodes_json(view->fleet, ROLE_ANALYZER, view->store->build, view->unix_ms));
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
    if (!store_check(store, err)) {
        json_decref(document);
        document = NULL;
    }
    fleet_clear(&fleet);
    store_close(store);
    return document;
}

json_t *status_of_unreachable(const char *why)
{
    json_t *reason = finding_json(REASON_COORDINATOR_UNREACHABLE, &(struct finding){.message = (char *)why},
                                  1, reason_kinds[REASON_COORDINATOR_UNREACHABLE].advice);
    json_t *document = json_pack("{s:s, s:[o], s:[], s:[], s:[]}", "health", "stopped", "reasons", reason,
                                 "notes", "workers", "analyzers");
    add_figures(document, &(struct store){0}, &(struct fleet){0});
    return document;
}
