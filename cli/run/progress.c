#include "cli/run/progress.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/log.h"
#include "common/text.h"
#include "coordinator/status/document.h"
#include "coordinator/status/status.h"

enum {
    REDRAW_MS = 1000,
    FIRST_LOG_MS =
        5500, /* by when afl-fuzz has told its speed; each wait is then as long as the run so far */
    LONGEST_LOG_MS = 600000,
    LEAVE_WAIT_MS = 3000,
    LEAVE_POLL_MS = 20,
};

static void show(const struct progress *progress)
{
    if (progress->ended_ms)
        return;
    struct figures figures = {uv_now(progress->timer.loop) - progress->began_ms,
                              figures_of_host(worker_survey(progress->worker)), progress->campaign};
    char *line = figures_line(&figures);
    if (progress->has_terminal)
        log_set_status_line(line);
    else
        log_info("%s", line);
    free(line);
}

static void set_campaign(struct progress *progress, json_t *campaign)
{
    json_decref(progress->campaign);
    progress->campaign = campaign;
}

static bool ask(struct progress *progress)
{
    bool is_sent = session_send(link_session(progress->link),
                                &(struct message){.type = MESSAGE_REQUEST, .request.verb = "status"});
    progress->unanswered += is_sent;
    return is_sent;
}

static void on_tick(uv_timer_t *timer)
{
    struct progress *progress = timer->data;
    if (progress->unanswered > 0 || !ask(progress)) {
        set_campaign(progress, NULL);
        show(progress);
    }
    uint64_t elapsed_ms = uv_now(timer->loop) - progress->began_ms;
    uint64_t log_ms = elapsed_ms < LONGEST_LOG_MS ? elapsed_ms : LONGEST_LOG_MS;
    uv_timer_start(timer, on_tick, progress->has_terminal ? REDRAW_MS : log_ms, 0);
}

static void on_welcomed(void *context, const struct welcome *welcome)
{
    (void)welcome;
    struct progress *progress = context;
    progress->unanswered = 0;
    if (progress->has_terminal || !progress->is_answered)
        ask(progress);
}

static void on_received(void *context, const struct message *message)
{
    struct progress *progress = context;
    if (message->type != MESSAGE_REPLY)
        return;
    progress->unanswered -= progress->unanswered > 0;
    struct bytes body = message->reply.body;
    if (message->reply.ok && body.size > 0)
        set_campaign(progress, json_loadb((const char *)body.data, body.size, 0, NULL));
    const char *page = document_text_at(progress->campaign, "coordinator.page");
    if (*page && !progress->is_answered)
        log_info("the web page is at %s", page);
    if (progress->has_terminal || progress->is_answered)
        show(progress);
    progress->is_answered = true;
}

bool progress_start(struct progress *progress, uv_loop_t *loop, struct worker *worker,
                    const struct link_settings *coordinator, struct err *err)
{
    *progress =
        (struct progress){.worker = worker, .has_terminal = isatty(STDERR_FILENO), .began_ms = uv_now(loop)};
    struct session_handler handler = {.context = progress, .welcomed = on_welcomed, .received = on_received};
    progress->link = link_open(loop, coordinator, &(struct hello){.role = ROLE_CLIENT}, handler, err);
    if (!progress->link)
        return false;
    uv_timer_init(loop, &progress->timer);
    progress->timer.data = progress;
    uv_timer_start(&progress->timer, on_tick, progress->has_terminal ? REDRAW_MS : FIRST_LOG_MS, 0);
    log_set_status_line("starting");
    return true;
}

void progress_show_stopping(struct progress *progress)
{
    progress->ended_ms = uv_now(progress->timer.loop);
    uv_timer_stop(&progress->timer);
    log_set_status_line("stopping; press Ctrl-C again not to wait");
}

static bool is_worker_connected(const json_t *campaign, const char *out)
{
    char *shown = text_printable(bytes_of_text(out));
    const json_t *workers = json_object_get(campaign, "workers");
    bool is_connected = false;
    for (size_t i = 0; i < json_array_size(workers); i++) {
        const json_t *worker = json_array_get(workers, i);
        const char *folder = json_string_value(json_object_get(worker, "folder"));
        is_connected |=
            json_is_true(json_object_get(worker, "connected")) &&
            (!folder || !*folder || strcmp(folder, shown) == 0); /* none before its first report */
    }
    free(shown);
    return is_connected;
}

static void on_leave_poll(uv_timer_t *timer)
{
    struct progress *progress = timer->data;
    progress->has_worker_left =
        uv_now(timer->loop) >= progress->leave_due_ms ||
        (progress->campaign && !is_worker_connected(progress->campaign, progress->last_host_figures.folder));
    if (progress->has_worker_left) {
        uv_timer_stop(timer);
        uv_stop(timer->loop);
    } else if (progress->unanswered == 0) {
        ask(progress);
    }
}

void progress_release_worker(struct progress *progress)
{
    progress->last_host_figures = figures_of_host(worker_survey(progress->worker));
    progress->worker = NULL;
    progress->leave_due_ms = uv_now(progress->timer.loop) + LEAVE_WAIT_MS;
    set_campaign(progress, NULL);
    uv_timer_start(&progress->timer, on_leave_poll, 0, LEAVE_POLL_MS);
}

bool progress_has_worker_left(const void *progress)
{
    return ((const struct progress *)progress)->has_worker_left;
}

void progress_close(struct progress *progress)
{
    log_set_status_line(NULL);
    link_close(progress->link);
    set_campaign(progress, NULL);
    uv_close((uv_handle_t *)&progress->timer, NULL);
}

void progress_print_summary(const struct progress *progress, const char *state)
{
    struct err err = {0};
    json_t *campaign = status_of_stopped(state, &err);
    if (!campaign)
        log_err(LOG_LEVEL_WARNING, &err);
    figures_print_summary(
        &(struct figures){progress->ended_ms - progress->began_ms, progress->last_host_figures, campaign},
        stdout);
    fflush(stdout);
    json_decref(campaign);
}
