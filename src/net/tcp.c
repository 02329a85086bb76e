#include "net/tcp.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include "base/file.h"
#include "base/units.h"

static struct addrinfo *resolve(const char *address, Error *error)
{
    SCRATCH(scratch);
    char *rest = copy_text(&scratch, address + (*address == '['));
    const char *host = strsep(&rest, *address == '[' ? "]" : ":");
    const char *port = or_else(rest ? rest + (*address == '[' && *rest == ':') : NULL, DEFAULT_PORT);
    uint32_t number;
    if (!parse_count(port, 0, UINT16_MAX, &number, error))
        return fail_null(error, "bad port in the address %s: %s", address, error->message);
    struct addrinfo *found;
    int problem = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    return problem ? fail_null(error, "cannot find the host \"%s\": %s", host, gai_strerror(problem)) : found;
}

static bool set_option(int socket, int level, int name, int value)
{
    return setsockopt(socket, level, name, &value, sizeof value) == 0;
}

static int new_socket(const struct addrinfo *address)
{
    return socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

void tcp_tune(int socket)
{
    static const struct {
        int level, name, value;
    } options[] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},          {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 20},        {IPPROTO_TCP, TCP_KEEPINTVL, 10},
        {IPPROTO_TCP, TCP_USER_TIMEOUT, 60000},
    };
    /* One fails only on a socket that has already broken, which its next read reports. */
    for (size_t i = 0;
         i < LENGTH(options) && set_option(socket, options[i].level, options[i].name, options[i].value);)
        i++;
}

void tcp_allow_stalls(int socket)
{
    if (set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, 0))
        set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 4);
}

int tcp_listen(const char *address, Error *error)
{
    struct addrinfo *found = resolve(address, error);
    if (!found)
        return -1;
    int made = new_socket(found);
    if (made < 0 || !set_option(made, SOL_SOCKET, SO_REUSEADDR, 1) ||
        bind(made, found->ai_addr, found->ai_addrlen) != 0 || listen(made, SOMAXCONN) != 0) {
        error_set(error, REFUSAL__INVALID, "cannot listen on %s: %m", address);
        close_descriptor(&made);
        made = -1;
    }
    freeaddrinfo(found);
    return made;
}

int tcp_connect(const char *address, unsigned attempt, Error *error)
{
    struct addrinfo *found = resolve(address, error);
    if (!found)
        return -1;
    const struct addrinfo *chosen = found;
    for (attempt %= 64; attempt; attempt--)
        chosen = chosen->ai_next ?: found;
    int made = new_socket(chosen);
    if (made < 0 || (connect(made, chosen->ai_addr, chosen->ai_addrlen) != 0 && errno != EINPROGRESS)) {
        error_set(error, REFUSAL__INVALID, "%m");
        close_descriptor(&made);
        made = -1;
    } else {
        tcp_tune(made);
    }
    freeaddrinfo(found);
    return made;
}

char *tcp_host_of(Arena *arena, const char *address)
{
    return copy_bytes(arena, address,
                      *address == '[' ? MIN(strcspn(address, "]") + 1, strlen(address))
                                      : strcspn(address, ":"));
}

bool tcp_is_wildcard(const char *host)
{
    return equal(host, "0.0.0.0") || equal(host, "::") || equal(host, "[::]");
}

char *tcp_local_address(Arena *arena, int socket, Error *error)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(socket, (struct sockaddr *)&address, &length) != 0 ||
        getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return fail_null(error, "cannot read a socket's address: %m");
    if (tcp_is_wildcard(host))
        return format(arena, "127.0.0.1:%s", port);
    return strchr(host, ':') ? format(arena, "[%s]:%s", host, port) : format(arena, "%s:%s", host, port);
}
