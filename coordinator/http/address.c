#include "coordinator/http/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool authority_parse(const char *text, struct authority *authority)
{
    bool is_bracketed = *text == '[';
    const char *host = text + is_bracketed;
    size_t host_size = strcspn(host, is_bracketed ? "]" : ":");
    if (host_size >= sizeof authority->host || (is_bracketed && host[host_size] != ']'))
        return false;
    const char *port = host + host_size + is_bracketed;
    if (*port && *port++ != ':')
        return false;
    size_t port_size = strspn(port, "0123456789");
    if (port[port_size] || port_size >= sizeof authority->port || strtoul(port, NULL, 10) > UINT16_MAX)
        return false;
    *authority = (struct authority){0};
    memcpy(authority->host, host, host_size);
    memcpy(authority->port, port, port_size);
    return true;
}

static struct authority authority_of(const struct sockaddr *address, socklen_t size)
{
    static const char mapped[] = "::ffff:"; /* an IPv4 address, as an IPv6 socket gives it */
    struct authority authority = {0};
    getnameinfo(address, size, authority.host, sizeof authority.host, authority.port, sizeof authority.port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    if (strncmp(authority.host, mapped, strlen(mapped)) == 0 && strchr(authority.host, '.'))
        memmove(authority.host, authority.host + strlen(mapped), sizeof authority.host - strlen(mapped));
    return authority;
}

struct authority authority_of_socket(int fd)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    if (getsockname(fd, (struct sockaddr *)&address, &size) != 0)
        return (struct authority){0};
    return authority_of((struct sockaddr *)&address, size);
}

bool host_is_loopback(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

static bool parse_whole(const char *text, struct authority *authority, struct err *err)
{
    if (authority_parse(text, authority) && *authority->host && *authority->port)
        return true;
    err_set(err, "that is not an address and a port");
    return err_fix(err, "write it like 127.0.0.1:8080 or [::1]:8080");
}

bool address_check(const char *text, struct err *err)
{
    struct authority authority;
    return parse_whole(text, &authority, err);
}

static bool resolve(const char *text, struct addrinfo **found, struct err *err)
{
    struct authority authority;
    if (!parse_whole(text, &authority, err))
        return false;
    /* Many clients try only the IPv4 address of this name. */
    const char *host = strcmp(authority.host, "localhost") == 0 ? "127.0.0.1" : authority.host;
    int status = getaddrinfo(host, authority.port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, found);
    if (status == 0)
        return true;
    err_set(err, "%s", gai_strerror(status));
    return err_fix(err, "give one of this machine's addresses, such as 127.0.0.1:%s", authority.port);
}

static bool check_token(const struct addrinfo *address, const char *token, struct err *err)
{
    if (token ? *token != '\0' : host_is_loopback(authority_of(address->ai_addr, address->ai_addrlen).host))
        return true;
    err_set(err, "%s",
            token ? "the token is empty"
                  : "other machines could read the crashes there, so it needs a token");
    return err_fix(err,
                   "set SHIFTWORK_HTTP_TOKEN or --http-token to a long random text, or serve on 127.0.0.1");
}

static int listen_at(const struct addrinfo *address, struct err *err)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int code = errno;
    if (fd >= 0)
        close(fd);
    err_record(err, code, "listen");
    err_add_fix(err, "%s",
                code == EADDRNOTAVAIL ? "give one of this machine's addresses"
                : code == EACCES      ? "choose a port above 1023"
                                      : "choose another port, or stop what uses this one");
    return -1;
}

int address_listen(const struct http_settings *settings, struct err *err)
{
    struct addrinfo *address = NULL;
    int fd = -1;
    if (resolve(settings->address, &address, err) && check_token(address, settings->token, err))
        fd = listen_at(address, err);
    if (address)
        freeaddrinfo(address);
    if (fd < 0)
        err_add_context(err, "--http %s", settings->address);
    return fd;
}
