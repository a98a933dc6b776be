/* add_request: answers the "add" and "added" requests of docs/protocol.md. The caller owns the reply; on
 * failure it is NULL, and *err is set. */
#pragma once

#include "coordinator/server/server.h"

/* `store` is the server's. */
json_t *add_request_when_running(struct server *server, struct store *store, const json_t *arguments,
                                 struct err *err);
/* Takes the state folder's lock for as long as it needs. */
json_t *add_request_when_stopped(const char *folder, const json_t *arguments, struct err *err);
/* What the analyzers have made of some added inputs. */
json_t *add_request_outcomes(const struct server *server, struct store *store, const json_t *arguments);
