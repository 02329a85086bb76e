#include "launch/shepherd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/socket.h"
#include "base/system.h"
#include "launch/processes.h"
#include "launch/script.h"

/* What outlives the script gets a moment to finish, as a `tee` must, and then to obey SIGTERM. */
#define LINGER_TIME 200
#define LEFTOVER_GRACE SECONDS(2)
#define KILL_INTERVAL 50

typedef struct {
    Arena *arena;
    const Launch *launch;
    Confinement confinement;
    const Account *account;
    Script script; /* its pid is 0 unless it is running */
    Ending ending;
    enum {
        RUNNING,
        LINGERING,
        TERMINATING,
        KILLING
    } stage;
    Millis deadline; /* of the stage */
    int signals, agent;
} Shepherd;

static void terminate(Shepherd *shepherd, Millis grace)
{
    signal_descendants(SIGCONT);
    signal_descendants(SIGTERM);
    shepherd->stage = TERMINATING;
    shepherd->deadline = steady_clock() + grace;
}

static void kill_all(Shepherd *shepherd)
{
    signal_descendants(SIGKILL);
    confinement_destroy(shepherd->confinement.mark); /* which a fork bomb cannot outrun */
    shepherd->stage = KILLING;
    shepherd->deadline = steady_clock() + KILL_INTERVAL;
}

static void decide(Shepherd *shepherd, Outcome outcome, const char *detail)
{
    if (shepherd->ending.outcome)
        return;
    shepherd->ending.outcome = outcome;
    shepherd->ending.detail = copy_text(shepherd->arena, detail);
    shepherd->ending.time = wall_clock();
}

static void stop(Shepherd *shepherd, Outcome outcome, const char *detail, bool at_once)
{
    bool interrupts_script = shepherd->script.pid && shepherd->stage == RUNNING;
    decide(shepherd, outcome, detail);
    if (at_once)
        kill_all(shepherd);
    else if (shepherd->stage < TERMINATING)
        terminate(shepherd, SECONDS(shepherd->launch->kill_wait_s));
    if (interrupts_script)
        script_say_farewell(shepherd->launch->job, shepherd->account, outcome);
}

static void on_deadline(Shepherd *shepherd)
{
    if (shepherd->stage == RUNNING)
        stop(shepherd, OUTCOME__TIMED_OUT, "", false);
    else if (shepherd->stage == LINGERING)
        terminate(shepherd, LEFTOVER_GRACE);
    else
        kill_all(shepherd);
}

static void on_script_ended(Shepherd *shepherd, int status)
{
    shepherd->script.pid = 0;
    shepherd->ending.exit_code = WIFEXITED(status) ? (uint32_t)WEXITSTATUS(status) : 0;
    shepherd->ending.signal = WIFSIGNALED(status) ? (uint32_t)WTERMSIG(status) : 0;
    const char *complaint = script_complaint(shepherd->arena, &shepherd->script);
    decide(shepherd,
           *complaint ? OUTCOME__LAUNCH_FAILED
           : status   ? OUTCOME__FAILED
                      : OUTCOME__COMPLETED,
           complaint);
    if (shepherd->stage == RUNNING) {
        shepherd->stage = LINGERING;
        shepherd->deadline = steady_clock() + LINGER_TIME;
    }
}

/* Returns whether any process is left. Orphans come to a subreaper, so none can hide. */
static bool reap(Shepherd *shepherd)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
        if (pid == shepherd->script.pid)
            on_script_ended(shepherd, status);
    return pid == 0;
}

static void on_own_signal(Shepherd *shepherd)
{
    struct signalfd_siginfo received;
    if (read(shepherd->signals, &received, sizeof received) == sizeof received &&
        received.ssi_signo == SIGTERM)
        stop(shepherd, OUTCOME__NODE_FAILED, "its node was shut down", false);
}

