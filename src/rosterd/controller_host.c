/* The controller's surroundings: links from agents, the store and the clock. */
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "base/typed.h"
#include "controller/controller.h"
#include "launch/account.h"
#include "net/loop.h"
#include "net/tcp.h"
#include "net/tls.h"
#include "rosterd/daemon.h"
#include "rosterd/mailer.h"
#include "store/store.h"

typedef struct Host Host;

typedef struct {
    Host *host;
    PeerId id;
    Channel *channel;
    UT_hash_handle hh;
} Connection;

struct Host {
    struct event_base *loop;
    struct event *turn;
    Tls *tls;
    Store *store;
    Mailer *mailer;
    Controller *controller;
    uid_t owner;
    Connection *connections;
    PeerId last_peer;
    bool failed;
    Error failure;
};

/* Runs after every other event that is ready, so that one commit covers them all. */
static void end_turn_soon(Host *host)
{
    event_active(host->turn, EV_TIMEOUT, 0);
}

static void disconnect(Connection *connection, void (*let_go)(Channel *))
{
    Host *host = connection->host;
    controller_disconnected(host->controller, connection->id, wall_clock());
    end_turn_soon(host);
    let_go(connection->channel);
    HASH_DELETE(hh, host->connections, connection);
    free(connection);
}

static void disconnect_all(Host *host, void (*let_go)(Channel *))
{
    Connection *connection, *next;
    HASH_ITER (hh, host->connections, connection, next)
        disconnect(connection, let_go);
}

static void on_opened(void *context)
{
    Connection *connection = context;
    Credentials credentials;
    if (credentials_parse(tls_identity(connection->channel), &credentials))
        controller_connected(connection->host->controller, connection->id, &credentials);
    else
        disconnect(connection, channel_close);
}

static void on_broken(void *connection, const char *why)
{
    disconnect(connection, channel_close);
}

static void on_report(void *context, Bytes frame)
{
    SCRATCH(scratch);
    Connection *connection = context;
    const Report *report = UNPACK(&scratch, report, frame);
    if (!report) {
        disconnect(connection, channel_close);
        return;
    }
    controller_received(connection->host->controller, connection->id, report, wall_clock());
    end_turn_soon(connection->host);
}

static void on_connection(void *context, int socket)
{
    static const ChannelEvents events = {on_opened, on_report, on_broken, MAX_FRAME_BYTES, NULL};
    Host *host = context;
    tcp_tune(socket);
    Connection *connection = allocate(sizeof *connection);
    *connection = (Connection){.host = host,
                               .id = ++host->last_peer,
                               .channel = tls_channel(host->tls, host->loop, socket, &events, connection)};
    HASH_ADD(hh, host->connections, id, sizeof(PeerId), connection);
}

static Connection *find_connection(const Host *host, PeerId id)
{
    Connection *connection;
    HASH_FIND(hh, host->connections, &id, sizeof id, connection);
    return connection;
}

static bool restore_rows(void *controller, const Rows *rows, Error *error)
{
    return controller_restore(controller, rows, error);
}

static bool load(Host *host, Error *error)
{
    Tenure tenure;
    if (!store_tenure(host->store, &tenure, error))
        return false;
    controller_free(host->controller);
    host->controller = controller_new(&tenure, host->owner, wall_clock());
    if (!mailer_is_installed())
        controller_lacks_mailer(host->controller);
    return store_load(host->store, restore_rows, host->controller, error);
}

static void ask_to_retry(const Host *host, PeerId peer, uint64_t call, Error *why)
{
    SCRATCH(scratch);
    const Connection *connection = find_connection(host, peer);
    Reply reply = REPLY__INIT;
    reply.refusal = REFUSAL__TRY_AGAIN;
    reply.message = why->message;
    Answer answer = ANSWER__INIT;
    answer.call = call;
    answer.reply = message_pack(&scratch, &reply.base);
    if (connection && call)
        channel_send_message(connection->channel, &ORDER(ANSWER, .answer = &answer)->base);
}

