/* TLS 1.3 with pre-shared keys. Each side proves that it has the key of the identity that the caller
 * names. There are no certificates, and none is accepted. */
#pragma once

#include "net/channel.h"
#include "net/key.h"

typedef struct Tls Tls;

/* Accepts any identity whose key is derived from `parent`. */
Tls *tls_server(const Key *parent);
Tls *tls_client(const char *identity, const Key *key);
void tls_free(Tls *tls);

/* Takes ownership of a TCP socket. `events->opened` follows the handshake. */
Channel *tls_channel(Tls *tls, struct event_base *loop, int socket, const ChannelEvents *events, void *owner);

/* What the caller of an opened server channel has proved to be. */
const char *tls_identity(const Channel *channel);

/* Whether a channel broke because the other side would not take the key. */
bool tls_was_refused(const Channel *channel);
