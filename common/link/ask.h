/* ask: one request to a running coordinator, for commands that have no loop of their own. */
#pragma once

#include <jansson.h>

#include "common/link/link.h"

/* Waits for the reply, for SILENCE_LIMIT_MS at most. `arguments` may be NULL. The caller owns the result. On
 * failure: NULL, and *err is set; its code is ECONNREFUSED or ECONNRESET if the coordinator is not there. */
json_t *ask_coordinator(const struct link_settings *settings, const char *verb, const json_t *arguments,
                        struct err *err);
