/* heartbeat: shows a service manager that a daemon's loop is turning, whether or not its peers are there. It
 * touches a file, for Kubernetes' probes, and tells systemd when that has set NOTIFY_SOCKET. */
#pragma once

#include <uv.h>

#include "common/options.h"

struct heartbeat_settings {
    const char *file; /* or NULL */
};

extern const struct option_spec heartbeat_options[];

struct heartbeat;

/* Call it once the daemon is ready. It does not keep the loop running. The settings are borrowed. */
struct heartbeat *heartbeat_start(uv_loop_t *loop, const struct heartbeat_settings *settings);
/* The loop must run on to free it. Accepts NULL. */
void heartbeat_stop(struct heartbeat *heartbeat);
