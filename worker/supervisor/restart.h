/* restart: when to start a process again, and when to stop asking it nicely. A pure state machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    FIRST_BACKOFF_MS = 1000,
    MAX_BACKOFF_MS = 60000, /* it never gives up: what failed, such as a full disk, may well be mended */
    HEALTHY_RUN_MS = 60000, /* a run this long clears the failures before it */
    NOT_READY_RETRY_MS = 100,
    TERMINATE_GRACE_MS = 8000, /* leaves most of a preemption notice for sending what was found */
};
#define NEVER_MS UINT64_MAX

enum restart_phase { PHASE_WAITING, PHASE_RUNNING, PHASE_STOPPING, PHASE_ENDED };

enum restart_event {
    EVENT_TICK,
    EVENT_NOT_READY, /* answers DO_SPAWN: nothing was started */
    EVENT_FAILED,    /* it exited, and is still wanted */
    EVENT_RETIRED,   /* it exited, and is not */
    EVENT_STUCK,     /* replace it */
    EVENT_STOP,      /* end it for good */
};

enum restart_action { DO_NOTHING, DO_SPAWN, DO_TERMINATE, DO_KILL };

/* All zeros is due to start at once. */
struct restart {
    enum restart_phase phase;
    unsigned failures; /* in a row */
    uint64_t due_ms;   /* when to send EVENT_TICK */
    uint64_t started_ms;
};

/* The caller performs the action. A process stays running until it exits: two must never share a folder. */
enum restart_action restart_step(struct restart *restart, enum restart_event event, uint64_t now_ms);
