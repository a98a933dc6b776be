/* link: a session with the coordinator, over ZeroMQ on a libuv loop. Use it from the loop's thread only. */
#pragma once

#include <uv.h>

#include "common/link/session.h"
#include "common/options.h"

struct link_settings {
    const char *endpoint; /* tcp://HOST:PORT, HOST:PORT or ipc://PATH (of any length) */
    const char *key_path; /* needed for TCP */
    const char *name;     /* NULL: the host name */
};

/* --connect (required), --key and --name, for a struct link_settings. */
extern const struct option_spec link_options[];

struct link;

/* Fills in the hello's name and incarnation. Fails only for a bad endpoint or key file: the coordinator need
 * not be there yet. No callback comes before this returns. */
struct link *link_open(uv_loop_t *loop, const struct link_settings *settings, const struct hello *hello,
                       struct session_handler handler, struct err *err);
struct session *link_session(struct link *link);
/* Says goodbye. No callback comes after this, which may be called from one. The loop must run on to free the
 * link. Accepts NULL. */
void link_close(struct link *link);
