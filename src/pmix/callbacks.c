#include "pmix/callbacks.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/file.h"
#include "base/socket.h"
#include "pmix/server.h"

/* A fence or a fetch that has yet to be answered. */
typedef struct Pending {
    Arena arena;
    char *tag;
    pmix_modex_cbfunc_t answer;
    void *context;
    struct Pending *prev, *next;
} Pending;

/* The library passes its callbacks no context. */
static const PmixSetup *step;
static Pending *pending;
static uint64_t last_ticket;
static pthread_mutex_t pending_lock = PTHREAD_MUTEX_INITIALIZER, sending_lock = PTHREAD_MUTEX_INITIALIZER;

static pmix_status_t tell_runner(const Note *note, pmix_status_t if_told)
{
    Error runner_gone;
    pthread_mutex_lock(&sending_lock);
    bool told = frame_send(PMIX_RUNNER_SOCKET, &note->base, &runner_gone);
    pthread_mutex_unlock(&sending_lock);
    return told ? if_told : PMIX_ERR_UNREACH;
}

static void await_answer(const char *tag, pmix_modex_cbfunc_t answer, void *context)
{
    Pending *request = allocate(sizeof *request);
    *request = (Pending){.answer = answer, .context = context};
    request->tag = copy_text(&request->arena, tag);
    pthread_mutex_lock(&pending_lock);
    DL_APPEND(pending, request);
    pthread_mutex_unlock(&pending_lock);
}

static void release(void *context)
{
    Pending *request = context;
    arena_clear(&request->arena);
    free(request);
}

static void give_answer(const char *tag, pmix_status_t status, Bytes data)
{
    pthread_mutex_lock(&pending_lock);
    Pending *request = pending;
    while (request && !equal(request->tag, tag))
        request = request->next;
    if (request)
        DL_DELETE(pending, request);
    pthread_mutex_unlock(&pending_lock);
    if (request)
        request->answer(status, arena_copy(&request->arena, data.data, data.len), data.len, request->context,
                        release, request);
}

static void on_counted(pmix_status_t status, void *context)
{
}

/* The library stops counting on a process that dies, but a lone task may be a shell that starts another. */
static bool count_lone_task_again(const pmix_proc_t *process)
{
    static pmix_info_t no_data = {.key = PMIX_REGISTER_NODATA,
                                  .value = {.type = PMIX_BOOL, .data.flag = true}};
    return PMIx_server_register_nspace(process->nspace, 1, &no_data, 1, on_counted, NULL) == PMIX_SUCCESS;
}

static pmix_status_t on_connected(const pmix_proc_t *process, void *object, pmix_op_cbfunc_t done,
                                  void *context)
{
    if (step->n_rank_nodes == 1 && !count_lone_task_again(process))
        return PMIX_ERROR;
    return tell_runner(NOTE(JOINED_MPI, .joined_mpi = process->rank), PMIX_OPERATION_SUCCEEDED);
}

static pmix_status_t on_finalized(const pmix_proc_t *process, void *object, pmix_op_cbfunc_t done,
                                  void *context)
{
    return tell_runner(NOTE(LEFT_MPI, .left_mpi = process->rank), PMIX_OPERATION_SUCCEEDED);
}

static pmix_status_t on_abort(const pmix_proc_t *process, void *object, int status, const char message[],
                              pmix_proc_t victims[], size_t count, pmix_op_cbfunc_t done, void *context)
{
    Abort abort = ABORT__INIT;
    abort.rank = process->rank;
    abort.status = status;
    pmix_status_t result = tell_runner(NOTE(ABORT, .abort = &abort), PMIX_SUCCESS);
    if (result == PMIX_SUCCESS && done)
        done(PMIX_SUCCESS, context);
    return result;
}

