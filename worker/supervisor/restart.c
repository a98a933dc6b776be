#include "worker/supervisor/restart.h"

static uint64_t backoff_ms(unsigned earlier_failures)
{
    uint64_t delay_ms = FIRST_BACKOFF_MS;
    for (unsigned i = 0; i < earlier_failures && delay_ms < MAX_BACKOFF_MS; i++)
        delay_ms *= 2;
    return delay_ms < MAX_BACKOFF_MS ? delay_ms : MAX_BACKOFF_MS;
}

static enum restart_action enter(struct restart *restart, enum restart_phase phase, uint64_t due_ms,
                                 enum restart_action action)
{
    restart->phase = phase;
    restart->due_ms = due_ms;
    return action;
}

static enum restart_action step_waiting(struct restart *restart, enum restart_event event, uint64_t now_ms)
{
    if (event == EVENT_STOP)
        return enter(restart, PHASE_ENDED, NEVER_MS, DO_NOTHING);
    if (event != EVENT_TICK || now_ms < restart->due_ms)
        return DO_NOTHING;
    restart->started_ms = now_ms;
    return enter(restart, PHASE_RUNNING, NEVER_MS, DO_SPAWN);
}

static enum restart_action step_running(struct restart *restart, enum restart_event event, uint64_t now_ms)
{
    switch (event) {
    case EVENT_NOT_READY:
        return enter(restart, PHASE_WAITING, now_ms + NOT_READY_RETRY_MS, DO_NOTHING);
    case EVENT_FAILED:
        if (now_ms - restart->started_ms >= HEALTHY_RUN_MS)
            restart->failures = 0;
        return enter(restart, PHASE_WAITING, now_ms + backoff_ms(restart->failures++), DO_NOTHING);
    case EVENT_RETIRED:
        return enter(restart, PHASE_ENDED, NEVER_MS, DO_NOTHING);
    case EVENT_STUCK:
        if (restart->due_ms != NEVER_MS)
            return DO_NOTHING;
        return enter(restart, PHASE_RUNNING, now_ms + TERMINATE_GRACE_MS, DO_TERMINATE);
    case EVENT_STOP:
        return enter(restart, PHASE_STOPPING, now_ms + TERMINATE_GRACE_MS, DO_TERMINATE);
    case EVENT_TICK:
        break;
    }
    return now_ms >= restart->due_ms ? enter(restart, PHASE_RUNNING, NEVER_MS, DO_KILL) : DO_NOTHING;
}

static enum restart_action step_stopping(struct restart *restart, enum restart_event event, uint64_t now_ms)
{
    if (event == EVENT_FAILED || event == EVENT_RETIRED)
        return enter(restart, PHASE_ENDED, NEVER_MS, DO_NOTHING);
    if (event == EVENT_TICK && now_ms >= restart->due_ms)
        return enter(restart, PHASE_STOPPING, NEVER_MS, DO_KILL);
    return DO_NOTHING;
}

enum restart_action restart_step(struct restart *restart, enum restart_event event, uint64_t now_ms)
{
    switch (restart->phase) {
    case PHASE_WAITING:
        return step_waiting(restart, event, now_ms);
    case PHASE_RUNNING:
        return step_running(restart, event, now_ms);
    case PHASE_STOPPING:
        return step_stopping(restart, event, now_ms);
    case PHASE_ENDED:
        break;
    }
    return DO_NOTHING;
}
