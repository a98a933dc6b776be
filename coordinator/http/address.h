/* address: names, addresses and the listening socket. */
#pragma once

#include <sys/socket.h>

#include "coordinator/http/settings.h"

struct authority {
    char host[256]; /* without brackets */
    char port[6];   /* may be empty */
};

/* Splits "name", "name:80", "[::1]" or "[::1]:80". */
bool authority_parse(const char *text, struct authority *authority);
/* The numeric form of a socket's own address; empty on failure. */
struct authority authority_of_socket(int fd);
/* Whether this is a numeric loopback address. */
bool host_is_loopback(const char *host);

/* Whether this has the form of --http. */
bool address_check(const char *text, struct err *err);
/* Returns the listening descriptor, or -1. It refuses an address beyond loopback unless there is a token. */
int address_listen(const struct http_settings *settings, struct err *err);
