/* supervisor: keeps processes running, and leaves none behind. It reaps every child of this process, so there
 * can be only one, and no uv_spawn() beside it. Use it from the loop's thread only. */
#pragma once

#include <uv.h>

#include "worker/supervisor/child.h"
#include "worker/supervisor/restart.h"

struct supervisor;
struct service;

enum readiness { READY, NOT_READY_YET, CANNOT_START };

struct service_hooks {
    void *context;
    /* Fills in the command, whose two lists are then the supervisor's. After NOT_READY_YET it is asked again
     * shortly. CANNOT_START sets *failure, which goes to `exited`. */
    enum readiness (*prepare)(void *context, struct child_command *command, struct err *failure);
    /* It exited unasked, or could not be started at all (`failure`, otherwise NULL). True starts it again. */
    bool (*exited)(void *context, int wait_status, const struct err *failure);
    bool paces_itself; /* by NOT_READY_YET, so it gets no back-off after an exit */
};

/* `ended` is called from the loop after a service has ended for good. It may close the supervisor. */
struct supervisor *supervisor_create(uv_loop_t *loop, void (*ended)(void *context), void *context);
/* Kills what still runs. The loop must run on to free the rest. Accepts NULL. */
void supervisor_close(struct supervisor *supervisor);

/* It first starts from the loop. It lives as long as the supervisor. */
struct service *supervisor_add(struct supervisor *supervisor, struct service_hooks hooks);
/* Each sends SIGTERM, and SIGKILL if that is not enough. */
void service_stop(struct service *service);
void service_replace(struct service *service);
/* Cuts a back-off short. */
void service_hurry(struct service *service);

enum restart_phase service_phase(const struct service *service);
pid_t service_pid(const struct service *service); /* 0 while it has no process */
