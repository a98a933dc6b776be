#include "coordinator/http/settings.h"

#include "coordinator/http/address.h"

const struct option_spec http_options[] = {
    {.name = "http",
     .type = OPTION_TEXT,
     .offset = offsetof(struct http_settings, address),
     .argument = "ADDR:PORT",
     .check = address_check,
     .help = "serve the campaign's web page, /metrics and /healthz there"},
    {.name = "http-host",
     .type = OPTION_LIST,
     .offset = offsetof(struct http_settings, hosts),
     .argument = "NAME",
     .help = "also answer to this name or address, as behind a proxy or NAT"},
    {0},
};

const struct option_spec http_token_options[] = {
    {.name = "http-token",
     .type = OPTION_TEXT,
     .offset = offsetof(struct http_settings, token),
     .argument = "TEXT",
     .help = "what every request must carry; needed beyond loopback, and best given as SHIFTWORK_HTTP_TOKEN"},
    {0},
};
