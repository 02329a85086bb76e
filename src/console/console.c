#include "console/console.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "base/typed.h"
#include "client/client.h"
#include "console/state.h"

/* How often to ask the controller about runners that have not called. */
#define CHECK_INTERVAL 500

Console *console_open(Arena *arena, const char *host, Rendezvous **rendezvous, Error *error)
{
    Console *console = arena_allocate(arena, sizeof *console);
    console->arena = arena;
    console->loop = loop_new();
    *rendezvous = door_open(console, host, error);
    if (*rendezvous)
        return console;
    door_close(console);
    event_base_free(console->loop);
    return NULL;
}

const char *console_node_name(const Console *console, uint32_t node)
{
    return console->watching->job->shares[console->watching->step->shares[node]->share]->node;
}

void console_tell(const Remote *remote, const Note *note)
{
    if (remote && remote->channel)
        channel_send_message(remote->channel, &note->base);
}

void console_tell_all(const Console *console, const Note *note)
{
    SCRATCH(scratch);
    Bytes packed = message_pack(&scratch, &note->base);
    for (size_t i = 0; i < console->watching->step->n_shares; i++)
        if (console->remotes[i] && console->remotes[i]->channel)
            channel_send(console->remotes[i]->channel, packed);
}

void console_say(Console *console, const char *pattern, ...)
{
    SCRATCH(scratch);
    Text text = text_new(&scratch);
    va_list arguments;
    va_start(arguments, pattern);
    text_format_list(&text, pattern, arguments);
    va_end(arguments);
    sink_write(console->sink, STDERR_FILENO,
               bytes_of(format(&scratch, "%s: %s%s\n", program_invocation_short_name,
                               printable(&scratch, text.data), console->is_raw ? "\r" : "")));
}

void console_stop(Console *console, int signal)
{
    console->stopping = true;
    if (console->briefed) {
        console_tell_all(console, NOTE(STOP, .stop = (uint32_t)signal));
        return;
    }
    console->exits.ending.signal = (uint32_t)signal;
    event_base_loopbreak(console->loop);
}

void console_fail(Console *console, const char *message)
{
    if (!*console->error->message)
        error_set(console->error, REFUSAL__INVALID, "%s", message);
    if (!console->stopping)
        console_stop(console, SIGTERM);
}

static void pause_remotes(const Console *console, bool paused)
{
    for (size_t i = 0; i < console->watching->step->n_shares; i++)
        if (console->remotes[i] && console->remotes[i]->channel)
            channel_pause(console->remotes[i]->channel, paused);
}

static void on_room(void *context)
{
    Console *console = context;
    if (console->paused)
        pause_remotes(console, false);
    console->paused = false;
}

static void on_output_failed(void *context)
{
    on_room(context);
    console_stop(context, SIGTERM);
    ((Console *)context)->exits.is_quiet = true;
}

static void hang_up(Remote *remote)
{
    Console *console = remote->console;
    channel_close(remote->channel);
    remote->channel = NULL;
    if (remote->is_known && ++console->finished == console->watching->step->n_shares)
        event_base_loopbreak(console->loop);
    keyboard_pace(console);
}

static void on_output(Remote *remote, const Note *note)
{
    Console *console = remote->console;
    if (sink_write(console->sink,
                   note->output->is_error ? console->watching->errors : console->watching->output,
                   note->output->data))
        return;
    if (!console->paused)
        pause_remotes(console, true);
    console->paused = true;
}

static void on_input_taken(Remote *remote, const Note *note)
{
    remote->input_untaken -= remote->input_untaken > 0;
    keyboard_pace(remote->console);
}

static void on_failure(Remote *remote, const Note *note)
{
    Console *console = remote->console;
    console_fail(console,
                 format(console->arena, "%s: %s", console_node_name(console, remote->node), note->failure));
}

static void on_done(Remote *remote, const Note *note)
{
    hang_up(remote);
}

void console_hear(void *context, Bytes frame)
{
    static const struct {
        Note__BodyCase kind;
        void (*handle)(Remote *, const Note *);
    } handlers[] = {
        {NOTE__BODY_OUTPUT, on_output},    {NOTE__BODY_INPUT_TAKEN, on_input_taken},
        {NOTE__BODY_TASK_END, exits_hear}, {NOTE__BODY_JOINED_MPI, exits_hear},
        {NOTE__BODY_ABORT, exits_hear},    {NOTE__BODY_EXCHANGE, exchange_hear},
        {NOTE__BODY_FETCH, exchange_hear}, {NOTE__BODY_FAILURE, on_failure},
        {NOTE__BODY_DONE, on_done},
    };
    SCRATCH(scratch);
    Remote *remote = context;
    const Note *note = UNPACK(&scratch, note, frame);
    if (note && note->body_case == NOTE__BODY_IDENTITY && !remote->is_known)
        console_admit(remote, note->identity);
    for (size_t i = 0; note && remote->is_known && i < LENGTH(handlers); i++)
        if (handlers[i].kind == note->body_case)
            handlers[i].handle(remote, note);
}

