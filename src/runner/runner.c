#include "runner/runner.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/processes.h"
#include "base/socket.h"
#include "base/system.h"
#include "launch/cgroup.h"
#include "net/tcp.h"
#include "net/tls_module.h"
#include "runner/pmi.h"
#include "runner/pmix_link.h"

#define UNREACHABLE "cannot reach the command that started the step, at %s"

typedef struct {
    Runner runner;
    enum {
        AWAITING_BRIEF,
        RUNNING,
        STOPPING,
        LINGERING, /* the tasks have ended, and what they left gets its time */
        TERMINATING,
        DONE
    } stage;
    struct event *deadline; /* of the stage */
    const char *address;
    const TlsModule *tls_module;
    Tls *tls;
    size_t running;
    bool job_stopped;
    uint64_t memory_kills;
    int status;
    Error *error;
} Life;

void tell_console(Runner *runner, const Note *note)
{
    if (runner->console)
        channel_send_message(runner->console, &note->base);
}

void tell_joined_mpi(Runner *runner, uint32_t rank)
{
    if (!runner->joined_mpi)
        tell_console(runner, NOTE(JOINED_MPI, .joined_mpi = rank));
    runner->joined_mpi = true;
}

static void enter(Life *life, unsigned stage, Millis span)
{
    life->stage = stage;
    timer_set(life->deadline, span);
}

/* One that has only just been started has no group of its own yet. */
static void signal_tasks(const Runner *runner, int number)
{
    for (const Task *task = runner->tasks; task < runner->tasks + runner->task_count; task++)
        if (task->pid && kill(-task->pid, number) != 0)
            kill(task->pid, number);
}

static void stop(Life *life, int number, Millis grace)
{
    if (life->stage != RUNNING && life->stage != STOPPING)
        return;
    signal_tasks(&life->runner, SIGCONT);
    signal_tasks(&life->runner, number);
    enter(life, STOPPING, grace);
}

/* The console closes the connection, so that nothing on its way there is lost. */
static void finish(Life *life)
{
    Runner *runner = &life->runner;
    for (size_t i = 0; i < runner->task_count; i++) {
        outlets_catch_up(&runner->tasks[i]);
        outlets_close(&runner->tasks[i]);
    }
    life->stage = DONE;
    if (*life->error->message)
        tell_console(runner, NOTE(FAILURE, .failure = life->error->message));
    tell_console(runner, NOTE(DONE, .done = &(Nothing)NOTHING__INIT));
    if (!runner->console)
        event_base_loopbreak(runner->loop);
}

static void say_farewell(Life *life, Task *task, Outcome outcome)
{
    SCRATCH(scratch);
    const Runner *runner = &life->runner;
    const Launch *launch = runner->commission->assignment->launch;
    const char *line = runner->profile->farewell(
        &scratch,
        &(Casualty){launch->job, runner->step, launch->job->shares[launch->share], outcome, wall_clock()});
    if (line)
        outlet_remark(task, line);
}

static uint64_t memory_kills(const Runner *runner)
{
    return *runner->commission->memory_cgroup ? cgroup_memory_kills(runner->commission->memory_cgroup) : 0;
}

static void on_task_ended(Life *life, Task *task, int status)
{
    Runner *runner = &life->runner;
    task->pid = 0;
    life->running--;
    outlets_catch_up(task);
    pmix_link_catch_up(runner);
    Ending ending = ENDING__INIT;
    ending_set_status(&ending, status);
    life->status = MAX(life->status, exit_code_of(&ending));

    TaskEnd end = TASK_END__INIT;
    end.rank = task->view.rank;
    end.exit_code = ending.exit_code;
    end.signal = ending.signal;
    end.left_mpi = task->left_mpi;
    end.job_stopped = life->job_stopped;
    uint64_t kills = memory_kills(runner);
    if (kills > life->memory_kills && (status || !life->running)) {
        say_farewell(life, task, OUTCOME__OUT_OF_MEMORY);
        end.out_of_memory = status != 0;
        life->memory_kills = kills;
    }
    tell_console(runner, NOTE(TASK_END, .task_end = &end));
}

