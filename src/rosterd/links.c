/* The controller's ends of its agents' links. */
#include <utlist.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "base/tables.h"
#include "net/tcp.h"
#include "rosterd/controller_host.h"

/* Anyone who can reach the port can begin one. At the limit, the oldest gives way. */
#define MAX_HANDSHAKES 4096

typedef struct AgentLink {
    ControllerHost *host;
    PeerId id;
    Channel *channel;
    bool is_unproved;
    struct AgentLink *prev, *next;
    UT_hash_handle hh;
} AgentLink;

static AgentLink *find_link(const ControllerHost *host, PeerId id)
{
    AgentLink *link;
    HASH_FIND(hh, host->links, &id, sizeof id, link);
    return link;
}

static void end_handshake(AgentLink *link)
{
    DL_DELETE(link->host->handshakes, link);
    link->host->handshake_count--;
    link->is_unproved = false;
}

static void drop(AgentLink *link, void (*let_go)(Channel *))
{
    ControllerHost *host = link->host;
    if (link->is_unproved) {
        end_handshake(link);
    } else if (host->controller) {
        controller_disconnected(host->controller, link->id, host_now(host));
        turns_end_soon(host);
    }
    let_go(link->channel);
    HASH_DELETE(hh, host->links, link);
    free(link);
}

void links_drop_all(ControllerHost *host, void (*let_go)(Channel *))
{
    AgentLink *link, *next;
    HASH_ITER (hh, host->links, link, next)
        drop(link, link->is_unproved ? channel_close : let_go);
}

static void tell_controllers(const AgentLink *link)
{
    Controllers controllers = CONTROLLERS__INIT;
    SET_STRINGS_OF(&controllers, addresses, link->host->controllers);
    if (controllers.n_addresses && !link->is_unproved)
        channel_send_message(link->channel, &ORDER(CONTROLLERS, .controllers = &controllers)->base);
}

void links_tell_controllers(const ControllerHost *host)
{
    for (const AgentLink *link = host->links; link; link = link->hh.next)
        tell_controllers(link);
}

static void on_opened(void *context)
{
    AgentLink *link = context;
    Credentials credentials;
    if (!credentials_parse(tls_identity(link->channel), &credentials)) {
        drop(link, channel_close);
        return;
    }
    end_handshake(link);
    tell_controllers(link);
    if (link->host->controller)
        controller_connected(link->host->controller, link->id, &credentials);
}

static void on_broken(void *link, const char *why)
{
    drop(link, channel_close);
}

static void turn_away(AgentLink *link)
{
    SCRATCH(scratch);
    Rejection rejection = REJECTION__INIT;
    rejection.message = format(&scratch, "the controller on %s is not serving: %s", short_host_name(&scratch),
                               link->host->why_absent.message);
    rejection.temporary = true;
    channel_send_message(link->channel, &ORDER(REJECTION, .rejection = &rejection)->base);
    drop(link, channel_finish);
}

static void on_report(void *context, Bytes frame)
{
    SCRATCH(scratch);
    AgentLink *link = context;
    ControllerHost *host = link->host;
    const Report *report = UNPACK(&scratch, report, frame);
    if (!report) {
        drop(link, channel_close);
    } else if (!host->controller) {
        turn_away(link);
    } else {
        controller_received(host->controller, link->id, report, host_now(host));
        turns_end_soon(host);
    }
}

static void on_connection(void *context, int socket)
{
    static const ChannelEvents events = {on_opened, on_report, on_broken, MAX_FRAME_BYTES, NULL};
    ControllerHost *host = context;
    tcp_tune(socket);
    AgentLink *link = allocate(sizeof *link);
    *link =
        (AgentLink){host, ++host->last_peer, tls_channel(host->tls, host->loop, socket, &events, link), true};
    HASH_ADD(hh, host->links, id, sizeof(PeerId), link);
    DL_APPEND(host->handshakes, link);
    if (++host->handshake_count > MAX_HANDSHAKES)
        drop(host->handshakes, channel_close);
}

void links_send(ControllerHost *host, const Outgoing *outgoing)
{
    AgentLink *link = find_link(host, outgoing->peer);
    if (link)
        channel_send(link->channel, outgoing->order);
    if (link && outgoing->then_close)
        drop(link, channel_finish);
}

void links_ask_to_retry(const ControllerHost *host, PeerId peer, uint64_t call, const Error *why)
{
    SCRATCH(scratch);
    const AgentLink *link = find_link(host, peer);
    Reply reply = REPLY__INIT;
    reply.refusal = REFUSAL__TRY_AGAIN;
    reply.message = (char *)why->message;
    Answer answer = ANSWER__INIT;
    answer.call = call;
    answer.reply = message_pack(&scratch, &reply.base);
    if (link && call)
        channel_send_message(link->channel, &ORDER(ANSWER, .answer = &answer)->base);
}

const char *links_open(Arena *arena, ControllerHost *host, const char *directory, const Setup *setup,
                       Error *error)
{
    Key key;
    const char *wanted = or_else(setup->listen, "127.0.0.1:0");
    int socket =
        key_read(format(arena, CLUSTER_KEY_PATH, directory), &key, error) ? tcp_listen(wanted, error) : -1;
    if (socket < 0)
        return NULL;
    host->tls = tls_server(&key);
    host->listener = listener_new(host->loop, socket, on_connection, host);
    const char *address = tcp_local_address(arena, socket, error);
    if (!address ||
        !write_file(format(arena, ADDRESS_PATH, directory), bytes_of(address), 0644, SURVIVE_CRASH, error))
        return NULL;
    return tcp_is_wildcard(tcp_host_of(arena, wanted))
               ? format(arena, "%s%s", short_host_name(arena), strrchr(address, ':'))
               : address;
}