/* Memory is ahead of the store, so it is thrown away. The agents' greetings bring back what they know. */
static void start_over(Host *host, const Turn *turn, Error *why)
{
    log_line("%s", why->message);
    for (size_t i = 0; i < turn->outgoing_count; i++)
        ask_to_retry(host, turn->outgoing[i].peer, turn->outgoing[i].call, why);
    disconnect_all(host, channel_finish);
    event_del(host->turn);
    timer_set(host->turn, SECONDS(1));
    host->failed = !load(host, &host->failure);
    if (host->failed)
        event_base_loopbreak(host->loop);
}

static void recall(Host *host, const Recall *wanted)
{
    SCRATCH(scratch);
    Error error;
    const Rows *found = store_search(host->store, &scratch, wanted->search, &error);
    if (found)
        controller_recalled(host->controller, wanted, found, wall_clock());
    else
        ask_to_retry(host, wanted->peer, wanted->call->id, &error);
    end_turn_soon(host);
}

static void act(Host *host, Turn *turn)
{
    /* The date can be set at any time, so a long wait is cut short. */
    if (turn->wake_at != NEVER)
        timer_set(host->turn, MIN(turn->wake_at - wall_clock(), SECONDS(60)));
    for (size_t i = 0; i < turn->notes.count; i++)
        log_line("%s", printable(&turn->arena, turn->notes.items[i]));
    for (size_t i = 0; i < turn->outgoing_count; i++) {
        Connection *connection = find_connection(host, turn->outgoing[i].peer);
        if (connection)
            channel_send(connection->channel, turn->outgoing[i].order);
        if (connection && turn->outgoing[i].then_close)
            disconnect(connection, channel_finish);
    }
    for (size_t i = 0; i < turn->letter_count; i++)
        mailer_send(host->mailer, &turn->letters[i]);
    for (size_t i = 0; i < turn->recall_count; i++)
        recall(host, &turn->recalls[i]);
}

static void on_turn(int unused, short what, void *context)
{
    Host *host = context;
    Turn turn = controller_end_turn(host->controller, wall_clock());
    Error error;
    if (!turn.has_rows || store_commit(host->store, &turn.rows, &error))
        act(host, &turn);
    else
        start_over(host, &turn, &error);
    arena_clear(&turn.arena);
}

static bool give_up_root(Error *error)
{
    if (geteuid() != 0)
        return true;
    const struct passwd *user = getpwnam("roster") ?: getpwnam("nobody");
    if (!user)
        return fail(error, "the controller does not run as root; add a user called roster");
    return account_become(&(Account){.uid = user->pw_uid, .gid = user->pw_gid}, error);
}

static Listener *open_to_agents(Host *host, const char *directory, const Setup *setup, Error *error)
{
    SCRATCH(scratch);
    Key key;
    int socket = key_read(format(&scratch, CLUSTER_KEY_PATH, directory), &key, error)
                     ? tcp_listen(or_else(setup->listen, "127.0.0.1:0"), error)
                     : -1;
    if (socket < 0)
        return NULL;
    host->tls = tls_server(&key);
    Listener *listener = listener_new(host->loop, socket, on_connection, host);
    const char *address = tcp_local_address(&scratch, socket, error);
    if (address &&
        write_file(format(&scratch, ADDRESS_PATH, directory), bytes_of(address), 0644, SURVIVE_CRASH, error))
        return listener;
    listener_free(listener);
    return NULL;
}

bool run_controller(const char *directory, const Setup *setup, Error *error)
{
    SCRATCH(scratch);
    Host host = {.loop = loop_new(),
                 .owner = geteuid(),
                 .store = store_open(format(&scratch, STORE_PATH, directory), error)};
    host.turn = timer_new(host.loop, on_turn, &host);
    host.mailer = mailer_new(host.loop);
    bool loaded = host.store && store_take_over(host.store, error) && load(&host, error);
    Listener *listener = loaded ? open_to_agents(&host, directory, setup, error) : NULL;
    bool ready = listener && give_up_root(error);
    if (ready) {
        log_line("the controller is up");
        end_turn_soon(&host);
        loop_run(host.loop);
    }
    disconnect_all(&host, channel_close);
    listener_free(listener);
    mailer_free(host.mailer);
    event_free(host.turn);
    event_base_free(host.loop);
    tls_free(host.tls);
    controller_free(host.controller);
    store_close(host.store);
    return ready && (!host.failed || fail(error, "%s", host.failure.message));
}
