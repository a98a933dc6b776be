#include "coordinator/http/http.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/link/descriptors.h"
#include "common/log.h"
#include "common/memory.h"
#include "coordinator/http/connections.h"
#include "coordinator/http/gate.h"

enum {
    TURN_MS = 10, /* requests that are left after this wait for the next turn */
    REST_MS = 2,
    IDLE_LIMIT_S = 20,
};

struct http {
    struct site site;
    struct gate gate;
    struct connections connections;
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
    uint64_t turn_ends_ms;
    char address[sizeof(struct authority) + sizeof "http://[]:/"];
};

static const char *const standing_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
     "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

static struct MHD_Response *response_for(struct answer answer)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(answer.size, answer.body, MHD_RESPMEM_MUST_FREE);
    if (!response)
        abort(); /* as must_alloc() would */
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, answer.type);
    for (size_t i = 0; i < COUNT_OF(standing_headers); i++)
        MHD_add_response_header(response, standing_headers[i][0], standing_headers[i][1]);
    return response;
}

/* `header` may be NULL. */
static enum MHD_Result send_answer(struct MHD_Connection *connection, struct answer answer,
                                   const char *header, const char *value)
{
    struct MHD_Response *response = response_for(answer);
    if (header)
        MHD_add_response_header(response, header, value);
    enum MHD_Result result = MHD_queue_response(connection, answer.status, response);
    MHD_destroy_response(response);
    return result;
}

static const char *argument_of(void *connection, const char *name)
{
    const char *value = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
    return value ? value : "";
}

static enum MHD_Result serve(struct http *http, struct MHD_Connection *connection, const char *path,
                             bool gives_cookie)
{
    struct web_request request = {path, connection, argument_of, http->turn_ends_ms};
    char *cookie =
        must_format("%s=%s; HttpOnly; SameSite=Lax", http->gate.cookie_name, http->gate.cookie_value);
    enum MHD_Result result = send_answer(connection, routes_answer(&http->site, &request),
                                         gives_cookie ? MHD_HTTP_HEADER_SET_COOKIE : NULL, cookie);
    free(cookie);
    return result;
}

static enum MHD_Result admit_and_serve(struct http *http, struct MHD_Connection *connection, const char *path)
{
    enum admission admission = gate_admit(&http->gate, connection);
    if (admission == WRONG_HOST)
        return send_answer(connection,
                           answer_text(MHD_HTTP_FORBIDDEN,
                                       "This server does not answer to that name. If the name is "
                                       "yours, give the coordinator --http-host NAME.\n"),
                           NULL, NULL);
    /* The page asks for a changed token by itself, and a challenge would have the browser ask first. */
    bool is_from_page = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "X-Requested-With");
    if (admission == WRONG_TOKEN)
        return send_answer(
            connection,
            answer_text(MHD_HTTP_UNAUTHORIZED, "Give the coordinator's --http-token: as the password, "
                                               "as ?token=TOKEN, or as Authorization: Bearer TOKEN.\n"),
            is_from_page ? NULL : MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Basic realm=\"shiftwork\"");
    connections_begin_answer(&http->connections, connection);
    if (clock_monotonic_ms() < http->turn_ends_ms)
        return serve(http, connection, path, admission == ADMITTED_BY_LINK);
    MHD_suspend_connection(connection);
    MHD_resume_connection(connection); /* takes effect at the next MHD_run() */
    return MHD_YES;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **request_state)
{
    (void)version, (void)upload;
    struct http *http = context;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return send_answer(connection,
                           answer_text(MHD_HTTP_METHOD_NOT_ALLOWED, "This server is read-only.\n"),
                           MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    /* An answer before the whole request is in would close the connection. */
    if (!*request_state || *upload_size > 0) {
        *request_state = http;
        *upload_size = 0;
        return MHD_YES;
    }
    return admit_and_serve(http, connection, path);
}

static void on_timer(uv_timer_t *timer);
static void on_ready(uv_poll_t *poll, int status, int events);

/* After a full turn it rests, so that the loop deals with the nodes before the next. */
static void take_turn(struct http *http)
{
    http->turn_ends_ms = clock_monotonic_ms() + TURN_MS;
    MHD_run(http->daemon);
    uint64_t wait_ms = connections_make_room(&http->connections);
    uv_update_time(http->timer.loop);
    if (clock_monotonic_ms() >= http->turn_ends_ms) {
        uv_poll_stop(&http->poll);
        uv_timer_start(&http->timer, on_timer, REST_MS, 0);
        return;
    }
    uv_poll_start(&http->poll, UV_READABLE, on_ready);
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    if (MHD_get_timeout(http->daemon, &timeout_ms) == MHD_YES && timeout_ms < wait_ms)
        wait_ms = timeout_ms;
    if (wait_ms != UINT64_MAX)
        uv_timer_start(&http->timer, on_timer, wait_ms ? wait_ms : 1, 0); /* 0 would starve the loop */
    else
        uv_timer_stop(&http->timer);
}

static void on_timer(uv_timer_t *timer)
{
    take_turn(timer->data);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    take_turn(poll->data);
}

struct http *http_start(uv_loop_t *loop, const struct http_settings *settings, const struct site *site,
                        struct err *err)
{
    int fd = address_listen(settings, err);
    if (fd < 0)
        return NULL;
    struct authority own = authority_of_socket(fd);
    struct http *http = must_alloc(1, sizeof *http);
    http->site = *site;
    http->gate = gate_create(settings, own.port);
    http->connections.limit = (unsigned)descriptor_shares().http;
    http->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, http, MHD_OPTION_LISTEN_SOCKET,
        fd, MHD_OPTION_CONNECTION_LIMIT, http->connections.limit, MHD_OPTION_NOTIFY_CONNECTION,
        connections_note_change, &http->connections, MHD_OPTION_NOTIFY_COMPLETED, connections_end_answer,
        &http->connections, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_LIMIT_S, MHD_OPTION_END);
    if (!http->daemon) {
        err_record(err, 0, "--http %s: the web server did not start", settings->address);
        close(fd);
        free(http);
        return NULL;
    }
    uv_timer_init(loop, &http->timer);
    uv_poll_init(loop, &http->poll, MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    http->timer.data = http->poll.data = http;
    uv_poll_start(&http->poll, UV_READABLE, on_ready);
    snprintf(http->address, sizeof http->address, strchr(own.host, ':') ? "http://[%s]:%s/" : "http://%s:%s/",
             own.host, own.port);
    log_info("the web page is at %s", http->address);
    return http;
}

const char *http_address(const struct http *http)
{
    return http->address;
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(timer->data);
}

static void on_poll_closed(uv_handle_t *poll)
{
    uv_close((uv_handle_t *)&((struct http *)poll->data)->timer, on_timer_closed);
}

void http_stop(struct http *http)
{
    if (!http)
        return;
    uv_timer_stop(&http->timer);
    uv_close((uv_handle_t *)&http->poll, on_poll_closed);
    MHD_stop_daemon(http->daemon);
}
