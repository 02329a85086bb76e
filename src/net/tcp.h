/* TCP sockets. An address is HOST, HOST:PORT or [IPV6]:PORT. */
#pragma once

#include "base/error.h"

#define DEFAULT_PORT "7878"

/* Both return a non-blocking socket, or -1. A connection completes in the background; `attempt`
 * chooses among the host's addresses, so that repeated tries reach them all. */
MUST_CHECK int tcp_listen(const char *address, Error *error);
MUST_CHECK int tcp_connect(const char *address, unsigned attempt, Error *error);

/* No delay before small writes, and an error within about a minute if the peer has vanished. */
void tcp_tune(int socket);

/* For a peer that may rightly stop reading for long. One that has vanished is still noticed when idle. */
void tcp_allow_stalls(int socket);

/* With the brackets, if it has them. */
char *tcp_host_of(Arena *arena, const char *address);

/* Whether the host stands for every network. */
bool tcp_is_wildcard(const char *host);

/* Where a program on this machine reaches that socket. */
MUST_CHECK char *tcp_local_address(Arena *arena, int socket, Error *error);
