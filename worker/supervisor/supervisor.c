#include "worker/supervisor/supervisor.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/memory.h"
#include "worker/supervisor/remains.h"

struct service {
    struct supervisor *supervisor;
    struct service_hooks hooks;
    struct restart restart;
    pid_t pid;
    time_t started;
    struct service *next;
};

struct supervisor {
    uv_signal_t child_signal;
    uv_timer_t timer;
    unsigned open_handles;
    struct service *services, **last_service;
    struct pid_list inherited; /* children from before our exec, such as a shell's tee: not ours to kill */
    bool has_ending_to_tell;
    void (*ended)(void *context);
    void *context;
};

static struct service *service_with_pid(const struct supervisor *supervisor, pid_t pid)
{
    for (struct service *service = supervisor->services; service; service = service->next)
        if (service->pid == pid)
            return service;
    return NULL;
}

static bool is_stray(const struct supervisor *supervisor, pid_t child)
{
    for (size_t i = 0; i < supervisor->inherited.count; i++)
        if (supervisor->inherited.pids[i] == child)
            return false;
    return !service_with_pid(supervisor, child);
}

/* Killing a stray hands its own children to us, so this goes round until none is left. */
static void kill_strays(const struct supervisor *supervisor)
{
    for (bool found = true; found;) {
        struct pid_list children = remains_list_children();
        found = false;
        for (size_t i = 0; i < children.count; i++)
            if (is_stray(supervisor, children.pids[i]) && kill(children.pids[i], SIGKILL) == 0)
                found |= TEMP_FAILURE_RETRY(waitpid(children.pids[i], NULL, 0)) > 0;
        free(children.pids);
    }
}

static enum restart_action step(struct service *service, enum restart_event event)
{
    struct supervisor *supervisor = service->supervisor;
    bool had_ended = service->restart.phase == PHASE_ENDED;
    enum restart_action action = restart_step(&service->restart, event, uv_now(supervisor->timer.loop));
    supervisor->has_ending_to_tell |= !had_ended && service->restart.phase == PHASE_ENDED;
    if (action == DO_KILL && service->pid > 0)
        kill(service->pid, SIGKILL);
    /* A stopped process would never see SIGTERM. Sent second, SIGCONT could cancel the stop that
     * LeakSanitizer waits for as the process exits. */
    if (action == DO_TERMINATE && service->pid > 0 && kill(service->pid, SIGCONT) == 0)
        kill(service->pid, SIGTERM);
    return action;
}

static void take_exit(struct service *service, int wait_status, const struct err *failure)
{
    service->pid = 0;
    bool is_wanted = service->restart.phase == PHASE_RUNNING &&
                     service->hooks.exited(service->hooks.context, wait_status, failure);
    step(service, !is_wanted ? EVENT_RETIRED : service->hooks.paces_itself ? EVENT_NOT_READY : EVENT_FAILED);
}

static void spawn(struct service *service)
{
    struct child_command command = {0};
    struct err err = {0};
    service->started = time(NULL);
    enum readiness readiness = service->hooks.prepare(service->hooks.context, &command, &err);
    if (readiness == NOT_READY_YET)
        step(service, EVENT_NOT_READY);
    else if (readiness == CANNOT_START || !child_start(&command, &service->pid, &err))
        take_exit(service, 0, &err);
    words_free(&command.arguments);
    words_free(&command.environment);
}

static void on_timer(uv_timer_t *timer);

static void schedule(struct supervisor *supervisor)
{
    uint64_t now_ms = uv_now(supervisor->timer.loop), due_ms = supervisor->has_ending_to_tell ? 0 : NEVER_MS;
    for (const struct service *service = supervisor->services; service; service = service->next)
        if (service->restart.due_ms < due_ms)
            due_ms = service->restart.due_ms;
    if (due_ms == NEVER_MS)
        uv_timer_stop(&supervisor->timer);
    else
        uv_timer_start(&supervisor->timer, on_timer, due_ms > now_ms ? due_ms - now_ms : 0, 0);
}

static void on_timer(uv_timer_t *timer)
{
    struct supervisor *supervisor = timer->data;
    for (struct service *service = supervisor->services; service; service = service->next)
        if (step(service, EVENT_TICK) == DO_SPAWN)
            spawn(service);
    bool has_ending = supervisor->has_ending_to_tell;
    supervisor->has_ending_to_tell = false;
    schedule(supervisor);
    if (has_ending)
        supervisor->ended(supervisor->context);
}

static void on_child_signal(uv_signal_t *handle, int number)
{
    (void)number;
    struct supervisor *supervisor = handle->data;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct service *service = service_with_pid(supervisor, pid);
        if (!service)
            continue;
        if (WIFSIGNALED(status)) { /* it had no chance to tidy up */
            kill_strays(supervisor);
            remains_remove_segments(pid, service->started);
        }
        take_exit(service, status, NULL);
    }
    schedule(supervisor);
}

struct supervisor *supervisor_create(uv_loop_t *loop, void (*ended)(void *context), void *context)
{
    struct supervisor *supervisor = must_alloc(1, sizeof *supervisor);
    *supervisor = (struct supervisor){.open_handles = 2,
                                      .last_service = &supervisor->services,
                                      .inherited = remains_list_children(),
                                      .ended = ended,
                                      .context = context};
    remains_adopt_orphans();
    uv_timer_init(loop, &supervisor->timer);
    uv_signal_init(loop, &supervisor->child_signal);
    supervisor->timer.data = supervisor->child_signal.data = supervisor;
    uv_signal_start(&supervisor->child_signal, on_child_signal, SIGCHLD);
    return supervisor;
}

static void on_closed(uv_handle_t *handle)
{
    struct supervisor *supervisor = handle->data;
    if (--supervisor->open_handles > 0)
        return;
    while (supervisor->services) {
        struct service *service = supervisor->services;
        supervisor->services = service->next;
        free(service);
    }
    free(supervisor->inherited.pids);
    free(supervisor);
}

void supervisor_close(struct supervisor *supervisor)
{
    if (!supervisor)
        return;
    for (const struct service *service = supervisor->services; service; service = service->next)
        if (service->pid > 0 && kill(service->pid, SIGKILL) == 0)
            TEMP_FAILURE_RETRY(waitpid(service->pid, NULL, 0));
    kill_strays(supervisor);
    for (const struct service *service = supervisor->services; service; service = service->next)
        if (service->pid > 0)
            remains_remove_segments(service->pid, service->started);
    uv_close((uv_handle_t *)&supervisor->timer, on_closed);
    uv_close((uv_handle_t *)&supervisor->child_signal, on_closed);
}

struct service *supervisor_add(struct supervisor *supervisor, struct service_hooks hooks)
{
    struct service *service = must_alloc(1, sizeof *service);
    *service = (struct service){.supervisor = supervisor, .hooks = hooks};
    *supervisor->last_service = service;
    supervisor->last_service = &service->next;
    schedule(supervisor);
    return service;
}

void service_stop(struct service *service)
{
    step(service, EVENT_STOP);
    schedule(service->supervisor);
}

void service_replace(struct service *service)
{
    step(service, EVENT_STUCK);
    schedule(service->supervisor);
}

void service_hurry(struct service *service)
{
    if (service->restart.phase == PHASE_WAITING)
        service->restart.due_ms = 0;
    schedule(service->supervisor);
}

enum restart_phase service_phase(const struct service *service)
{
    return service->restart.phase;
}

pid_t service_pid(const struct service *service)
{
    return service->pid;
}