/* Why the step cannot go on, if the controller knows; otherwise NULL. */
static const char *ask_controller(const Console *console, Error *error)
{
    SCRATCH(scratch);
    StepQuery query = STEP_QUERY__INIT;
    query.job = console->watching->job->id;
    query.step = console->watching->step->id;
    Route route = route_to(&scratch, NULL);
    route.patience = 0;
    bool is_over = !call_via(&scratch, route, CALL(CHECK_STEP, .check_step = &query), error) &&
                   error->kind != REFUSAL__TRY_AGAIN && error->kind != REFUSAL__NO_CLUSTER;
    return is_over ? error->message : NULL;
}

void console_lose(void *context, const char *why)
{
    Remote *remote = context;
    Console *console = remote->console;
    if (remote->is_known && (remote->tasks_running || console->paused)) {
        const char *lost =
            format(console->arena, "lost the tasks on %s: %s", console_node_name(console, remote->node), why);
        Error error;
        const char *cause = ask_controller(console, &error);
        console_fail(console, cause ? format(console->arena, "%s; %s", lost, cause) : lost);
    }
    hang_up(remote);
}

static void on_check(int unused, short what, void *context)
{
    Console *console = context;
    Error error;
    const char *cause = ask_controller(console, &error);
    if (cause)
        console_fail(console, format(console->arena, "the step could not start: %s", cause));
    else
        timer_set(console->check, CHECK_INTERVAL);
}

static void on_time_limit(int unused, short what, void *context)
{
    Console *console = context;
    console_say(console, "error: *** STEP %" PRIu64 ".%u CANCELLED DUE TO TIME LIMIT ***",
                console->watching->job->id, console->watching->step->id);
    console_stop(console, SIGTERM);
}

/* No task starts until every node can start its own. */
static void brief_runners(Console *console)
{
    const Watching *watching = console->watching;
    const Brief *brief = watching->brief;
    door_close(console);
    insist(event_del(console->check) == 0);
    for (size_t rank = 0; rank < brief->n_rank_nodes; rank++)
        console->remotes[brief->rank_nodes[rank]]->reads_input |=
            brief->input_rank == EVERY_RANK || brief->input_rank == (int32_t)rank;
    console_tell_all(console, NOTE(BRIEF, .brief = watching->brief));
    console->briefed = true;
    if (watching->time_limit)
        timer_set(console->time_limit, watching->time_limit);
    Error error;
    if (!keyboard_start_input(console, &error))
        console_fail(console, error.message);
}

void console_admit(Remote *remote, const char *identity)
{
    SCRATCH(scratch);
    Console *console = remote->console;
    const Step *step = console->watching->step;
    const char *dot = strchr(identity, '.');
    uint32_t node = dot ? (uint32_t)strtoul(dot + 1, NULL, 10) : 0;
    if (node >= step->n_shares || console->remotes[node] ||
        !equal(identity, format(&scratch, RUNNER_IDENTITY, step->id, node))) {
        hang_up(remote);
        return;
    }
    console->remotes[node] = remote;
    remote->is_known = true;
    remote->node = node;
    remote->tasks_running = step->shares[node]->tasks;
    if (++console->connected == step->n_shares)
        brief_runners(console);
}

bool console_run(Console *console, const Watching *watching, Ending *ending, Error *error)
{
    static const SinkEvents events = {on_room, on_output_failed};
    *error = (Error){0};
    console->watching = watching;
    console->error = error;
    console->remotes = arena_allocate(console->arena, watching->step->n_shares * sizeof(Remote *));
    console->sink = sink_new(console->loop, &events, console, error);
    if (!console->sink || !keyboard_open(console, error))
        return false;
    console->check = timer_new(console->loop, on_check, console);
    console->time_limit = timer_new(console->loop, on_time_limit, console);
    timer_set(console->check, CHECK_INTERVAL);
    exits_open(console);
    insist(event_base_dispatch(console->loop) >= 0);

    for (size_t i = 0; i < console->caller_count; i++)
        channel_close(console->callers[i]->channel);
    event_free(console->check);
    event_free(console->time_limit);
    exits_close(console);
    exchange_close(console);
    *ending = console->exits.ending;
    return !*error->message;
}

bool console_close(Console *console, Error *error)
{
    door_close(console);
    keyboard_close(console);
    int problem = console->sink ? sink_finish(console->sink) : 0;
    keyboard_restore_terminal(console);
    event_base_free(console->loop);
    if (console->tls)
        console->tls_module->free(console->tls);
    errno = problem;
    return !problem || problem == EPIPE || fail(error, "cannot write the tasks' output: %m");
}
