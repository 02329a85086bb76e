/* TLS for programs that often do without it. Loading OpenSSL takes as long as the rest of their start. */
#pragma once

#include "net/tls.h"

#define TLS_MODULE "roster-tls.so"

/* These are the functions of net/tls.h and net/key.h. */
typedef struct {
    __typeof__(tls_server) *server;
    __typeof__(tls_client) *client;
    __typeof__(tls_free) *free;
    __typeof__(tls_channel) *channel;
    __typeof__(tls_identity) *identity;
    __typeof__(key_derive) *derive;
} TlsModule;

/* From beside the running program. It is never unloaded. */
MUST_CHECK const TlsModule *tls_module_load(Error *error);
