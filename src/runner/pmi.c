#include "runner/pmi.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>

#include "base/file.h"
#include "base/system.h"
#include "net/tcp.h"
#include "runner/pmi_wire.h"

#define BARRIER_TAG "pmi"
#define MAPPING_KEY "PMI_process_mapping"
#define LONGEST_VALUE 1024
#define UID_COLUMN 3 /* of /proc/net/tcp, among those after the state */

/* Above those that shell scripts take for their own. */
#define LOWEST_DESCRIPTOR 20

typedef struct {
    const char *value;
    UT_hash_handle hh;
} Pair;

typedef struct Client {
    Task *task;
    struct bufferevent *stream;
    int version;
    Arena arena;
    Fields request; /* the one being answered */
    bool in_barrier, awaits_attribute;
    bool is_stranger; /* it has come by the port, and has yet to give the password */
    struct Client *prev, *next;
} Client;

typedef struct Pmi {
    Client *clients;
    size_t in_barrier;
    Listener *port;
    char *address, *password;
    Pair *pairs, *node_attributes;
    struct evbuffer *new_pairs; /* since the last barrier, each key and value ended by a NUL */
} Pmi;

static const char *field(const Client *client, const char *name)
{
    return environment_get(&client->request, name) ?: "";
}

static const char *space_name(Arena *arena, const Runner *runner)
{
    return format(arena, "%" PRIu64 ".%u", runner->step->run->job, runner->step->id);
}

static void store(Runner *runner, Pair **table, const char *key, const char *value)
{
    Pair *pair;
    HASH_FIND_STR(*table, key, pair);
    if (!pair) {
        pair = arena_allocate(runner->arena, sizeof *pair);
        key = copy_text(runner->arena, key);
        HASH_ADD_KEYPTR(hh, *table, key, strlen(key), pair);
    }
    if (!pair->value || !equal(pair->value, value))
        pair->value = copy_text(runner->arena, value);
}

static const char *look_up(Pair *table, const char *key)
{
    const Pair *pair;
    HASH_FIND_STR(table, key, pair);
    return pair ? pair->value : NULL;
}

/* `name` is the reply's in version 1. `details` are separated by spaces; `value` may be NULL. */
static void answer(Client *client, const char *name, const char *details, const char *value)
{
    Arena *arena = &client->arena;
    name = client->version == 2 ? format(arena, "%s-response", field(client, "cmd")) : name;
    Fields reply = {arena, split(arena, format(arena, "cmd=%s %s", name, details), " ")};
    const Setting more[] = {{"thrid", environment_get(&client->request, "thrid")}, {"value", value}};
    environment_apply(&reply, more, LENGTH(more));
    pmi_write(bufferevent_get_output(client->stream), client->version, &reply);
}

static void answer_value(Client *client, const char *value)
{
    const char *details[2][2] = {{"rc=1", "rc=0"}, {"rc=0 found=FALSE", "rc=0 found=TRUE"}};
    answer(client, "get_result", details[client->version == 2][value != NULL], value);
}

static void serve_init(Client *client, const char *name)
{
    bool wants_2 = equal(field(client, "pmi_version"), "2");
    answer(client, name,
           wants_2 ? "rc=0 pmi_version=2 pmi_subversion=0" : "rc=0 pmi_version=1 pmi_subversion=1", NULL);
    client->version = wants_2 ? 2 : 1;
    tell_joined_mpi(client->task->runner, client->task->view.rank);
}

static void serve_facts(Client *client, const char *name)
{
    Arena *arena = &client->arena;
    const Runner *runner = client->task->runner;
    const char *space = space_name(arena, runner);
    size_t size = runner->brief->n_rank_nodes;
    const Setting facts[] = {
        {"get_maxes", format(arena, "kvsname_max=256 keylen_max=64 vallen_max=%d", LONGEST_VALUE)},
        {"get_appnum", "appnum=0"},
        {"get_my_kvsname", format(arena, "kvsname=%s", space)},
        {"get_universe_size", format(arena, "size=%zu", size)},
        {"job-getid", format(arena, "jobid=%s", space)},
        {"fullinit",
         format(arena,
                "pmi-version=2 pmi-subversion=0 rank=%u size=%zu appnum=0 debugged=FALSE pmiverbose=FALSE",
                client->task->view.rank, size)},
    };
    for (size_t i = 0; i < LENGTH(facts); i++)
        if (equal(facts[i].name, field(client, "cmd")))
            answer(client, name, format(arena, "rc=0 %s", facts[i].value), NULL);
}

