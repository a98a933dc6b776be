/* gate: who may read the page. Checking Host keeps another site from reading it through a visitor's browser,
 * by pointing a name of its own at this address. */
#pragma once

#include <microhttpd.h>

#include "coordinator/http/address.h"

struct gate {
    const struct http_settings *settings; /* borrowed */
    char machine[256];                    /* the host name */
    struct authority given;               /* --http as it was typed */
    char cookie_name[32];                 /* cookies ignore ports, so the name holds ours */
    char cookie_value[65];
};

enum admission {
    ADMITTED,
    ADMITTED_BY_LINK, /* the token is in the URL: it should be traded for the cookie */
    WRONG_HOST,
    WRONG_TOKEN,
};

struct gate gate_create(const struct http_settings *settings, const char *port);
enum admission gate_admit(const struct gate *gate, struct MHD_Connection *connection);
