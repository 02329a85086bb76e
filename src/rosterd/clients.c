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
#include "rosterd/agent_host.h"

typedef struct Client {
    AgentHost *host;
    ClientId id;
    Channel *channel;
    struct ucred peer;
    UT_hash_handle hh;
} Client;

static void client_free(Client *client)
{
    channel_close(client->channel);
    HASH_DELETE(hh, client->host->clients, client);
    free(client);
}

static void on_left(void *context, const char *why)
{
    Client *client = context;
    AgentHost *host = client->host;
    agent_client_left(host->agent, client->id);
    client_free(client);
    host_carry_out_effects(host);
}

static void on_call(void *context, Bytes frame)
{
    SCRATCH(scratch);
    Client *client = context;
    AgentHost *host = client->host;
    Call *call = UNPACK(&scratch, call, frame);
    if (!call || channel_backlog(client->channel)) {
        on_left(client, "it does not keep to the protocol");
        return;
    }
    Identity caller = IDENTITY__INIT;
    caller.uid = client->peer.uid;
    caller.gid = client->peer.gid;
    caller.user = user_name(&scratch, caller.uid);
    caller.group = group_name(&scratch, caller.gid);
    call->host = uplink_own_host(&scratch, host);
    uplink_hurry(host);
    agent_called(host->agent, client->id, &caller, call);
    host_carry_out_effects(host);
}

static void on_connection(void *context, int socket)
{
    static const ChannelEvents events = {NULL, on_call, on_left, MAX_CALL_BYTES, NULL};
    AgentHost *host = context;
    struct ucred peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0) {
        close_descriptor(&socket);
        return;
    }
    Client *client = allocate(sizeof *client);
    *client = (Client){.host = host,
                       .id = ++host->last_client,
                       .peer = peer,
                       .channel = channel_on_socket(host->loop, socket, &events, client)};
    HASH_ADD(hh, host->clients, id, sizeof(ClientId), client);
}

/* The new socket replaces the old in one step: a command that finds none concludes that the cluster is down.
 */
bool clients_open(AgentHost *host, Error *error)
{
    SCRATCH(scratch);
    const char *path = format(&scratch, NODE_SOCKET_PATH, host->directory, host->node),
               *draft = format(&scratch, "%s.new", path);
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
    if (client)
        channel_send(client->channel, reply);
}

void clients_close(AgentHost *host)
{
    Client *client, *next;
    HASH_ITER (hh, host->clients, client, next)
        client_free(client);
    listener_free(host->listener);
}
