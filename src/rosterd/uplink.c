/* The agent's link to the controller, dialled again whenever it breaks. */
#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "net/tcp.h"
#include "rosterd/agent_host.h"

#define FIRST_PAUSE 20
#define DOUBLINGS 6

void uplink_drop(AgentHost *host, const char *why)
{
    Uplink *uplink = &host->uplink;
    channel_close(uplink->channel);
    uplink->channel = NULL;
    if (!equal(why, uplink->last_trouble.message))
        log_line("%s", why);
    error_set(&uplink->last_trouble, REFUSAL__TRY_AGAIN, "%s", why);

    /* At random, so that a cluster's agents do not all come back at once. */
    Millis pause = FIRST_PAUSE << MIN(uplink->tries, DOUBLINGS);
    uint16_t chance;
    random_bytes(&chance, sizeof chance);
    timer_set(uplink->redial, pause / 2 + chance % pause);
    uplink->tries++;
}

static void lose(AgentHost *host, Refusal kind, const char *why)
{
    Error error;
    error_set(&error, kind, "no link to the controller%s%s: %s", *host->setup->join ? " at " : "",
              host->setup->join, why);
    agent_unlinked(host->agent, &error);
    uplink_drop(host, error.message);
    host_carry_out_effects(host);
}

static void on_broken(void *context, const char *why)
{
    AgentHost *host = context;
    if (*host->setup->join && tls_was_refused(host->uplink.channel))
        lose(host, REFUSAL__NOT_ADMITTED, "it does not accept this key");
    else
        lose(host, REFUSAL__TRY_AGAIN, why);
}

static void on_opened(void *context)
{
    AgentHost *host = context;
    agent_linked(host->agent);
    host_carry_out_effects(host);
}

static void on_order(void *context, Bytes frame)
{
    SCRATCH(scratch);
    AgentHost *host = context;
    const Order *order = UNPACK(&scratch, order, frame);
    if (!order) {
        lose(host, REFUSAL__TRY_AGAIN, "it sent a damaged message");
        return;
    }
    agent_ordered(host->agent, order);
    if (order->body_case == ORDER__BODY_WELCOME && agent_is_welcome(host->agent)) {
        log_line("connected to the controller");
        host->uplink.tries = 0;
        host->uplink.last_trouble = (Error){0};
    }
    host_carry_out_effects(host);
}

static void dial(int unused, short what, void *context)
{
    static const ChannelEvents events = {on_opened, on_order, on_broken, MAX_FRAME_BYTES, NULL};
    SCRATCH(scratch);
    AgentHost *host = context;
    Uplink *uplink = &host->uplink;
    uplink->dialled = steady_clock();
    const char *address = *host->setup->join
                              ? host->setup->join
                              : read_value(&scratch, format(&scratch, ADDRESS_PATH, host->directory));
    Error error = {.message = "it has not started"};
    int socket = address ? tcp_connect(address, uplink->tries, &error) : -1;
    if (socket < 0)
        lose(host, REFUSAL__TRY_AGAIN, error.message);
    else
        uplink->channel = tls_channel(uplink->tls, host->loop, socket, &events, host);
}

bool uplink_open(AgentHost *host, Error *error)
{
    SCRATCH(scratch);
    Credentials credentials = credentials_of(host->node, !*host->setup->join);
    const char *identity = credentials_format(&scratch, &credentials);
    Key key;
    if (!key_read(format(&scratch, credentials.at_home ? CLUSTER_KEY_PATH : NODE_KEY_PATH, host->directory),
                  &key, error))
        return false;
    if (credentials.at_home)
        key = key_derive(&key, identity);
    host->uplink = (Uplink){.tls = tls_client(identity, &key), .redial = timer_new(host->loop, dial, host)};
    timer_set(host->uplink.redial, 0);
    return true;
}

void uplink_send(AgentHost *host, Bytes report)
{
    if (host->uplink.channel)
        channel_send(host->uplink.channel, report);
}

char *uplink_own_host(Arena *arena, const AgentHost *host)
{
    if (!*host->setup->join)
        return tcp_host_of(arena, or_else(host->setup->listen, "127.0.0.1"));
    Error unlinked;
    const char *address =
        host->uplink.channel
            ? tcp_local_address(arena, bufferevent_getfd(channel_stream(host->uplink.channel)), &unlinked)
            : NULL;
    return tcp_host_of(arena, address ?: "");
}

void uplink_hurry(AgentHost *host)
{
    if (!host->uplink.channel)
        timer_set(host->uplink.redial, host->uplink.dialled + FIRST_PAUSE - steady_clock());
}

void uplink_close(AgentHost *host)
{
    channel_close(host->uplink.channel);
    if (host->uplink.redial)
        event_free(host->uplink.redial);
    tls_free(host->uplink.tls);
}
