/* Unix sockets, and frames for programs without an event loop. A frame is a 32-bit big-endian length
 * and then one packed message. */
#pragma once

#include "base/error.h"
#include "base/message.h"

/* Both take paths of any length, and return -1 with errno set on failure. `flags` are socket(2)'s. */
MUST_CHECK int unix_listen(const char *path, int flags);
MUST_CHECK int unix_connect(const char *path, int flags);

/* The same in the abstract namespace, where a name has no file and goes with its listener. Non-blocking. */
MUST_CHECK int abstract_listen(const char *name);
MUST_CHECK int abstract_connect(const char *name);

bool peer_is_same_user(int socket);

/* Over a socket that keeps messages apart. Those that are received are closed on exec. */
MUST_CHECK bool descriptors_send(int socket, const int *descriptors, size_t count);
MUST_CHECK bool descriptors_receive(int socket, int *descriptors, size_t count);

MUST_CHECK bool frame_send(int socket, const ProtobufCMessage *message, Error *error);
MUST_CHECK void *frame_receive(Arena *arena, int socket, const ProtobufCMessageDescriptor *type,
                               Error *error);
