#include "coordinator/http/routes.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "coordinator/http/assets.h"
#include "coordinator/http/format.h"
#include "coordinator/http/inputs.h"
#include "coordinator/http/metrics.h"
#include "coordinator/status/crash_groups.h"
#include "coordinator/status/document.h"
#include "coordinator/status/status.h"
#include "coordinator/store/corpus.h"
#include "coordinator/store/crashes.h"
#include "coordinator/store/history.h"

static struct answer answer_bytes(const char *type, struct bytes content)
{
    return (struct answer){MHD_HTTP_OK, type, must_copy(content.data, content.size), content.size};
}

struct answer answer_text(unsigned status, const char *text)
{
    struct answer answer = answer_bytes("text/plain; charset=utf-8", bytes_of_text(text));
    answer.status = status;
    return answer;
}

static struct answer not_found(void)
{
    return answer_text(MHD_HTTP_NOT_FOUND, "There is no such thing in this campaign.\n");
}

static struct answer answer_stored(struct bytes content)
{
    return content.data ? answer_bytes("application/octet-stream", content)
                        : answer_text(MHD_HTTP_INTERNAL_SERVER_ERROR,
                                      "Its stored bytes are damaged; the workers are asked for them.\n");
}

/* Takes the reference. NULL is not found. */
static struct answer answer_json(json_t *document)
{
    char *text = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(document);
    return text ? (struct answer){MHD_HTTP_OK, "application/json", text, strlen(text)} : not_found();
}

static uint64_t number_argument(const struct web_request *request, const char *name)
{
    return strtoull(request->argument(request->context, name), NULL, 10);
}

static json_t *look(const struct site *site, json_t *(*describe)(const struct status_view *view))
{
    struct server_state state = server_state(site->server);
    return describe(&(struct status_view){site->store, server_fleet(site->server), &state, site->folder,
                                          clock_unix_ms()});
}

static struct answer get_status(const struct site *site, const struct web_request *request)
{
    (void)request;
    return answer_json(look(site, status_document));
}

static struct answer get_health(const struct site *site, const struct web_request *request)
{
    (void)request;
    json_t *summary = look(site, status_summary);
    json_t *reasons = json_object_get(summary, "reasons");
    struct answer answer = answer_json(
        json_pack("{s:O, s:O}", "health", json_object_get(summary, "health"), "reasons", reasons));
    answer.status = json_array_size(reasons) == 0 ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
    json_decref(summary);
    return answer;
}

static struct answer get_metrics(const struct site *site, const struct web_request *request)
{
    (void)request;
    json_t *status = look(site, status_document);
    char *text = metrics_of_status(status);
    json_decref(status);
    return (struct answer){MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", text, strlen(text)};
}

static struct answer get_history(const struct site *site, const struct web_request *request)
{
    json_t *samples = json_array();
    struct history_sample at = {.unix_ms = number_argument(request, "after")};
    while (history_next(site->store, at.unix_ms, &at))
        json_array_append_new(samples, json_pack("[IIIIIII]", whole(at.unix_ms), whole(at.edges),
                                                 whole(at.executions_per_second), whole(at.pending),
                                                 whole(at.inputs), whole(at.analyzed), whole(at.crashes)));
    return answer_json(json_pack("{s:[sssssss], s:o}", "columns", "time_ms", "edges", "executions_per_second",
                                 "pending", "inputs", "analyzed", "crashes", "samples", samples));
}

static struct answer get_crashes(const struct site *site, const struct web_request *request)
{
    return answer_json(crash_groups_page(site->store, number_argument(request, "after"), false));
}

static struct answer get_crash(const struct site *site, const struct web_request *request)
{
    return answer_json(crash_group_json(site->store, number_argument(request, "id")));
}

static struct answer get_crash_content(const struct site *site, const struct web_request *request)
{
    uint64_t id = number_argument(request, "id");
    if (!crash_group_original(site->store, id))
        return not_found();
    /* A link names the bytes that it stands for, as a smaller input may have come since it was made. */
    struct digest wanted;
    bool is_named = digest_parse(request->argument(request->context, "digest"), &wanted);
    uint64_t crash = is_named ? crashes_find_any(site->store, &wanted) : 0;
    if (crash)
        return answer_stored(crashes_content(site->store, crash));
    struct bytes content = crash_group_input(site->store, id, number_argument(request, "original") != 0);
    if (!is_named || !content.data)
        return answer_stored(content);
    struct digest found = digest_of(content);
    if (!digest_equal(&found, &wanted))
        return answer_text(MHD_HTTP_GONE, "A smaller input has taken this one's place.\n");
    return answer_stored(content);
}

static struct answer get_inputs(const struct site *site, const struct web_request *request)
{
    struct input_search search = {.text = request->argument(request->context, "q"),
                                  .only_with_relations = number_argument(request, "relations") != 0,
                                  .before = number_argument(request, "before"),
                                  .deadline_ms = request->deadline_ms};
    return answer_json(inputs_search(site->store, &search));
}

static struct answer get_input(const struct site *site, const struct web_request *request)
{
    return answer_json(inputs_describe(site->store, number_argument(request, "id")));
}

static struct answer get_format(const struct site *site, const struct web_request *request)
{
    return answer_json(format_tally(site->store, number_argument(request, "from"), request->deadline_ms));
}

static struct answer answer_region(struct store *store, uint64_t id, uint64_t region)
{
    struct bytes decoded =
        region <= UINT8_MAX ? inputs_decode(store, id, (uint8_t)region) : (struct bytes){0};
    struct answer answer = decoded.size ? answer_bytes("application/octet-stream", decoded) : not_found();
    free((void *)decoded.data);
    return answer;
}

static struct answer get_input_content(const struct site *site, const struct web_request *request)
{
    uint64_t id = number_argument(request, "id");
    struct input_row input = corpus_get(site->store, id);
    if (!digest_is_given(&input.digest))
        return not_found();
    if (number_argument(request, "region"))
        return answer_region(site->store, id, number_argument(request, "region"));
    return answer_stored(corpus_content(site->store, id));
}

static const struct {
    const char *path;
    struct answer (*get)(const struct site *site, const struct web_request *request);
} routes[] = {
    {"/healthz", get_health},
    {"/metrics", get_metrics},
    {"/api/status", get_status},
    {"/api/history", get_history},
    {"/api/crashes", get_crashes},
    {"/api/crash", get_crash},
    {"/api/crash/content", get_crash_content},
    {"/api/inputs", get_inputs},
    {"/api/input", get_input},
    {"/api/input/content", get_input_content},
    {"/api/format", get_format},
};

struct answer routes_answer(const struct site *site, const struct web_request *request)
{
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(request->path, routes[i].path) != 0)
            continue;
        struct answer answer = routes[i].get(site, request);
        store_release_rows(site->store);
        return answer;
    }
    struct asset asset;
    return assets_find(request->path, &asset) ? answer_bytes(asset.type, asset.content) : not_found();
}