static pmix_status_t on_fence(const pmix_proc_t processes[], size_t count, const pmix_info_t settings[],
                              size_t setting_count, char *data, size_t length, pmix_modex_cbfunc_t answer,
                              void *context)
{
    SCRATCH(scratch);
    Exchange exchange = EXCHANGE__INIT;
    bool *involved = arena_allocate(&scratch, step->n_nodes * sizeof *involved), everyone = false;
    Text tag = text_new(&scratch);
    text_add(&tag, "fence");
    for (size_t i = 0; i < count; i++) {
        pmix_rank_t rank = processes[i].rank;
        text_format(&tag, " %u", rank);
        everyone |= rank >= step->n_rank_nodes;
        if (!everyone && !involved[step->rank_nodes[rank]]) {
            involved[step->rank_nodes[rank]] = true;
            exchange.parties++;
        }
    }
    exchange.parties = everyone ? (uint32_t)step->n_nodes : exchange.parties;
    exchange.tag = bytes_of(tag.data);
    exchange.data = (Bytes){length, (uint8_t *)data};
    await_answer(tag.data, answer, context);
    return tell_runner(NOTE(EXCHANGE, .exchange = &exchange), PMIX_SUCCESS);
}

static const char *fetch_tag(Arena *arena, const Fetch *fetch)
{
    return format(arena, "fetch %" PRIu64, fetch->ticket);
}

static pmix_status_t on_direct_modex(const pmix_proc_t *process, const pmix_info_t settings[],
                                     size_t setting_count, pmix_modex_cbfunc_t answer, void *context)
{
    SCRATCH(scratch);
    if (process->rank >= step->n_rank_nodes)
        return PMIX_ERR_NOT_FOUND;
    Fetch fetch = FETCH__INIT;
    fetch.rank = process->rank;
    fetch.asker = step->own_node;
    fetch.ticket = ++last_ticket;
    await_answer(fetch_tag(&scratch, &fetch), answer, context);
    return tell_runner(NOTE(FETCH, .fetch = &fetch), PMIX_SUCCESS);
}

/* Without this, the library does not even take note of the files that clients want removed at their end. */
static pmix_status_t on_job_control(const pmix_proc_t *asker, const pmix_proc_t targets[], size_t count,
                                    const pmix_info_t directives[], size_t directive_count,
                                    pmix_info_cbfunc_t done, void *context)
{
    return PMIX_ERR_NOT_SUPPORTED;
}

pmix_server_module_t *callbacks_for(const PmixSetup *setup)
{
    static pmix_server_module_t module = {
        .client_connected = on_connected,
        .client_finalized = on_finalized,
        .abort = on_abort,
        .fence_nb = on_fence,
        .direct_modex = on_direct_modex,
        .job_control = on_job_control,
    };
    step = setup;
    return &module;
}

static void on_fetched(pmix_status_t status, char *data, size_t length, void *context)
{
    Fetch *fetch = context;
    fetch->answered = true;
    fetch->status = status;
    fetch->data = (Bytes){length, (uint8_t *)data};
    tell_runner(NOTE(FETCH, .fetch = fetch), PMIX_SUCCESS);
    free(fetch);
}

static void serve_fetch(const Fetch *request)
{
    Fetch *fetch = allocate(sizeof *fetch);
    fetch__init(fetch);
    fetch->rank = request->rank;
    fetch->asker = request->asker;
    fetch->ticket = request->ticket;
    pmix_proc_t process;
    PMIX_LOAD_PROCID(&process, step->name, request->rank);
    pmix_status_t status = PMIx_server_dmodex_request(&process, on_fetched, fetch);
    if (status != PMIX_SUCCESS)
        on_fetched(status, NULL, 0, fetch);
}

void callbacks_take(const Note *note)
{
    SCRATCH(scratch);
    if (note->body_case == NOTE__BODY_EXCHANGE)
        give_answer(copy_bytes(&scratch, note->exchange->tag.data, note->exchange->tag.len), PMIX_SUCCESS,
                    note->exchange->data);
    else if (note->body_case == NOTE__BODY_FETCH && note->fetch->answered)
        give_answer(fetch_tag(&scratch, note->fetch), note->fetch->status, note->fetch->data);
    else if (note->body_case == NOTE__BODY_FETCH)
        serve_fetch(note->fetch);
}
