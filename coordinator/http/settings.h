/* settings: where the web page is served, and to whom. */
#pragma once

#include "common/options.h"

struct http_settings {
    const char *address;      /* NULL: nothing is served */
    const char *token;        /* NULL: none is asked for, which only loopback allows */
    struct option_list hosts; /* Host names beside the machine's own */
};

/* The flags for a struct http_settings. The token's is apart, as it must stay off a child's command line. */
extern const struct option_spec http_options[];
extern const struct option_spec http_token_options[];
