#include "coordinator/coordinator.h"

#include <sodium.h>

#include "common/clock.h"
#include "common/link/endpoint.h"
#include "common/link/identity.h"
#include "common/link/listener.h"
#include "common/log.h"
#include "common/memory.h"
#include "coordinator/add_request.h"
#include "coordinator/archive/baseline.h"
#include "coordinator/build_request.h"
#include "coordinator/crash_hook.h"
#include "coordinator/http/http.h"
#include "coordinator/mark_request.h"
#include "coordinator/status/crash_groups.h"
#include "coordinator/status/status.h"
#include "coordinator/status/triage.h"

/* `keys add` and `keys revoke` tell the coordinator at once. This is for a folder that something else
 * changes. */
enum { READ_KEYS_EVERY_MS = 10000, READ_KEYS_AT_MOST_EVERY_MS = 500 };

struct coordinator {
    const struct coordinator_settings *settings;
    char *local_endpoint, *keys_folder;
    struct store *store;
    struct keyring keyring;
    bool takes_keys;
    uint64_t keys_read_ms;
    struct server *server;
    struct listener *listener;
    struct http *http;             /* NULL unless asked for */
    struct crash_hook *crash_hook; /* likewise */
};

static struct moment now(void)
{
    return (struct moment){clock_monotonic_ms(), clock_unix_ms()};
}

static bool read_keys(struct coordinator *coordinator, struct err *err)
{
    coordinator->keys_read_ms = clock_monotonic_ms();
    if (!keyring_load(&coordinator->keyring, coordinator->keys_folder, err))
        return false;
    server_check_keys(coordinator->server);
    return true;
}

static void read_keys_if_older(struct coordinator *coordinator, uint64_t age_ms)
{
    struct err err;
    if (coordinator->takes_keys && clock_monotonic_ms() >= coordinator->keys_read_ms + age_ms &&
        !read_keys(coordinator, &err))
        log_err(LOG_LEVEL_WARNING, &err);
}

json_t *coordinator_status(struct coordinator *coordinator)
{
    struct server_state state = server_state(coordinator->server);
    return status_document(&(struct status_view){coordinator->store, server_fleet(coordinator->server),
                                                 &state, coordinator->settings->state, clock_unix_ms()});
}

static json_t *answer_status(struct coordinator *coordinator, const json_t *arguments, struct err *err)
{
    (void)arguments, (void)err;
    json_t *status = coordinator_status(coordinator);
    if (coordinator->http)
        json_object_set_new(json_object_get(status, "coordinator"), "page",
                            json_string(http_address(coordinator->http)));
    return status;
}

static json_t *answer_crashes(struct coordinator *coordinator, const json_t *arguments, struct err *err)
{
    return crash_groups_answer(coordinator->store, coordinator->settings->state, arguments, err);
}

static json_t *answer_build(struct coordinator *coordinator, const json_t *arguments, struct err *err)
{
    return build_request_when_running(coordinator->server, coordinator->store, arguments, err);
}

static json_t *answer_read_keys(struct coordinator *coordinator, const json_t *arguments, struct err *err)
{
    (void)arguments;
    return read_keys(coordinator, err) ? json_object() : NULL;
}

static json_t *answer_mark(struct coordinator *coordinator, const json_t *arguments, struct err *err)
{
    return mark_request_when_running(coordinator->server, coordinator->store, arguments, err);
}

static json_t *answer_add(struct coordinator *coordinator, const json_t *arguments, struct err *err)
{
    return add_request_when_running(coordinator->server, coordinator->store, arguments, err);
}

static json_t *answer_added(struct coordinator *coordinator, const json_t *arguments, struct err *err)
{
    (void)err;
    return add_request_outcomes(coordinator->server, coordinator->store, arguments);
}

static json_t *answer_finish(struct coordinator *coordinator, const json_t *arguments, struct err *err)
{
    (void)arguments;
    const struct err *pause = server_state(coordinator->server).pause;
    if (pause) {
        *err = *pause;
        return NULL;
    }
    json_t *left = triage_left_json(coordinator->store);
    json_object_set_new(left, "has_analyzer", json_boolean(server_put_triage_first(coordinator->server)));
    json_object_set_new(left, "is_announcing", json_boolean(crash_hook_is_busy(coordinator->crash_hook)));
    return left;
}

static const struct verb {
    const char *name;
    enum caller least_caller;
    json_t *(*answer)(struct coordinator *coordinator, const json_t *arguments, struct err *err);
} verbs[] = {
    {"status", CALLER_ANY, answer_status},   {"crashes", CALLER_ANY, answer_crashes},
    {"mark", CALLER_OPERATOR, answer_mark},  {"build", CALLER_LOCAL, answer_build},
    {"finish", CALLER_LOCAL, answer_finish}, {"read_keys", CALLER_LOCAL, answer_read_keys},
    {"add", CALLER_ANY, answer_add},         {"added", CALLER_ANY, answer_added},
};

static bool check_caller(const struct verb *verb, enum caller caller, struct err *err)
{
    if (caller >= verb->least_caller)
        return true;
    if (verb->least_caller == CALLER_LOCAL)
        return err_set(err, "\"%s\" is taken only on the coordinator's own machine", verb->name);
    err_set(err, "\"%s\" needs an operator's key, and this is a node's", verb->name);
    return err_fix(err,
                   "make one on the coordinator's machine: shiftwork keys add NAME --operator --state DIR");
}

static json_t *answer(void *context, const char *name, const json_t *arguments, enum caller caller,
                      struct err *err)
{
    for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++)
        if (strcmp(verb->name, name) == 0)
            return check_caller(verb, caller, err) ? verb->answer(context, arguments, err) : NULL;
    err_record(err, 0, "the coordinator, shiftwork " SHIFTWORK_VERSION ", knows no request \"%s\"", name);
    return NULL;
}

