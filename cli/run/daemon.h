/* daemon: a coordinator or an analyzer that `run` keeps going, in a process of its own so that its death
 * cannot stop the fuzzers. What it logs is passed on to our log. */
#pragma once

#include "worker/supervisor/supervisor.h"

/* The caller fills in the members down to `context`, and leaves the rest zero. */
struct daemon {
    const char *role; /* the subcommand */
    const cpu_set_t *cpus;
    const char *http_token; /* or NULL; it goes in the environment, which other users cannot read */
    /* Whether it is too early to start it; or NULL. */
    bool (*must_wait)(void *context);
    /* Adds the rest of its command line, before each start. */
    void (*add_arguments)(void *context, struct words *arguments);
    /* It would not start at all, and has said why. */
    void (*refused)(void *context);
    void *context;

    char *program;
    struct service *service;
    unsigned starts;
    uint64_t started_ms;
    int output[2];
    uv_poll_t output_poll;
    char line[4096];
    size_t line_size;
};

/* Do not move the daemon after this. */
bool daemon_start(struct daemon *daemon, uv_loop_t *loop, struct supervisor *supervisor, struct err *err);
/* These three accept a daemon that was never started. */
void daemon_stop(struct daemon *daemon);
bool daemon_has_ended(const void *daemon);
/* The loop must run on before the daemon's memory is released. */
void daemon_close(struct daemon *daemon);
