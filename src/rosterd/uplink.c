/* The agent's link to the controller, dialled again whenever it breaks. */
#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "net/tcp.h"
#include "rosterd/agent_host.h"

#define FIRST_PAUSE 20
#define DOUBLINGS 6
/* Where there are others to try, for a controller that has been stopped to get through the handshake. */
#define SHORT_PATIENCE SECONDS(2)

static Strings addresses_of(Arena *arena, const AgentHost *host)
{
    Strings all = split(
        arena,
        or_else(host->setup->join, read_value(arena, format(arena, ADDRESS_PATH, host->directory)) ?: ""),
        ",");
    for (size_t i = 0; i < host->uplink.controllers.count; i++)
        if (!strings_contain(all, host->uplink.controllers.items[i]))
            strings_add(arena, &all, host->uplink.controllers.items[i]);
    return all;
}

static unsigned rounds_tried(const AgentHost *host)
{
    return host->uplink.tries / (unsigned)MAX(host->uplink.controllers.count, 1);
}

static void tick(int unused, short what, void *context)
{
    AgentHost *host = context;
    Millis now = steady_clock(), next = agent_tick(host->agent, now);
    if (next != NEVER)
        timer_set(host->uplink.tick, next - now);
    host_carry_out_effects(host);
}

/* If this fails, jobs that have leases end, which is the safe side. */
void uplink_heard(AgentHost *host, Millis time)
{
    SCRATCH(scratch);
    Error error;
    if (!write_file(host->assignment.heard, bytes_of(format(&scratch, "%" PRId64, time)), 0600, SURVIVE_CRASH,
                    &error))
        log_line("%s", error.message);
    timer_set(host->uplink.tick, 0);
}

static void learn_controllers(AgentHost *host, const char *list)
{
    arena_clear(&host->uplink.arena);
    host->uplink.controllers = split(&host->uplink.arena, list, ",");
}

static void remember_controllers(AgentHost *host, const Controllers *controllers)
{
    SCRATCH(scratch);
    Error error;
    const char *list = strings_join(&scratch, STRINGS_OF(controllers, addresses), ",");
    if (equal(list, strings_join(&scratch, host->uplink.controllers, ",")))
        return;
    learn_controllers(host, list);
    if (!write_file(format(&scratch, CONTROLLERS_PATH, host->directory, host->node), bytes_of(list), 0644,
                    SURVIVE_POWER_CUT, &error))
        log_line("%s", error.message);
}

void uplink_drop(AgentHost *host, const char *why)
{
    Uplink *uplink = &host->uplink;
    channel_close(uplink->channel);
    uplink->channel = NULL;
    if (!equal(why, uplink->last_trouble.message))
        log_line("%s", why);
    error_set(&uplink->last_trouble, REFUSAL__TRY_AGAIN, "%s", why);

    /* At random, so that a cluster's agents do not all come back at once. */
    Millis pause = (FIRST_PAUSE << MIN(uplink->tries, DOUBLINGS)) / (Millis)MAX(uplink->controllers.count, 1);
    uint16_t chance;
    random_bytes(&chance, sizeof chance);
    timer_set(uplink->redial, pause / 2 + chance % pause);
    uplink->tries++;
    uplink->turn++;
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
    agent_tick(host->agent, steady_clock());
    agent_linked(host->agent);
    tick(0, 0, host);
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
    if (order->body_case == ORDER__BODY_CONTROLLERS)
        remember_controllers(host, order->controllers);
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
    Strings addresses = addresses_of(&scratch, host);
    Error error = {.message = "it has not started"};
    int socket = addresses.count ? tcp_connect(addresses.items[uplink->turn % addresses.count],
                                               uplink->tries / (unsigned)addresses.count, &error)
                                 : -1;
    if (socket < 0) {
        lose(host, REFUSAL__TRY_AGAIN, error.message);
        return;
    }
    uplink->channel = tls_channel(uplink->tls, host->loop, socket, &events, host);
    if (addresses.count > 1)
        channel_open_within(uplink->channel, SHORT_PATIENCE * (1 + MIN(rounds_tried(host) / 8, 4)));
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
    host->uplink = (Uplink){.tls = tls_client(identity, &key),
                            .redial = timer_new(host->loop, dial, host),
                            .tick = timer_new(host->loop, tick, host)};
    learn_controllers(
        host, read_value(&scratch, format(&scratch, CONTROLLERS_PATH, host->directory, host->node)) ?: "");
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
    if (!*host->setup->join) {
        char *own = tcp_host_of(arena, or_else(host->setup->listen, "127.0.0.1"));
        /* Every network stands for the controller's machine, which with standbys is not one. */
        return tcp_is_wildcard(own) && host->uplink.controllers.count ? short_host_name(arena) : own;
    }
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
    if (host->uplink.redial) {
        event_free(host->uplink.redial);
        event_free(host->uplink.tick);
    }
    arena_clear(&host->uplink.arena);
    tls_free(host->uplink.tls);
}
