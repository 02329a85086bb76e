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

/* Where a program on this machine reaches that listening socket. */
MUST_CHECK char *tcp_local_address(Arena *arena, int socket, Error *error);
