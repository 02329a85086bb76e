/* The socket on which this machine's commands call. The kernel says who each caller is. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uthash.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/socket.h"
#include "base/system.h"
#include "base/tables.h"
#include "rosterd/agent_host.h"

#define MAX_CONNECTIONS 32768
#define SPARE_DESCRIPTORS 64
#define MAX_HELD_BYTES (64 * MIB)
/* Asking the name service costs more than the rest of a call. */
#define NAMES_KEPT SECONDS(10)

/* A user, and what their commands tie up here. */
typedef struct Customer {
    uid_t uid;
    size_t connections, held_bytes;
    Arena arena;
    Identity identity;
    Millis named;
    UT_hash_handle hh;
} Customer;

typedef struct Client {
    AgentHost *host;
    ClientId id;
    Channel *channel;
    Customer *customer;
    gid_t gid;
    size_t held_bytes; /* of its call or of the answer */
    bool is_calling;
    UT_hash_handle hh;
} Client;

static Customer *customer_for(AgentHost *host, uid_t uid)
{
    Customer *customer;
    HASH_FIND(hh, host->customers, &uid, sizeof uid, customer);
    if (!customer) {
        customer = allocate(sizeof *customer);
        *customer = (Customer){uid, .identity = IDENTITY__INIT};
        HASH_ADD(hh, host->customers, uid, sizeof uid, customer);
    }
    return customer;
}

static void customer_free(Customer *customer)
{
    arena_clear(&customer->arena);
    free(customer);
}

static Identity *identity_of(const Client *client)
{
    Customer *customer = client->customer;
    Identity *identity = &customer->identity;
    if (!customer->named || identity->gid != client->gid || steady_clock() > customer->named + NAMES_KEPT) {
        arena_clear(&customer->arena);
        identity->uid = customer->uid;
        identity->gid = client->gid;
        identity->user = user_name(&customer->arena, identity->uid);
        identity->group = group_name(&customer->arena, identity->gid);
        customer->named = steady_clock();
    }
    return identity;
}

static void hold(Client *client, size_t bytes)
{
    client->customer->held_bytes += bytes - client->held_bytes;
    client->held_bytes = bytes;
}

static void client_free(Client *client, void (*let_go)(Channel *))
{
    hold(client, 0);
    client->customer->connections--;
    let_go(client->channel);
    HASH_DELETE(hh, client->host->clients, client);
    free(client);
}

static void turn_away(Client *client, Refusal kind, char *why)
{
    Reply reply = REPLY__INIT;
    reply.refusal = kind;
    reply.message = why;
    channel_send_message(client->channel, &reply.base);
    agent_client_left(client->host->agent, client->id);
    client_free(client, channel_finish);
}

/* False if it has been turned away. */
static bool may_hold(Client *client, size_t bytes)
{
    hold(client, bytes);
    if (client->customer->held_bytes <= MAX_HELD_BYTES)
        return true;
    turn_away(client, REFUSAL__TRY_AGAIN,
              "your other commands on this machine have 64 MiB of calls and unread answers under way");
    return false;
}

static void on_announced(void *client, size_t length)
{
    may_hold(client, length);
}

static void on_drained(void *context)
{
    Client *client = context;
    if (!client->is_calling)
        hold(client, 0);
}

static void on_left(void *context, const char *why)
{
    Client *client = context;
    AgentHost *host = client->host;
    agent_client_left(host->agent, client->id);
    client_free(client, channel_close);
    host_carry_out_effects(host);
}

static void on_call(void *context, Bytes frame)
{
    SCRATCH(scratch);
    Client *client = context;
    AgentHost *host = client->host;
    Call *call = UNPACK(&scratch, call, frame);
    if (!call || client->is_calling || channel_backlog(client->channel)) {
        on_left(client, "it does not keep to the protocol");
        return;
    }
    if (!may_hold(client, frame.len))
        return;
    client->is_calling = true;
    call->host = uplink_own_host(&scratch, host);
    uplink_hurry(host);
    agent_called(host->agent, client->id, identity_of(client), call);
    host_carry_out_effects(host);
}

static void on_connection(void *context, int socket)
{
    static const ChannelEvents events = {NULL, on_call, on_left, MAX_CALL_BYTES, on_drained, on_announced};
    AgentHost *host = context;
    struct ucred peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0) {
        close_descriptor(&socket);
        return;
    }
    Client *client = allocate(sizeof *client);
    *client = (Client){.host = host,
                       .id = ++host->last_client,
                       .customer = customer_for(host, peer.uid),
                       .gid = peer.gid,
                       .channel = channel_on_socket(host->loop, socket, &events, client)};
    HASH_ADD(hh, host->clients, id, sizeof(ClientId), client);
    /* Nobody gets more than is left for the others. */
    size_t left = minus_or_zero(host->descriptors, HASH_COUNT(host->clients) + SPARE_DESCRIPTORS);
    if (++client->customer->connections > MIN(left, MAX_CONNECTIONS))
        turn_away(client, REFUSAL__OVER_LIMIT,
                  "you have as many commands waiting on this machine as one user may; let some of them end");
}

/* The new socket replaces the old in one step: a command that finds none concludes that the cluster is down.
 */
bool clients_open(AgentHost *host, Error *error)
{
    SCRATCH(scratch);
    const char *path = format(&scratch, NODE_SOCKET_PATH, host->directory, host->node),
               *draft = format(&scratch, "%s.new", path);
    host->descriptors = (size_t)sysconf(_SC_OPEN_MAX);
    int socket = unlink(draft) == 0 || errno == ENOENT ? unix_listen(draft, SOCK_NONBLOCK) : -1;
    if (socket >= 0)
        host->listener = listener_new(host->loop, socket, on_connection, host);
    return (socket >= 0 && chmod(draft, geteuid() == 0 ? 0666 : 0600) == 0 && rename(draft, path) == 0) ||
           fail(error, "cannot listen on %s: %m", path);
}

void clients_answer(AgentHost *host, ClientId id, Bytes reply)
{
    Client *client;
    HASH_FIND(hh, host->clients, &id, sizeof id, client);
    if (!client)
        return;
    client->is_calling = false;
    hold(client, reply.len);
    channel_send(client->channel, reply);
}

void clients_close(AgentHost *host)
{
    Client *client, *next;
    HASH_ITER (hh, host->clients, client, next)
        client_free(client, channel_close);
    HASH_FREE_ALL(host->customers, customer_free);
    listener_free(host->listener);
}
