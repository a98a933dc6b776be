#include "coordinator/add_request.h"

#include <stdlib.h>

#include "common/clock.h"
#include "coordinator/status/document.h"
#include "coordinator/status/nodes.h"
#include "coordinator/store/coverage.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/holdings.h"
#include "coordinator/store/results.h"

static bool check_items(const json_t *items, struct err *err)
{
    bool ok = json_is_array(items);
    for (size_t i = 0; ok && i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        struct bytes content = document_bytes_at(item, "base64");
        ok = content.size > 0 && content.size <= MAX_INPUT_BYTES &&
             strlen(document_text_at(item, "name")) <= MAX_NAME_BYTES;
        free((void *)content.data);
    }
    return ok || err_set(err, "\"inputs\" is not a list of short names with 1 byte to 1 MiB in \"base64\"");
}

/* Returns its id if it is new. */
static uint64_t add_input(struct store *store, struct bytes content, const char *name)
{
    struct digest digest = digest_of(content);
    if (corpus_find(store, &digest) || crashes_find_any(store, &digest))
        return 0;
    uint64_t input = corpus_add(store, &digest, content, (struct lineage){0},
                                &(struct provenance){HOST_OF_ADDED, "", name, clock_unix_ms()});
    jobs_add(store, (struct task){JOB_ANALYZE, input}, PRIORITY_WANTED, 0);
    return input;
}

/* `server` is NULL when the campaign is stopped. */
static json_t *add(struct server *server, struct store *store, const json_t *arguments, struct err *err)
{
    const json_t *items = json_object_get(arguments, "inputs");
    if (!check_items(items, err))
        return NULL;
    json_t *ids = json_array();
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        struct bytes content = document_bytes_at(item, "base64");
        uint64_t input = add_input(store, content, document_text_at(item, "name"));
        free((void *)content.data);
        if (!input)
            continue;
        json_array_append_new(ids, json_integer(whole(input)));
        if (!server || !server_pass_on(server, input))
            finds_add(store, &(struct find_row){.subject = input});
    }
    if (server ? server_commit(server, err) : store_commit(store, err))
        return json_pack("{s:o, s:b}", "ids", ids, "running", server != NULL);
    json_decref(ids);
    return NULL;
}

json_t *add_request_when_running(struct server *server, struct store *store, const json_t *arguments,
                                 struct err *err)
{
    const struct err *pause = server_state(server).pause;
    if (pause)
        *err = *pause;
    return pause ? NULL : add(server, store, arguments, err);
}

json_t *add_request_when_stopped(const char *folder, const json_t *arguments, struct err *err)
{
    struct store *store = store_open_existing(folder, err);
    json_t *reply = store ? add(NULL, store, arguments, err) : NULL;
    store_close(store);
    return reply;
}

json_t *add_request_outcomes(const struct server *server, struct store *store, const json_t *arguments)
{
    uint64_t waiting = 0, with_new_edges = 0, new_edges = 0, by_outcome[OUTCOME_HANG + 1] = {0};
    const json_t *ids = json_object_get(arguments, "ids");
    for (size_t i = 0; i < json_array_size(ids); i++) {
        uint64_t input = (uint64_t)json_integer_value(json_array_get(ids, i));
        struct result_row result;
        if (!results_get(store, input, &result) || !result_is_current(store, &result)) {
            waiting++;
            continue;
        }
        by_outcome[result.outcome]++;
        size_t edges = coverage_count_first_reached(store, input);
        with_new_edges += edges > 0;
        new_edges += edges;
    }
    store_release_rows(store);
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:b}", "waiting", whole(waiting), "with_new_edges",
                     whole(with_new_edges), "new_edges", whole(new_edges), "crashing",
                     whole(by_outcome[OUTCOME_CRASH]), "hanging", whole(by_outcome[OUTCOME_HANG]),
                     "has_analyzer", nodes_slots(server_fleet(server)) > 0);
}
