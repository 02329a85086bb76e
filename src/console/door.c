/* Where runners call: over TLS from other machines, and over a Unix socket from this one. */
#include "base/file.h"
#include "base/socket.h"
#include "base/system.h"
#include "console/state.h"
#include "net/tcp.h"

#define MAX_STRANGERS 1024

/* Anyone can call, so one that has gone without proving itself leaves its place to the next. NULL if too many
 * are still trying. */
static Remote *add_caller(Console *console)
{
    size_t unproved = 0;
    for (size_t i = 0; i < console->caller_count; i++) {
        Remote *caller = console->callers[i];
        if (!caller->is_known && !caller->channel)
            return caller;
        unproved += !caller->is_known;
    }
    if (unproved >= console->watching->step->n_shares + MAX_STRANGERS)
        return NULL;
    Remote *remote = arena_allocate(console->arena, sizeof *remote);
    remote->console = console;
    APPEND(console->arena, console->callers, console->caller_count, remote);
    return remote;
}

static void on_opened(void *context)
{
    Remote *remote = context;
    console_admit(remote, remote->console->tls_module->identity(remote->channel));
}

static void on_far_connection(void *context, int socket)
{
    static const ChannelEvents events = {on_opened, console_hear, console_lose, MAX_FRAME_BYTES, NULL};
    Console *console = context;
    Error error;
    if (!console->tls_module && !(console->tls_module = tls_module_load(&error))) {
        close_descriptor(&socket);
        console_fail(console, error.message);
        return;
    }
    Remote *remote = add_caller(console);
    if (!remote) {
        close_descriptor(&socket);
        return;
    }
    tcp_tune(socket);
    tcp_allow_stalls(socket);
    console->tls = console->tls ?: console->tls_module->server(&console->key);
    remote->channel = console->tls_module->channel(console->tls, console->loop, socket, &events, remote);
}

static void on_local_connection(void *context, int socket)
{
    static const ChannelEvents events = {NULL, console_hear, console_lose, MAX_FRAME_BYTES, NULL};
    Console *console = context;
    Remote *remote = peer_is_same_user(socket) ? add_caller(console) : NULL;
    if (!remote) {
        close_descriptor(&socket);
        return;
    }
    remote->channel = channel_on_socket(console->loop, socket, &events, remote);
}

Rendezvous *door_open(Console *console, const char *host, Error *error)
{
    Arena *arena = console->arena;
    Rendezvous *rendezvous = NEW(arena, rendezvous);
    allow_many_descriptors();
    random_bytes(&console->key, sizeof console->key);
    rendezvous->key = (Bytes){sizeof console->key, console->key.bytes};
    rendezvous->local_name = format(arena, "roster-step-%s", unique_token(arena));
    int local = abstract_listen(rendezvous->local_name);
    if (local < 0)
        return fail_null(error, "cannot make a socket: %m");
    console->listeners[0] = listener_new(console->loop, local, on_local_connection, console);

    int far = tcp_listen(format(arena, "%s:0", host), error);
    if (far < 0)
        return NULL;
    console->listeners[1] = listener_new(console->loop, far, on_far_connection, console);
    char *address = tcp_local_address(arena, far, error);
    if (!address)
        return NULL;
    rendezvous->address = tcp_is_wildcard(host) ? strrchr(address, ':') : address;
    return rendezvous;
}

void door_close(Console *console)
{
    for (size_t i = 0; i < LENGTH(console->listeners); i++) {
        listener_free(console->listeners[i]);
        console->listeners[i] = NULL;
    }
}
