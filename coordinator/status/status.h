/* status: the document that `shiftwork status --json` prints. It reads kept numbers, and counts no rows. */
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

/* The caller owns both results. */
json_t *status_document(const struct status_view *view);
/* From the database of a campaign whose coordinator is not running. NULL on failure. */
json_t *status_of_stopped(const char *folder, struct err *err);
