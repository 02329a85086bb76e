#include "runner/pmix_link.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/socket.h"
#include "base/spawn.h"
#include "net/tcp.h"
#include "pmix/server.h"

typedef struct PmixLink {
    int socket; /* the one that tasks connect to, and then the link to the server; -1 if that has failed */
    struct event *readable;
    bool started;
    char *address, *directory;
} PmixLink;

static const char *node_name(const Runner *runner, size_t node)
{
    return runner->commission->assignment->launch->job->shares[runner->step->shares[node]->share]->node;
}

static void drop_socket(PmixLink *link)
{
    if (link->socket < 0)
        return;
    event_free(link->readable);
    close_descriptor(&link->socket);
    link->socket = -1;
}

static void lose_server(Runner *runner, const Error *why)
{
    SCRATCH(scratch);
    drop_socket(runner->pmix);
    outlet_remark(runner->tasks, format(&scratch, "roster: %s: the PMIx server failed: %s",
                                        node_name(runner, runner->node), why->message));
}

static void on_note(int socket, short what, void *context)
{
    pmix_link_catch_up(context);
}

static bool start_server(Runner *runner, Error *error)
{
    SCRATCH(scratch);
    PmixLink *link = runner->pmix;
    PmixSetup setup = PMIX_SETUP__INIT;
    setup.name = runner->brief->pmix_namespace;
    for (size_t i = 0; i < runner->step->n_shares; i++)
        ADD(&scratch, &setup, nodes, (char *)node_name(runner, i));
    setup.own_node = runner->node;
    setup.rank_nodes = runner->brief->rank_nodes;
    setup.n_rank_nodes = runner->brief->n_rank_nodes;
    setup.directory = link->directory;

    link->started = true;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot make a socket: %m");
    DESCRIPTOR(its_end) = ends[1];
    char *arguments[] = {path_from(&scratch, runner->commission->assignment->command_directory, PMIX_PROGRAM),
                         NULL};
    const int descriptors[] = {
        [PMIX_RUNNER_SOCKET] = its_end, STDERR_FILENO, STDERR_FILENO, [PMIX_TASKS_SOCKET] = link->socket};
    bool started = spawn_detached(arguments, environ, descriptors, LENGTH(descriptors), error) > 0;
    drop_socket(link);
    link->socket = ends[0];
    link->readable = reader_new(runner->loop, link->socket, on_note, runner);
    return started && frame_send(link->socket, &NOTE(PMIX_SETUP, .pmix_setup = &setup)->base, error);
}

static void on_first_connection(int socket, short what, void *context)
{
    Error error;
    if (!start_server(context, &error))
        lose_server(context, &error);
}

bool pmix_link_open(Runner *runner, Error *error)
{
    int socket = tcp_listen("127.0.0.1:0", error);
    char *address = socket < 0 ? NULL : tcp_local_address(runner->arena, socket, error);
    if (!address) {
        close_descriptor(&socket);
        return false;
    }
    runner->pmix = arena_allocate(runner->arena, sizeof(PmixLink));
    *runner->pmix = (PmixLink){
        .socket = socket,
        .readable = reader_new(runner->loop, socket, on_first_connection, runner),
        .address = address,
        .directory = format(runner->arena, "%s/pmix.%u.%u", runner->commission->assignment->tmp_directory,
                            runner->step->id, runner->node),
    };
    return true;
}

/* These are what PMIx_server_setup_fork would give. */
void pmix_link_set_variables(Environment *environment, const Task *task)
{
    Arena *arena = environment->arena;
    const Runner *runner = task->runner;
    const char *uri = format(arena, PMIX_SERVER_NAME ".0;tcp4://%s", runner->pmix->address);
    const Setting settings[] = {
        {"PMIX_NAMESPACE", runner->brief->pmix_namespace},
        {"PMIX_RANK", format(arena, "%u", task->view.rank)},
        {"PMIX_SERVER_URI2", uri},
        {"PMIX_SERVER_URI21", uri},
        {"PMIX_SERVER_URI3", uri},
        {"PMIX_SERVER_URI4", uri},
        {"PMIX_SERVER_URI41", uri},
        {"PMIX_SECURITY_MODE", "native"},
        {"PMIX_GDS_MODULE", "hash"},
        {"PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC"},
        {"PMIX_SERVER_TMPDIR", runner->pmix->directory},
        {"PMIX_SYSTEM_TMPDIR", runner->pmix->directory},
        {"PMIX_HOSTNAME", node_name(runner, runner->node)},
        {"PMIX_VERSION", OPENPMIX_VERSION},
    };
    environment_apply(environment, settings, LENGTH(settings));
}

void pmix_link_pass(Runner *runner, const Note *note)
{
    PmixLink *link = runner->pmix;
    Error error;
    if (link && link->socket >= 0 &&
        !((link->started || start_server(runner, &error)) && frame_send(link->socket, &note->base, &error)))
        lose_server(runner, &error);
}

static void hear(Runner *runner, const Note *note)
{
    bool joined = note->body_case == NOTE__BODY_JOINED_MPI;
    if (note->body_case == NOTE__BODY_FAILURE) {
        Error error;
        error_set(&error, REFUSAL__INVALID, "%s", note->failure);
        lose_server(runner, &error);
    } else if (joined || note->body_case == NOTE__BODY_LEFT_MPI) {
        for (Task *task = runner->tasks; task < runner->tasks + runner->task_count; task++)
            if (task->view.rank == (joined ? note->joined_mpi : note->left_mpi))
                task->left_mpi = !joined;
        tell_joined_mpi(runner, note->joined_mpi);
    } else {
        tell_console(runner, note);
    }
}

void pmix_link_catch_up(Runner *runner)
{
    PmixLink *link = runner->pmix;
    while (link && link->started && link->socket >= 0 &&
           poll(&(struct pollfd){link->socket, POLLIN, 0}, 1, 0) == 1) {
        SCRATCH(scratch);
        Error error;
        const Note *note = frame_receive(&scratch, link->socket, &note__descriptor, &error);
        if (note)
            hear(runner, note);
        else
            lose_server(runner, &error);
    }
}

void pmix_link_close(Runner *runner)
{
    if (runner->pmix)
        drop_socket(runner->pmix);
}