static void on_order(Shepherd *shepherd)
{
    SCRATCH(scratch);
    Error agent_left;
    const Order *order = frame_receive(&scratch, shepherd->agent, &order__descriptor, &agent_left);
    if (!order) {
        close_descriptor(&shepherd->agent);
        shepherd->agent = -1;
    } else if (order->body_case == ORDER__BODY_STOP) {
        stop(shepherd, order->stop->outcome ?: OUTCOME__CANCELLED, "", order->stop->at_once);
    } else if (order->body_case == ORDER__BODY_SIGNAL && !order->signal->script_only) {
        signal_descendants((int)order->signal->number);
    } else if (order->body_case == ORDER__BODY_SIGNAL && shepherd->script.pid) {
        kill(shepherd->script.pid, (int)order->signal->number);
    }
}

/* An earlier agent's orders are read to their end before the next is let in. */
static void wait_for_event(Shepherd *shepherd)
{
    struct pollfd sources[] = {{shepherd->signals, POLLIN, 0},
                               {shepherd->agent < 0 ? SHEPHERD_SOCKET : shepherd->agent, POLLIN, 0}};
    Millis left = shepherd->deadline - steady_clock();
    if (left <= 0) {
        on_deadline(shepherd);
        return;
    }
    /* The kernel may wake a long poll late by a thousandth of its length. */
    if (poll(sources, LENGTH(sources), (int)MIN(left, SECONDS(60))) <= 0)
        return;
    if (sources[0].revents)
        on_own_signal(shepherd);
    else if (shepherd->agent < 0)
        shepherd->agent = accept4(SHEPHERD_SOCKET, NULL, NULL, SOCK_CLOEXEC);
    else
        on_order(shepherd);
}

static bool take_charge(Shepherd *shepherd, Error *error)
{
    sigset_t all, handled;
    sigfillset(&all);
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    sigaddset(&handled, SIGTERM);
    shepherd->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    return (shepherd->signals >= 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0 &&
            prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 && fcntl(SHEPHERD_SOCKET, F_SETFD, FD_CLOEXEC) == 0) ||
           fail(error, "cannot watch over processes: %m");
}

static bool start_job(Shepherd *shepherd, Error *error)
{
    const Job *job = shepherd->launch->job;
    if (!shepherd->account)
        return fail(error, "%s", shepherd->confinement.assignment->obstacle);
    if (!confinement_build(&shepherd->confinement, error))
        return false;
    if (shepherd->launch->share != 0)
        return true;
    if (job->request->time_limit_s)
        shepherd->deadline = steady_clock() + SECONDS(job->request->time_limit_s);
    return script_start(&shepherd->confinement, &shepherd->script, error);
}

static bool leave_record(const char *path, const ProtobufCMessage *record, Error *error)
{
    SCRATCH(scratch);
    return write_file(path, message_pack(&scratch, record), 0600, SURVIVE_CRASH, error);
}

bool shepherd_run(const Assignment *assignment, Error *error)
{
    SCRATCH(arena);
    Shepherd shepherd = {
        .arena = &arena,
        .launch = assignment->launch,
        .account = assignment->account,
        .confinement = confinement_plan(&arena, assignment),
        .ending = ENDING__INIT,
        .deadline = NEVER,
        .agent = -1,
    };
    if (!take_charge(&shepherd, error) || !leave_record(format(&arena, RUN_MARK_PATH, assignment->spool),
                                                        &shepherd.confinement.mark->base, error))
        return false;
    if (!start_job(&shepherd, error))
        decide(&shepherd, OUTCOME__LAUNCH_FAILED, error->message);
    while (reap(&shepherd) || !shepherd.ending.outcome)
        wait_for_event(&shepherd);
    while (!confinement_destroy(shepherd.confinement.mark))
        pause_for(KILL_INTERVAL);
    return leave_record(format(&arena, RUN_ENDING_PATH, assignment->spool), &shepherd.ending.base, error);
}
