/* status: the document that `shiftwork status --json` prints. It reads kept numbers, and counts no rows. The
 * caller owns every result. */
#pragma once

#include <jansson.h>

#include "coordinator/server/server.h"

struct status_view {
    struct store *store;
    const struct fleet *fleet;
    const struct server_state *running; /* NULL when the coordinator is stopped */
    const char *folder;
    uint64_t unix_ms;
};

json_t *status_document(const struct status_view *view);
/* The same without "workers" and "analyzers", whose size grows with the fleet. */
json_t *status_summary(const struct status_view *view);
/* From the database of a campaign whose coordinator is not running. NULL on failure. */
json_t *status_of_stopped(const char *folder, struct err *err);
/* For a coordinator that gave no answer: the usual keys, with zeros. */
json_t *status_of_unreachable(const char *why);
