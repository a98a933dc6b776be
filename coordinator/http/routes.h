/* routes: what each path answers. Nothing here changes the campaign, or takes time that grows with its
 * corpus. */
#pragma once

#include "coordinator/server/server.h"

struct site {
    struct store *store;
    const struct server *server;
    const char *folder;
};

struct web_request {
    const char *path;
    void *context;
    const char *(*argument)(void *context, const char *name); /* from the query; "" if it is not given */
    uint64_t deadline_ms;                                     /* monotonic; a search stops there */
};

struct answer {
    unsigned status;
    const char *type;
    void *body; /* the caller frees it */
    size_t size;
};

struct answer routes_answer(const struct site *site, const struct web_request *request);
struct answer answer_text(unsigned status, const char *text);