static void serve_put(Client *client, const char *name)
{
    Runner *runner = client->task->runner;
    const char *key = field(client, "key"), *value = field(client, "value");
    store(runner, &runner->pmi->pairs, key, value);
    insist(evbuffer_add(runner->pmi->new_pairs, key, strlen(key) + 1) == 0 &&
           evbuffer_add(runner->pmi->new_pairs, value, strlen(value) + 1) == 0);
    answer(client, name, "rc=0", NULL);
}

static void serve_get(Client *client, const char *name)
{
    const Runner *runner = client->task->runner;
    const Brief *brief = runner->brief;
    const char *key = field(client, "key"), *value = look_up(runner->pmi->pairs, key);
    if (equal(key, "universeSize"))
        value = format(&client->arena, "%zu", brief->n_rank_nodes);
    if (equal(key, MAPPING_KEY)) {
        value = pmi_process_mapping(&client->arena, brief->rank_nodes, brief->n_rank_nodes);
        value = strlen(value) < LONGEST_VALUE ? value : NULL;
    }
    answer_value(client, value);
}

static void serve_barrier(Client *client, const char *name)
{
    Runner *runner = client->task->runner;
    Pmi *pmi = runner->pmi;
    if (runner->brief->n_rank_nodes == 1) {
        answer(client, name, "rc=0", NULL);
        return;
    }
    client->in_barrier = true;
    if (++pmi->in_barrier < runner->task_count)
        return;
    Exchange exchange = EXCHANGE__INIT;
    exchange.tag = bytes_of(BARRIER_TAG);
    exchange.parties = (uint32_t)runner->step->n_shares;
    exchange.data = (Bytes){evbuffer_get_length(pmi->new_pairs), evbuffer_pullup(pmi->new_pairs, -1)};
    tell_console(runner, NOTE(EXCHANGE, .exchange = &exchange));
    insist(evbuffer_drain(pmi->new_pairs, exchange.data.len) == 0);
}

static void serve_get_attribute(Client *client, const char *name)
{
    const char *value = look_up(client->task->runner->pmi->node_attributes, field(client, "key"));
    client->awaits_attribute = !value && equal(field(client, "wait"), "TRUE");
    if (!client->awaits_attribute)
        answer_value(client, value);
}

static void serve_put_attribute(Client *client, const char *name)
{
    Pmi *pmi = client->task->runner->pmi;
    store(client->task->runner, &pmi->node_attributes, field(client, "key"), field(client, "value"));
    answer(client, name, "rc=0", NULL);
    for (Client *other = pmi->clients; other; other = other->next)
        if (other->awaits_attribute)
            serve_get_attribute(other, name);
}

static void serve_finalize(Client *client, const char *name)
{
    answer(client, name, "rc=0", NULL);
    client->task->left_mpi = true;
}

static void serve_abort(Client *client, const char *name)
{
    Abort abort = ABORT__INIT;
    abort.rank = client->task->view.rank;
    abort.status = (int32_t)strtol(or_else(field(client, "exitcode"), "1"), NULL, 10);
    if (*field(client, "msg"))
        outlet_remark(client->task, field(client, "msg"));
    tell_console(client->task->runner, NOTE(ABORT, .abort = &abort));
    if (client->task->runner->brief->n_rank_nodes == 1) /* nobody else will end it */
        shutdown(bufferevent_getfd(client->stream), SHUT_RDWR);
}

static void serve_refusal(Client *client, const char *name)
{
    answer(client, name, "rc=1 errmsg=unsupported", NULL);
}