static void reap(Life *life)
{
    Runner *runner = &life->runner;
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
        for (Task *task = runner->tasks; task < runner->tasks + runner->task_count; task++)
            if (task->pid == pid)
                on_task_ended(life, task, status);
    if (life->running || life->stage == AWAITING_BRIEF || life->stage == DONE)
        return;
    pmix_link_close(runner);
    if (pid < 0)
        finish(life);
    else if (life->stage < LINGERING)
        enter(life, LINGERING, LINGER_TIME);
}

static void on_deadline(int unused, short what, void *context)
{
    Life *life = context;
    if (life->stage == STOPPING) {
        signal_tasks(&life->runner, SIGKILL);
    } else if (life->stage == LINGERING && life->runner.output_paused) {
        enter(life, LINGERING, LINGER_TIME);
    } else if (life->stage != DONE) {
        signal_descendants(getpid(), life->stage == LINGERING ? SIGTERM : SIGKILL, OUTCOME__UNDECIDED);
        enter(life, TERMINATING, life->stage == LINGERING ? LEFTOVER_GRACE : KILL_INTERVAL);
    }
}

static void give_up(Life *life, const char *why)
{
    error_set(life->error, REFUSAL__INVALID, "%s", why);
    event_base_loopbreak(life->runner.loop);
}

/* The shepherd signals every process of the job itself, and kills them when their time is up. */
static void on_signal(int signals, short what, void *context)
{
    Life *life = context;
    struct signalfd_siginfo received;
    Outcome why;
    while (read(signals, &received, sizeof received) == sizeof received) {
        if (received.ssi_signo != SIGTERM || !signal_was_broadcast(&received, &why) || !why ||
            life->job_stopped)
            continue;
        life->job_stopped = true;
        if (life->stage == AWAITING_BRIEF)
            give_up(life, "the job is ending");
        else if (life->running && life->runner.node == 0)
            say_farewell(life, life->runner.tasks, why);
    }
    reap(life);
}

static bool check_brief(const Runner *runner, Error *error)
{
    const Brief *brief = runner->brief;
    bool whole = brief->program && brief->binding && brief->n_commands &&
                 (!brief->n_rank_commands || brief->n_rank_commands == brief->n_rank_nodes);
    for (size_t i = 0; whole && i < brief->n_rank_nodes; i++)
        whole = brief->rank_nodes[i] < runner->step->n_shares &&
                (!brief->n_rank_commands || brief->rank_commands[i] < brief->n_commands);
    for (size_t i = 0; whole && i < brief->n_commands; i++)
        whole = brief->commands[i]->n_words > 0;
    return (whole && profile_named(brief->program->dialect)) ||
           fail(error, "it does not understand what the console asks");
}

static void on_brief(Life *life, const Note *note)
{
    Runner *runner = &life->runner;
    runner->brief = message_copy(runner->arena, &note->brief->base);
    life->stage = RUNNING;
    life->memory_kills = memory_kills(runner);
    Error error;
    bool started = check_brief(runner, &error);
    if (started) {
        runner->profile = profile_named(runner->brief->program->dialect);
        umask(runner->brief->program->umask & 0777);
        started = tasks_start(runner, &error);
    }
    for (size_t i = 0; i < runner->task_count; i++)
        life->running += runner->tasks[i].pid != 0;
    if (!started) {
        *life->error = error;
        stop(life, SIGKILL, 0);
        reap(life);
    }
}

static void on_input(Life *life, const Note *note)
{
    input_received(&life->runner, note->input);
}

static void on_signal_to_pass(Life *life, const Note *note)
{
    signal_tasks(&life->runner, (int)note->signal);
}

static void on_stop(Life *life, const Note *note)
{
    stop(life, (int)note->stop, SECONDS(life->runner.commission->assignment->launch->kill_wait_s));
}

static void on_window(Life *life, const Note *note)
{
    struct winsize size = {.ws_row = (uint16_t)note->window->rows, .ws_col = (uint16_t)note->window->columns};
    if (life->runner.terminal >= 0)
        ioctl(life->runner.terminal, TIOCSWINSZ, &size);
}

static void on_mpi_data(Life *life, const Note *note)
{
    if (note->body_case != NOTE__BODY_EXCHANGE || !pmi_take_exchange(&life->runner, note->exchange))
        pmix_link_pass(&life->runner, note);
}

