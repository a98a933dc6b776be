#include "coordinator/http/gate.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/memory.h"
#include "proto/digest.h"

struct gate gate_create(const struct http_settings *settings, const char *port)
{
    struct gate gate = {.settings = settings};
    gethostname(gate.machine, sizeof gate.machine - 1);
    authority_parse(settings->address, &gate.given);
    snprintf(gate.cookie_name, sizeof gate.cookie_name, "shiftwork-%s", port);
    if (settings->token) {
        /* A token may hold characters that a cookie may not. */
        struct digest digest = digest_of(bytes_of_text(settings->token));
        snprintf(gate.cookie_value, sizeof gate.cookie_value, "%s", digest_hex(&digest).text);
    }
    return gate;
}

static bool is_listed(struct option_list hosts, const char *host)
{
    struct authority listed;
    for (size_t i = 0; i < hosts.count; i++)
        if (strcasecmp(host, authority_parse(hosts.items[i], &listed) ? listed.host : hosts.items[i]) == 0)
            return true;
    return false;
}

/* The port is not compared, since a tunnel changes it. */
static bool names_us(const struct gate *gate, struct MHD_Connection *connection)
{
    const char *header = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);
    struct authority asked;
    if (!header || !authority_parse(header, &asked) || !*asked.host)
        return false;
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    return host_is_loopback(asked.host) || strcasecmp(asked.host, "localhost") == 0 ||
           strcasecmp(asked.host, gate->machine) == 0 || strcasecmp(asked.host, gate->given.host) == 0 ||
           is_listed(gate->settings->hosts, asked.host) ||
           strcasecmp(asked.host, authority_of_socket(fd).host) == 0;
}

/* In a time that says nothing of the secret. */
static bool is_secret(const char *offered, const char *secret)
{
    if (!offered)
        return false;
    struct digest a = digest_of(bytes_of_text(offered)), b = digest_of(bytes_of_text(secret));
    return sodium_memcmp(a.bytes, b.bytes, DIGEST_BYTES) == 0;
}

static bool has_token_in_header(struct MHD_Connection *connection, const char *token)
{
    static const char bearer[] = "Bearer ";
    const char *header =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_AUTHORIZATION);
    if (header && strncasecmp(header, bearer, strlen(bearer)) == 0)
        return is_secret(header + strlen(bearer), token);
    char *password = NULL;
    char *user = MHD_basic_auth_get_username_password(connection, &password);
    bool matches = is_secret(password, token);
    MHD_free(user);
    MHD_free(password);
    return matches;
}

/* A query's plus signs arrive as spaces. The caller frees the result. */
static char *with_plus_signs(const char *text)
{
    char *copy = must_format("%s", text ? text : "");
    for (char *space = copy; (space = strchr(space, ' '));)
        *space = '+';
    return copy;
}

static bool has_token_in_query(struct MHD_Connection *connection, const char *token)
{
    const char *argument = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "token");
    char *offered = with_plus_signs(argument), *wanted = with_plus_signs(token);
    bool matches = argument && is_secret(offered, wanted);
    free(offered);
    free(wanted);
    return matches;
}

enum admission gate_admit(const struct gate *gate, struct MHD_Connection *connection)
{
    const char *token = gate->settings->token;
    if (!names_us(gate, connection))
        return WRONG_HOST;
    if (!token)
        return ADMITTED;
    if (has_token_in_query(connection, token))
        return ADMITTED_BY_LINK;
    const char *cookie = MHD_lookup_connection_value(connection, MHD_COOKIE_KIND, gate->cookie_name);
    return is_secret(cookie, gate->cookie_value) || has_token_in_header(connection, token) ? ADMITTED
                                                                                           : WRONG_TOKEN;
}
