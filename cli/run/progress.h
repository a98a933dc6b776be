/* progress: keeps `run`'s status line fresh, or logs it now and then where there is no terminal. */
#pragma once

#include "cli/run/figures.h"
#include "worker/worker.h"

struct progress {
    struct worker *worker; /* NULL once it is released */
    struct host_figures last_host_figures;
    struct link *link;
    uv_timer_t timer;
    bool has_terminal;
    uint64_t began_ms, ended_ms, leave_due_ms;
    json_t *campaign; /* the latest status, while the coordinator is there */
    unsigned unanswered;
    bool is_answered, has_worker_left;
};

/* Borrows the worker. Do not move the progress after this, and close it only after true. */
bool progress_start(struct progress *progress, uv_loop_t *loop, struct worker *worker,
                    const struct link_settings *coordinator, struct err *err);
/* Stops the clock, and says so on the status line. */
void progress_show_stopping(struct progress *progress);
/* Takes the worker's last figures; stop it next. Calls uv_stop() once the coordinator has seen it leave, and
 * so has its last report, or after waiting long enough. */
void progress_release_worker(struct progress *progress);
bool progress_has_worker_left(const void *progress);
/* The loop must run on before the progress's memory is released. */
void progress_close(struct progress *progress);
/* After the worker's release and the coordinator's end: it reads the campaign in `state`, as `status` will.
 */
void progress_print_summary(const struct progress *progress, const char *state);