static bool admits(void *context, const struct digest *key, const char *address)
{
    struct coordinator *coordinator = context;
    read_keys_if_older(coordinator, READ_KEYS_AT_MOST_EVERY_MS);
    if (keyring_name_of(&coordinator->keyring, key))
        return true;
    server_note_unlisted_key(coordinator->server, key, address);
    return false;
}

static void on_frame(void *context, const struct origin *origin, struct bytes frame)
{
    server_receive(((struct coordinator *)context)->server, origin, frame, now());
}

static void on_disconnect(void *context)
{
    server_probe_peers(((struct coordinator *)context)->server);
}

static uint64_t step(void *context)
{
    struct coordinator *coordinator = context;
    read_keys_if_older(coordinator, READ_KEYS_EVERY_MS);
    uint64_t due_ms = server_step(coordinator->server, now());
    crash_hook_check(coordinator->crash_hook);
    return due_ms;
}

static bool send_frame(void *context, struct bytes connection, struct bytes frame)
{
    struct coordinator *coordinator = context;
    return coordinator->listener && listener_send(coordinator->listener, connection, frame);
}

static bool start_listening(struct coordinator *coordinator, uv_loop_t *loop, struct err *err)
{
    struct option_list listen = coordinator->settings->listen;
    const char **endpoints = must_alloc(listen.count + 1, sizeof *endpoints);
    endpoints[0] = coordinator->local_endpoint;
    for (size_t i = 0; i < listen.count; i++) {
        endpoints[i + 1] = listen.items[i];
        coordinator->takes_keys |= strncmp(listen.items[i], "ipc://", strlen("ipc://")) != 0;
    }
    struct digest secret = {{0}};
    struct listener_handler handler = {coordinator, admits, on_frame, on_disconnect, step};
    if (!coordinator->takes_keys ||
        (keyring_own_secret(coordinator->keys_folder, &secret, err) && read_keys(coordinator, err)))
        coordinator->listener = listener_open(loop, endpoints, listen.count + 1, &secret, handler, err);
    sodium_memzero(&secret, sizeof secret);
    free(endpoints);
    if (coordinator->listener && coordinator->takes_keys && coordinator->keyring.count == 0)
        log_warning(
            "no key is listed, so no node can join over TCP; make one: shiftwork keys add NAME --state %s",
            coordinator->settings->state);
    return coordinator->listener != NULL;
}

static bool start_reporting(struct coordinator *coordinator, uv_loop_t *loop, struct err *err)
{
    const struct coordinator_settings *settings = coordinator->settings;
    if (settings->on_crash)
        coordinator->crash_hook =
            crash_hook_start(loop, &(struct crash_hook_parts){settings->on_crash, settings->state,
                                                              coordinator->store, coordinator->server});
    if (!settings->http.address)
        return true;
    coordinator->http = http_start(
        loop, &settings->http, &(struct site){coordinator->store, coordinator->server, settings->state}, err);
    return coordinator->http != NULL;
}

/* With a full disk it must still start, to say so. */
static bool use_baseline(struct coordinator *coordinator, struct err *err)
{
    const char *path = coordinator->settings->known;
    json_t *baseline = path ? baseline_read(path, err) : NULL;
    if (path && !baseline)
        return false;
    if (!server_state(coordinator->server).pause) {
        baseline_apply(coordinator->store, baseline);
        if (store_has_uncommitted_rows(coordinator->store))
            server_commit(coordinator->server, &(struct err){0});
    }
    json_decref(baseline);
    return true;
}

static bool start(struct coordinator *coordinator, uv_loop_t *loop, struct err *err)
{
    const struct coordinator_settings *settings = coordinator->settings;
    coordinator->store = store_open(settings->state, identity_random(), clock_unix_ms(), err);
    if (!coordinator->store)
        return false;
    struct server_parts parts = {coordinator->store,
                                 &coordinator->keyring,
                                 &settings->policy,
                                 {coordinator, send_frame},
                                 {coordinator, answer}};
    coordinator->server = server_create(&parts, now());
    return (!settings->build || server_adopt_build(coordinator->server, settings->build, err)) &&
           use_baseline(coordinator, err) && start_listening(coordinator, loop, err) &&
           start_reporting(coordinator, loop, err);
}

struct coordinator *coordinator_start(uv_loop_t *loop, const struct coordinator_settings *settings,
                                      struct err *err)
{
    struct coordinator *coordinator = must_alloc(1, sizeof *coordinator);
    coordinator->settings = settings;
    coordinator->local_endpoint = endpoint_of_state(settings->state);
    coordinator->keys_folder = keyring_folder(settings->state, settings->keys);
    if (start(coordinator, loop, err))
        return coordinator;
    coordinator_stop(coordinator);
    return NULL;
}

const char *coordinator_local_endpoint(const struct coordinator *coordinator)
{
    return coordinator->local_endpoint;
}

void coordinator_stop(struct coordinator *coordinator)
{
    if (!coordinator)
        return;
    http_stop(coordinator->http);
    listener_take_last_batch(coordinator->listener);
    crash_hook_stop(coordinator->crash_hook);
    if (coordinator->server)
        server_stop(coordinator->server);
    listener_close(coordinator->listener); /* only now, so that the nodes hear why their sessions end */
    coordinator->listener = NULL;
    server_destroy(coordinator->server);
    store_close(coordinator->store);
    keyring_clear(&coordinator->keyring);
    free(coordinator->local_endpoint);
    free(coordinator->keys_folder);
    free(coordinator);
}
