/* http: the read-only web server, on the coordinator's loop and with no threads. It works in short turns, so
 * that no number of visitors keeps the coordinator from its nodes. */
#pragma once

#include <uv.h>

#include "coordinator/http/routes.h"
#include "coordinator/http/settings.h"

struct http;

/* The settings, and what `site` points to, are borrowed until http_stop(). On failure: NULL, and *err is set.
 */
struct http *http_start(uv_loop_t *loop, const struct http_settings *settings, const struct site *site,
                        struct err *err);
/* The loop must run on to free the rest. Accepts NULL. */
void http_stop(struct http *http);
/* The page's, with the port that it got. */
const char *http_address(const struct http *http);