static void on_note(void *context, Bytes frame)
{
    static const struct {
        Note__BodyCase kind;
        void (*handle)(Life *, const Note *);
    } handlers[] = {
        {NOTE__BODY_BRIEF, on_brief},           {NOTE__BODY_INPUT, on_input},
        {NOTE__BODY_SIGNAL, on_signal_to_pass}, {NOTE__BODY_STOP, on_stop},
        {NOTE__BODY_WINDOW, on_window},         {NOTE__BODY_EXCHANGE, on_mpi_data},
        {NOTE__BODY_FETCH, on_mpi_data},
    };
    SCRATCH(scratch);
    Life *life = context;
    const Note *note = UNPACK(&scratch, note, frame);
    for (size_t i = 0; note && life->stage != DONE && i < LENGTH(handlers); i++)
        if (handlers[i].kind == note->body_case &&
            (note->body_case == NOTE__BODY_BRIEF) == (life->stage == AWAITING_BRIEF))
            handlers[i].handle(life, note);
}

static void on_console_gone(void *context, const char *why)
{
    Life *life = context;
    Runner *runner = &life->runner;
    if (life->stage == AWAITING_BRIEF)
        give_up(life, format(runner->arena, UNREACHABLE ": %s", life->address, why));
    if (life->stage == DONE)
        event_base_loopbreak(runner->loop);
    channel_close(runner->console);
    runner->console = NULL;
    outlets_resume(runner);
    stop(life, runner->terminal < 0 ? SIGTERM : SIGHUP, LEFTOVER_GRACE);
}

static void on_opened(void *context)
{
}

static void on_drained(void *context)
{
    outlets_resume(&((Life *)context)->runner);
}

static bool dial_locally(Life *life, const char *identity)
{
    static const ChannelEvents events = {NULL, on_note, on_console_gone, MAX_FRAME_BYTES, on_drained};
    Runner *runner = &life->runner;
    int socket = abstract_connect(runner->step->rendezvous->local_name);
    if (socket < 0 || !peer_is_same_user(socket)) {
        close_descriptor(&socket);
        return false;
    }
    runner->console = channel_on_socket(runner->loop, socket, &events, life);
    tell_console(runner, NOTE(IDENTITY, .identity = (char *)identity));
    return true;
}

static bool dial(Life *life, Error *error)
{
    static const ChannelEvents events = {on_opened, on_note, on_console_gone, MAX_FRAME_BYTES, on_drained};
    Runner *runner = &life->runner;
    const Assignment *assignment = runner->commission->assignment;
    const Rendezvous *rendezvous = runner->step->rendezvous;
    while (runner->node < runner->step->n_shares &&
           runner->step->shares[runner->node]->share != assignment->launch->share)
        runner->node++;
    if (runner->node == runner->step->n_shares || !rendezvous || rendezvous->key.len != sizeof(Key))
        return fail(error, "the step is damaged");
    life->address =
        format(runner->arena, "%s%s", *rendezvous->address == ':' ? assignment->controller_host : "",
               rendezvous->address);
    const char *identity = format(runner->arena, RUNNER_IDENTITY, runner->step->id, runner->node);
    if (dial_locally(life, identity))
        return true;
    if (!(life->tls_module = tls_module_load(error)))
        return false;
    int socket = tcp_connect(life->address, 0, error);
    if (socket < 0)
        return fail_within(error, UNREACHABLE, life->address);
    tcp_allow_stalls(socket);
    Key key;
    memcpy(&key, rendezvous->key.data, sizeof key);
    key = life->tls_module->derive(&key, identity);
    life->tls = life->tls_module->client(identity, &key);
    runner->console = life->tls_module->channel(life->tls, runner->loop, socket, &events, life);
    return true;
}

int runner_run(const Commission *commission, Error *error)
{
    SCRATCH(arena);
    DESCRIPTOR(signals) = watch_over_descendants(error);
    if (signals < 0)
        return 1;
    Life life = {.runner = {&arena, loop_new(), commission, commission->step, .terminal = -1},
                 .error = error};
    Runner *runner = &life.runner;
    struct event *signalled = reader_new(runner->loop, signals, on_signal, &life);
    life.deadline = timer_new(runner->loop, on_deadline, &life);
    insist(!dial(&life, error) || event_base_dispatch(runner->loop) >= 0);

    channel_close(runner->console);
    input_close(runner);
    pmi_close(runner);
    event_free(life.deadline);
    event_free(signalled);
    event_base_free(runner->loop);
    if (life.tls)
        life.tls_module->free(life.tls);
    return *error->message ? 1 : life.status;
}
