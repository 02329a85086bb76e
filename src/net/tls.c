#include "net/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdio.h>

#define MAX_IDENTITY 128

struct Tls {
    SSL_CTX *context;
    Key key;
    char identity[MAX_IDENTITY]; /* empty in a server */
    int identity_slot;
};

static const Tls *tls_of(const SSL *connection)
{
    return SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection));
}

static void free_identity(void *connection, void *identity, CRYPTO_EX_DATA *data, int slot, long number,
                          void *pointer)
{
    OPENSSL_free(identity);
}

/* A caller may offer several identities. Only the one that it goes on to prove may be remembered, so
 * any but the first fails the handshake. */
static unsigned find_key(SSL *connection, const char *identity, unsigned char *key, unsigned room)
{
    const Tls *tls = tls_of(connection);
    const char *first = SSL_get_ex_data(connection, tls->identity_slot);
    if (!identity || room < sizeof(Key) || (first && strcmp(first, identity) != 0))
        return 0;
    if (!first) {
        char *copy = OPENSSL_strdup(identity);
        insist(copy && SSL_set_ex_data(connection, tls->identity_slot, copy));
    }
    Key derived = key_derive(&tls->key, identity);
    memcpy(key, &derived, sizeof derived);
    return sizeof derived;
}

static unsigned offer_key(SSL *connection, const char *hint, char *identity, unsigned identity_room,
                          unsigned char *key, unsigned room)
{
    const Tls *tls = tls_of(connection);
    if (room < sizeof(Key) || identity_room < sizeof tls->identity)
        return 0;
    memcpy(identity, tls->identity, sizeof tls->identity);
    memcpy(key, &tls->key, sizeof(Key));
    return sizeof(Key);
}

static Tls *tls_new(const SSL_METHOD *method, const Key *key)
{
    /* These would slow the start of every step, and a user's own OpenSSL settings are not meant for Roster.
     */
    insist(OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT |
                                OPENSSL_INIT_NO_LOAD_SSL_STRINGS | OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS,
                            NULL));
    Tls *tls = allocate(sizeof *tls);
    *tls = (Tls){.context = SSL_CTX_new(method), .key = *key};
    /* Keys given to these callbacks go with SHA-256. */
    insist(tls->context && SSL_CTX_set_app_data(tls->context, tls) &&
           SSL_CTX_set_min_proto_version(tls->context, TLS1_3_VERSION) &&
           SSL_CTX_set_ciphersuites(tls->context, "TLS_AES_128_GCM_SHA256") &&
           SSL_CTX_set_num_tickets(tls->context, 0));
    /* Left to itself, OpenSSL may settle on a curve that costs twenty times as much. */
    insist(SSL_CTX_set1_groups_list(tls->context, "X25519"));
    SSL_CTX_set_session_cache_mode(tls->context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(tls->context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(tls->context, SSL_MODE_RELEASE_BUFFERS); /* most of a large cluster's links are idle */
    return tls;
}

Tls *tls_server(const Key *parent)
{
    Tls *tls = tls_new(TLS_server_method(), parent);
    tls->identity_slot = SSL_get_ex_new_index(0, NULL, NULL, NULL, free_identity);
    insist(tls->identity_slot >= 0);
    SSL_CTX_set_psk_server_callback(tls->context, find_key);
    return tls;
}

Tls *tls_client(const char *identity, const Key *key)
{
    Tls *tls = tls_new(TLS_client_method(), key);
    snprintf(tls->identity, sizeof tls->identity, "%s", identity);
    SSL_CTX_set_psk_client_callback(tls->context, offer_key);
    SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER,
                       NULL); /* with no authority trusted, every certificate fails */
    return tls;
}

void tls_free(Tls *tls)
{
    if (!tls)
        return;
    SSL_CTX_free(tls->context);
    OPENSSL_cleanse(tls, sizeof *tls);
    free(tls);
}

Channel *tls_channel(Tls *tls, struct event_base *loop, int socket, const ChannelEvents *events, void *owner)
{
    SSL *connection = SSL_new(tls->context);
    insist(connection != NULL);
    enum bufferevent_ssl_state side = *tls->identity ? BUFFEREVENT_SSL_CONNECTING : BUFFEREVENT_SSL_ACCEPTING;
    return channel_new(bufferevent_openssl_socket_new(loop, socket, connection, side,
                                                      BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS),
                       events, owner);
}

const char *tls_identity(const Channel *channel)
{
    const SSL *connection = bufferevent_openssl_get_ssl(channel_stream(channel));
    return SSL_get_ex_data(connection, tls_of(connection)->identity_slot) ?: "";
}

bool tls_was_refused(const Channel *channel)
{
    for (unsigned long problem; (problem = bufferevent_get_openssl_error(channel_stream(channel)));) {
        int reason = ERR_GET_REASON(problem);
        if (reason == SSL_R_TLSV1_ALERT_DECRYPT_ERROR || reason == SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER)
            return true;
    }
    return false;
}
