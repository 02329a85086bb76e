#include "pmix/server.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pmix.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/socket.h"
#include "base/thread.h"
#include "pmix/callbacks.h"

/* What the library is given to keep ends with the process. */
typedef struct {
    Arena *arena;
    pmix_info_t *items;
    size_t count;
} Facts;

static void add_fact(Facts *facts, const char *key, const void *value, pmix_data_type_t type)
{
    APPEND(facts->arena, facts->items, facts->count, (pmix_info_t){0});
    insist(PMIx_Info_load(&facts->items[facts->count - 1], key, value, type) == PMIX_SUCCESS);
}

static bool check(pmix_status_t status, const char *what, Error *error)
{
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED ||
           fail(error, "cannot %s: %s", what, PMIx_Error_string(status));
}

static bool start_library(Arena *arena, const PmixSetup *setup, Error *error)
{
    Facts facts = {.arena = arena};
    add_fact(&facts, PMIX_SERVER_TMPDIR, setup->directory, PMIX_STRING);
    add_fact(&facts, PMIX_SYSTEM_TMPDIR, setup->directory, PMIX_STRING);
    add_fact(&facts, PMIX_HOSTNAME, setup->nodes[setup->own_node], PMIX_STRING);
    add_fact(&facts, PMIX_SERVER_NSPACE, PMIX_SERVER_NAME, PMIX_STRING);
    add_fact(&facts, PMIX_SERVER_RANK, &(pmix_rank_t){0}, PMIX_PROC_RANK);
    insist(setenv("PMIX_MCA_gds", "hash", 1) == 0);
    return make_directories(arena, setup->directory, 0700, NULL, error) &&
           check(PMIx_server_init(callbacks_for(setup), facts.items, facts.count), "start", error);
}

/* "0,1;2,3" */
static char *ranks_by_node(Arena *arena, const PmixSetup *setup)
{
    Text *lists = arena_allocate(arena, setup->n_nodes * sizeof *lists), all = text_new(arena);
    for (size_t i = 0; i < setup->n_nodes; i++)
        lists[i] = text_new(arena);
    for (size_t rank = 0; rank < setup->n_rank_nodes; rank++) {
        text_separate(&lists[setup->rank_nodes[rank]], ",");
        text_format(&lists[setup->rank_nodes[rank]], "%zu", rank);
    }
    for (size_t i = 0; i < setup->n_nodes; i++)
        text_format(&all, "%s%s", i ? ";" : "", lists[i].data);
    return all.data;
}

/* The library works out the rest from the two maps. */
static bool describe_step(Arena *arena, const PmixSetup *setup, int local_ranks, Error *error)
{
    char *nodes, *ranks;
    if (!check(PMIx_generate_regex(strings_join(arena, STRINGS_OF(setup, nodes), ","), &nodes),
               "list the nodes", error) ||
        !check(PMIx_generate_ppn(ranks_by_node(arena, setup), &ranks), "list the ranks", error))
        return false;
    uint32_t size = (uint32_t)setup->n_rank_nodes;
    Facts facts = {.arena = arena};
    add_fact(&facts, PMIX_JOB_SIZE, &size, PMIX_UINT32);
    add_fact(&facts, PMIX_UNIV_SIZE, &size, PMIX_UINT32);
    add_fact(&facts, PMIX_MAX_PROCS, &size, PMIX_UINT32);
    add_fact(&facts, PMIX_APPNUM, &(uint32_t){0}, PMIX_UINT32);
    add_fact(&facts, PMIX_NODE_MAP, nodes, PMIX_REGEX);
    add_fact(&facts, PMIX_PROC_MAP, ranks, PMIX_REGEX);
    add_fact(&facts, PMIX_TMPDIR, setup->directory, PMIX_STRING);
    add_fact(&facts, PMIX_NSDIR, setup->directory, PMIX_STRING);
    add_fact(&facts, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
    pmix_nspace_t name;
    PMIX_LOAD_NSPACE(name, setup->name);
    return check(PMIx_server_register_nspace(name, local_ranks, facts.items, facts.count, NULL, NULL),
                 "describe the step", error);
}

/* Sets `port` to the one that the library listens on. */
static bool admit_tasks(Arena *arena, const PmixSetup *setup, uint16_t *port, Error *error)
{
    int local_ranks = 0;
    for (size_t rank = 0; rank < setup->n_rank_nodes; rank++)
        local_ranks += setup->rank_nodes[rank] == setup->own_node;
    if (!describe_step(arena, setup, local_ranks, error))
        return false;
    pmix_proc_t process = {0};
    for (uint32_t rank = 0; rank < setup->n_rank_nodes; rank++) {
        if (setup->rank_nodes[rank] != setup->own_node)
            continue;
        PMIX_LOAD_PROCID(&process, setup->name, rank);
        if (!check(PMIx_server_register_client(&process, geteuid(), getegid(), NULL, NULL, NULL),
                   "admit a task", error))
            return false;
    }
    char **variables = NULL;
    if (!check(PMIx_server_setup_fork(&process, &variables), "find its own address", error))
        return false;
    for (; variables && *variables; variables++)
        if (after_prefix(*variables, "PMIX_SERVER_URI") && strrchr(*variables, ':'))
            *port = (uint16_t)strtoul(strrchr(*variables, ':') + 1, NULL, 10);
    return *port || fail(error, "cannot find its own address");
}

static bool send_at_once(int socket)
{
    return setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0;
}

/* Tasks were given an address before the library had one. A connection that cannot be passed on is closed. */
static void *relay_connections(void *port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*(uint16_t *)port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    for (;;) {
        DESCRIPTOR(task) = accept(PMIX_TASKS_SOCKET, NULL, NULL);
        if (task < 0 && errno != ECONNABORTED)
            return NULL;
        DESCRIPTOR(library) = socket(AF_INET, SOCK_STREAM, 0);
        if (send_at_once(task) && send_at_once(library) &&
            connect(library, (struct sockaddr *)&address, sizeof address) == 0) {
            pump_start(dup(task), dup(library));
            pump_start(dup(library), dup(task));
        }
    }
}

bool pmix_serve(Error *error)
{
    static Arena arena;
    static uint16_t port;
    const Note *first = frame_receive(&arena, PMIX_RUNNER_SOCKET, &note__descriptor, error);
    if (!first || first->body_case != NOTE__BODY_PMIX_SETUP)
        return fail(error, "it was not told about the step");
    if (!start_library(&arena, first->pmix_setup, error) ||
        !admit_tasks(&arena, first->pmix_setup, &port, error))
        return false;
    if (fcntl(PMIX_TASKS_SOCKET, F_SETFL, 0) != 0)
        return fail(error, "it has no socket: %m");
    thread_start(relay_connections, &port);
    for (bool linked = true; linked;) {
        SCRATCH(scratch);
        const Note *note = frame_receive(&scratch, PMIX_RUNNER_SOCKET, &note__descriptor, error);
        linked = note != NULL;
        if (note)
            callbacks_take(note);
    }
    return check(PMIx_server_finalize(), "finish", error);
}
