#include "cli/run/progress.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/run/figures.h"
#include "common/log.h"

enum {
    REDRAW_MS = 1000,
    FIRST_LOG_MS =
        5500, /* by when afl-fuzz has told its speed; each wait is then as long as the run so far */
    LONGEST_LOG_MS = 600000,
    ANSWER_WAIT_MS = 3000,
};

static struct figures figures_of(const struct progress *progress)
{
    uint64_t until_ms = progress->ended_ms ? progress->ended_ms : uv_now(progress->timer.loop);
    return (struct figures){until_ms - progress->began_ms, worker_survey(progress->worker),
                            progress->campaign};
}

static void show(const struct progress *progress)
{
    if (progress->ended_ms)
        return;
    struct figures figures = figures_of(progress);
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

static void on_finished(uv_timer_t *timer)
{
    struct progress *progress = timer->data;
    progress->is_finished = true;
    uv_stop(timer->loop);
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
    if (progress->has_terminal || progress->is_finishing)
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
    show(progress);
    if (progress->is_finishing && progress->unanswered == 0)
        on_finished(&progress->timer);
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

void progress_finish(struct progress *progress)
{
    progress->is_finishing = true;
    set_campaign(progress, NULL);
    ask(progress);
    uv_timer_start(&progress->timer, on_finished, ANSWER_WAIT_MS, 0);
}

bool progress_is_finished(const void *progress)
{
    return ((const struct progress *)progress)->is_finished;
}

void progress_print_summary(const struct progress *progress)
{
    log_set_status_line(NULL);
    struct figures figures = figures_of(progress);
    figures_print_summary(&figures, stdout);
    fflush(stdout);
}

void progress_close(struct progress *progress)
{
    log_set_status_line(NULL);
    link_close(progress->link);
    set_campaign(progress, NULL);
    uv_close((uv_handle_t *)&progress->timer, NULL);
}
