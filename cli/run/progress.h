/* progress: keeps `run`'s status line fresh, or logs it now and then where there is no terminal. */
#pragma once

#include "worker/worker.h"

struct progress {
    struct worker *worker;
    struct link *link;
    uv_timer_t timer;
    bool has_terminal;
    uint64_t began_ms, ended_ms;
    struct json_t *campaign; /* the latest status, while the coordinator is there */
    unsigned unanswered;
    bool is_finishing, is_finished;
};

/* Borrows the worker. Do not move the progress after this, and close it only after true. */
bool progress_start(struct progress *progress, uv_loop_t *loop, struct worker *worker,
                    const struct link_settings *coordinator, struct err *err);
/* Stops the clock, and says so on the status line. */
void progress_show_stopping(struct progress *progress);
/* Asks for the final figures, and calls uv_stop() once it has them or has waited long enough. */
void progress_finish(struct progress *progress);
bool progress_is_finished(const void *progress);
void progress_print_summary(const struct progress *progress);
/* The loop must run on before the progress's memory is released. */
void progress_close(struct progress *progress);