static const struct {
    const char *command, *reply;
    void (*serve)(Client *client, const char *reply);
} commands[] = {
    {"init", "response_to_init", serve_init},
    {"get_maxes", "maxes", serve_facts},
    {"get_appnum", "appnum", serve_facts},
    {"get_my_kvsname", "my_kvsname", serve_facts},
    {"get_universe_size", "universe_size", serve_facts},
    {"put", "put_result", serve_put},
    {"get", "get_result", serve_get},
    {"barrier_in", "barrier_out", serve_barrier},
    {"finalize", "finalize_ack", serve_finalize},
    {"abort", "", serve_abort},
    {"publish_name", "publish_result", serve_refusal},
    {"unpublish_name", "unpublish_result", serve_refusal},
    {"lookup_name", "lookup_result", serve_refusal},

    {"fullinit", "", serve_facts},
    {"job-getid", "", serve_facts},
    {"info-getjobattr", "", serve_get},
    {"info-putnodeattr", "", serve_put_attribute},
    {"info-getnodeattr", "", serve_get_attribute},
    {"kvs-put", "", serve_put},
    {"kvs-get", "", serve_get},
    {"kvs-fence", "", serve_barrier},
};

/* A request to spawn comes as many lines, of which only the last is answered. */
static void serve(Client *client)
{
    const char *command = field(client, "cmd");
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (equal(commands[i].command, command)) {
            commands[i].serve(client, commands[i].reply);
            return;
        }
    }
    if (*command || strings_contain(client->request.entries, "endcmd"))
        serve_refusal(client, *command ? format(&client->arena, "%s_result", command) : "spawn_result");
}

static void client_free(Pmi *pmi, Client *client)
{
    DL_DELETE(pmi->clients, client);
    bufferevent_free(client->stream);
    arena_clear(&client->arena);
    free(client);
}

static bool admit(Client *client)
{
    if (!equal(field(client, "cmd"), "initack") ||
        !equal(field(client, "pmiid"), client->task->runner->pmi->password))
        return false;
    client->is_stranger = false;
    insist(evbuffer_add_printf(bufferevent_get_output(client->stream),
                               "cmd=initack\ncmd=set size=1\ncmd=set rank=0\ncmd=set debug=0\n") > 0);
    return true;
}

/* A client has one request outstanding at a time. */
static void on_readable(struct bufferevent *stream, void *context)
{
    Client *client = context;
    while (!client->in_barrier && !client->awaits_attribute) {
        arena_clear(&client->arena);
        client->request = (Fields){.arena = &client->arena};
        PmiReading reading = pmi_read(bufferevent_get_input(stream), client->version, &client->request);
        if (reading == PMI_INCOMPLETE)
            return;
        if (reading == PMI_READ && !client->is_stranger) {
            serve(client);
        } else if (reading == PMI_GARBLED || !admit(client)) {
            client_free(client->task->runner->pmi, client);
            return;
        }
    }
}

static void on_closed(struct bufferevent *stream, short what, void *context)
{
    Client *client = context;
    client_free(client->task->runner->pmi, client);
}

static Pmi *pmi_of(Runner *runner)
{
    if (!runner->pmi) {
        runner->pmi = arena_allocate(runner->arena, sizeof(Pmi));
        insist((runner->pmi->new_pairs = evbuffer_new()) != NULL);
    }
    return runner->pmi;
}

static Client *client_new(Task *task, int socket)
{
    Client *client = allocate(sizeof *client);
    *client = (Client){task, bufferevent_socket_new(task->runner->loop, socket, BEV_OPT_CLOSE_ON_FREE),
                       .version = 1};
    insist(client->stream && evutil_make_socket_nonblocking(socket) == 0 &&
           bufferevent_enable(client->stream, EV_READ) == 0);
    bufferevent_setcb(client->stream, on_readable, NULL, on_closed, client);
    Pmi *pmi = pmi_of(task->runner);
    DL_APPEND(pmi->clients, client);
    return client;
}

/* TCP does not say who is calling, but the kernel's list of connections does. */
static bool is_from_same_user(int socket)
{
    SCRATCH(scratch);
    struct sockaddr_in own = {0}, peer = {0};
    FILE *list = getsockname(socket, &own, &(socklen_t){sizeof own}) == 0 &&
                         getpeername(socket, &peer, &(socklen_t){sizeof peer}) == 0
                     ? fopen("/proc/net/tcp", "re")
                     : NULL;
    if (!list)
        return false;
    const char *established = format(&scratch, ": %08X:%04X %08X:%04X 01 ", peer.sin_addr.s_addr,
                                     ntohs(peer.sin_port), own.sin_addr.s_addr, ntohs(own.sin_port));
    char row[256];
    const char *found = NULL;
    while (!found && fgets(row, sizeof row, list))
        found = strstr(row, established);
    Strings after = split(&scratch, found ? found + strlen(established) : "", " ");
    return fclose(list) == 0 && after.count > UID_COLUMN &&
           equal(after.items[UID_COLUMN], format(&scratch, "%u", geteuid()));
}

/* The protocol's password has only 31 bits, so other users are not let guess. */
static void on_connection(void *task, int socket)
{
    if (is_from_same_user(socket))
        client_new(task, socket)->is_stranger = true;
    else
        close_descriptor(&socket);
}

static bool open_port(Task *task, Error *error)
{
    Runner *runner = task->runner;
    Pmi *pmi = pmi_of(runner);
    int socket = tcp_listen("127.0.0.1:0", error);
    if (socket < 0)
        return false;
    uint32_t chance;
    random_bytes(&chance, sizeof chance);
    pmi->password = format(runner->arena, "%u", chance / 2);
    pmi->port = listener_new(runner->loop, socket, on_connection, task);
    return (pmi->address = tcp_local_address(runner->arena, socket, error)) != NULL;
}

bool pmi_attach(Task *task, int *its_end, Error *error)
{
    if (task->runner->brief->pmi_by_port)
        return open_port(task, error);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot make a socket: %m");
    client_new(task, ends[0]);
    *its_end = ends[1];
    return true;
}

void pmi_set_variables(Environment *environment, const Task *task, int its_end)
{
    const Pmi *pmi = task->runner->pmi;
    if (pmi->port) {
        environment_set(environment, "PMI_PORT", "%s", pmi->address);
        environment_set(environment, "PMI_ID", "%s", pmi->password);
        return;
    }
    environment_set(environment, "PMI_FD", "%d", fcntl(its_end, F_DUPFD, LOWEST_DESCRIPTOR));
    environment_set(environment, "PMI_RANK", "%u", task->view.rank);
    environment_set(environment, "PMI_SIZE", "%zu", task->runner->brief->n_rank_nodes);
    environment_set(environment, "PMI_JOBID", "%s", space_name(environment->arena, task->runner));
}

bool pmi_take_exchange(Runner *runner, const Exchange *exchange)
{
    SCRATCH(scratch);
    Pmi *pmi = runner->pmi;
    if (!pmi || !equal(copy_bytes(&scratch, exchange->tag.data, exchange->tag.len), BARRIER_TAG))
        return false;
    const char *at = copy_bytes(&scratch, exchange->data.data, exchange->data.len),
               *end = at + exchange->data.len;
    for (const char *value; at < end && (value = at + strlen(at) + 1) < end; at = value + strlen(value) + 1)
        store(runner, &pmi->pairs, at, value);
    pmi->in_barrier = 0;
    for (Client *client = pmi->clients; client; client = client->next) {
        client->in_barrier = false;
        answer(client, "barrier_out", "rc=0", NULL);
    }
    return true;
}

void pmi_close(Runner *runner)
{
    Pmi *pmi = runner->pmi;
    if (!pmi)
        return;
    while (pmi->clients)
        client_free(pmi, pmi->clients);
    listener_free(pmi->port);
    HASH_CLEAR(hh, pmi->pairs);
    HASH_CLEAR(hh, pmi->node_attributes);
    evbuffer_free(pmi->new_pairs);
}
