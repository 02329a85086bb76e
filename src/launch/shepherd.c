#include "launch/shepherd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/processes.h"
#include "base/socket.h"
#include "base/system.h"
#include "dialects/profile.h"
#include "launch/compute_mode.h"
#include "launch/gauge.h"
#include "launch/gpu_meter.h"
#include "launch/hooks.h"
#include "launch/job_files.h"
#include "launch/private_tmp.h"
#include "launch/reason.h"
#include "launch/runners.h"
#include "launch/script.h"
#include "launch/script_hooks.h"

/* Memory is measured after a second, and then at spans that double up to the longest. */
#define FIRST_MEASURE SECONDS(1)
#define LONGEST_UNMEASURED SECONDS(15)
#define GPU_NEWS_INTERVAL SECONDS(60)

typedef struct {
    Arena *arena;
    Assignment *assignment;
    const Launch *launch;
    Confinement confinement;
    Script script; /* its pid is 0 unless it is running */
    bool had_script;
    bool owes_script_epilog;
    Runners runners;
    Ending ending;
    enum {
        HELD,
        RUNNING,
        SUSPENDED,
        LINGERING,
        TERMINATING,
        KILLING
    } stage;
    Millis deadline;    /* of a stage after those */
    Millis clock_start; /* when it would have started, had it never been suspended */
    Millis suspend_time, next_measure, lease_end;
    Usage script_usage, orphans_usage;
    GpuMeter meter;
    Millis next_metering, next_gpu_news;
    bool has_warned, must_say_gpu_use;
    uint32_t grace_s; /* rather than the usual wait */
    bool has_given_notice, must_say_prepared, must_say_measures;
    int signals, agent;
} Shepherd;

static void terminate(Shepherd *shepherd, int signal, Millis grace, Outcome why)
{
    signal_descendants(getpid(), signal, why);
    shepherd->stage = TERMINATING;
    shepherd->deadline = steady_clock() + grace;
}

static void kill_all(Shepherd *shepherd)
{
    signal_descendants(getpid(), SIGKILL, OUTCOME__UNDECIDED);
    shepherd->ending.out_of_memory |= confinement_ran_out_of_memory(&shepherd->confinement);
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

static void suspend(Shepherd *shepherd, bool suspended)
{
    if (shepherd->stage != (suspended ? RUNNING : SUSPENDED))
        return;
    confinement_freeze(&shepherd->confinement, suspended);
    shepherd->stage = suspended ? SUSPENDED : RUNNING;
    if (suspended)
        shepherd->suspend_time = steady_clock();
    else
        shepherd->clock_start += steady_clock() - shepherd->suspend_time;
}

static int stop_signal(const Shepherd *shepherd)
{
    return (int)shepherd->launch->job->request->program->stop_signal ?: SIGTERM;
}

/* Returns whether there was anything to send it to. */
static bool send_notice(Shepherd *shepherd)
{
    const Notice *notice = shepherd->launch->job->request->program->notice;
    if (!notice->script_only)
        return runners_signal(&shepherd->runners, 0, (int)notice->signal);
    return shepherd->script.pid && kill(shepherd->script.pid, (int)notice->signal) == 0;
}

static void tell_owner(const Shepherd *shepherd, const char *text)
{
    if (shepherd->launch->job->request->program->lifetime == LIFETIME__SCRIPT)
        script_add_output(shepherd->assignment, STDERR_FILENO,
                          bytes_of(format(shepherd->arena, "roster: %s\n", text)));
}

/* A job that has asked for a signal before its limit gets that one, which is the one that it can save its
 * work on. */
static void give_grace(Shepherd *shepherd)
{
    const Notice *notice = shepherd->launch->job->request->program->notice;
    if (!notice || !send_notice(shepherd)) {
        terminate(shepherd, stop_signal(shepherd), SECONDS(shepherd->grace_s), OUTCOME__PREEMPTED);
        return;
    }
    shepherd->stage = TERMINATING;
    shepherd->deadline = steady_clock() + SECONDS(shepherd->grace_s);
}

static void stop(Shepherd *shepherd, Outcome outcome, const char *detail, bool at_once)
{
    suspend(shepherd, false);
    bool interrupts_script = shepherd->script.pid && shepherd->stage == RUNNING;
    decide(shepherd, outcome, detail);
    if (shepherd->stage < TERMINATING)
        reason_leave(shepherd->assignment, reason_for(outcome));
    if (at_once || stop_signal(shepherd) == SIGKILL)
        kill_all(shepherd);
    else if (shepherd->stage < TERMINATING && outcome == OUTCOME__PREEMPTED)
        give_grace(shepherd);
    else if (shepherd->stage < TERMINATING)
        terminate(shepherd, stop_signal(shepherd),
                  outcome == OUTCOME__OVER_GPU_MEMORY ? LEFTOVER_GRACE
                                                      : SECONDS(shepherd->launch->kill_wait_s),
                  outcome);
    if (!interrupts_script)
        return;
    script_say_farewell(shepherd->assignment, outcome);
    if (outcome == OUTCOME__PREEMPTED || outcome == OUTCOME__OVER_GPU_MEMORY ||
        outcome == OUTCOME__LEFT_GPUS_IDLE)
        tell_owner(shepherd, format(shepherd->arena, "the job is being stopped: %s", detail));
}

/* Returns whether it holds. Past its end the controller takes the job for dead, and may start it elsewhere.
 */
static bool keep_lease(Shepherd *shepherd)
{
    SCRATCH(scratch);
    Millis lease = SECONDS(shepherd->launch->job->lease_s);
    Millis heard = lease ? strtoll(read_value(&scratch, shepherd->assignment->heard) ?: "0", NULL, 10) : 0,
           now = steady_clock();
    shepherd->lease_end = lease ? heard + lease : NEVER;
    if (heard <= now && now < shepherd->lease_end)
        return true;
    shepherd->lease_end = NEVER;
    stop(shepherd, OUTCOME__NODE_FAILED, "its node could not reach the controller for as long as its lease",
         true);
    return false;
}

static void blame_node(Shepherd *shepherd, const Error *error)
{
    if (!*shepherd->ending.node_fault)
        shepherd->ending.node_fault =
            format(shepherd->arena, "%s (job %" PRIu64 ")", error->message, shepherd->launch->job->id);
}

static void on_hook_failed(Shepherd *shepherd, Sequel sequel, const Error *error)
{
    Ending *ending = &shepherd->ending;
    if (!sequel)
        blame_node(shepherd, error);
    else if (ending->outcome)
        ending->detail = copy_text(shepherd->arena, error->message);
    ending->sequel = MAX(ending->sequel, sequel);
}

static void on_prolog_failed(Shepherd *shepherd, Sequel sequel, const Error *error)
{
    on_hook_failed(shepherd, sequel, error);
    const char *node = shepherd->launch->job->shares[shepherd->launch->share]->node;
    stop(shepherd, OUTCOME__PROLOG_FAILED, format(shepherd->arena, "on %s, %s", node, error->message), true);
}

/* `exit_code` is as the profile takes it. */
static void ask_for_sequel(Shepherd *shepherd, int exit_code)
{
    const Profile *profile = profile_of(shepherd->launch->job);
    Ending *ending = &shepherd->ending;
    ending->sequel = profile->sequel ? profile->sequel(exit_code) : SEQUEL__NO_SEQUEL;
    if (ending->sequel && !*ending->detail)
        ending->detail = format(shepherd->arena, "its script exited with %d", exit_code);
}

static void linger(Shepherd *shepherd)
{
    suspend(shepherd, false);
    if (shepherd->stage > RUNNING)
        return;
    shepherd->stage = LINGERING;
    shepherd->deadline = steady_clock() + LINGER_TIME;
}

static void start_script(Shepherd *shepherd)
{
    Error error;
    Sequel sequel = SEQUEL__NO_SEQUEL;
    shepherd->owes_script_epilog = true;
    if (!run_script_prolog(&shepherd->confinement, &sequel, &error)) {
        on_prolog_failed(shepherd, sequel, &error);
        shepherd->ending.sequel = sequel ?: SEQUEL__RUN_AGAIN;
        return;
    }
    job_files_take_variables(shepherd->arena, shepherd->assignment);
    shepherd->had_script = script_start(&shepherd->confinement, &shepherd->script, &error);
    if (!shepherd->had_script) {
        shepherd->script.pid = 0;
        stop(shepherd, OUTCOME__LAUNCH_FAILED, error.message, true);
    }
}

static void start_running(Shepherd *shepherd)
{
    if (!keep_lease(shepherd)) /* a prolog takes time */
        return;
    shepherd->stage = RUNNING;
    shepherd->clock_start = steady_clock();
    shepherd->next_measure = shepherd->clock_start + FIRST_MEASURE;
    shepherd->meter = gpu_meter_new(shepherd->arena, shepherd->assignment);
    shepherd->next_metering = shepherd->meter.count ? shepherd->clock_start + GPU_METER_INTERVAL : NEVER;
    if (shepherd->launch->held)
        shepherd->launch->job->start_time = wall_clock();
    if (shepherd->launch->share == 0 && shepherd->launch->job->request->program->lifetime == LIFETIME__SCRIPT)
        start_script(shepherd);
}

static void measure(Shepherd *shepherd)
{
    if (shepherd->script.pid) {
        Usage reading = gauge_task(shepherd->script.pid);
        usage_merge(&shepherd->script_usage, &reading);
    }
    runners_measure(&shepherd->runners);
    Millis now = steady_clock();
    shepherd->next_measure = now + MIN(MAX(now - shepherd->clock_start, FIRST_MEASURE), LONGEST_UNMEASURED);
}

static Millis limit_time(const Shepherd *shepherd)
{
    uint32_t limit_s = shepherd->launch->job->request->time_limit_s;
    return limit_s ? shepherd->clock_start + SECONDS(limit_s) : NEVER;
}

/* With a lead as long as the limit it comes half way, so that there is something to catch it. */
static Millis notice_time(const Shepherd *shepherd)
{
    const Request *request = shepherd->launch->job->request;
    const Notice *notice = request->program->notice;
    if (!notice || !request->time_limit_s || shepherd->has_given_notice)
        return NEVER;
    return limit_time(shepherd) - (notice->lead_s < request->time_limit_s
                                       ? SECONDS(notice->lead_s)
                                       : SECONDS(request->time_limit_s) / 2);
}

static void give_notice(Shepherd *shepherd)
{
    shepherd->has_given_notice = true;
    reason_leave(shepherd->assignment, REASON_TIME_NEARLY_UP);
    send_notice(shepherd);
}

static void meter_gpus(Shepherd *shepherd)
{
    GpuMeter *meter = &shepherd->meter;
    Millis now = steady_clock();
    uint32_t idle_before = meter->use.idle_gpus;
    Error why;
    Outcome outcome = gpu_meter_read(meter, &why);
    shepherd->next_metering = now + GPU_METER_INTERVAL;
    if (meter->use.idle_gpus && !shepherd->has_warned)
        tell_owner(shepherd, gpu_meter_warning(shepherd->arena, meter));
    shepherd->has_warned |= meter->use.idle_gpus > 0;
    if (meter->use.idle_gpus != idle_before || now >= shepherd->next_gpu_news) {
        shepherd->must_say_gpu_use = true;
        shepherd->next_gpu_news =
            now + MIN(MAX(now - shepherd->clock_start, GPU_METER_INTERVAL), GPU_NEWS_INTERVAL);
    }
    if (outcome)
        stop(shepherd, outcome, why.message, false);
}

static Millis next_deadline(const Shepherd *shepherd)
{
    return shepherd->stage == RUNNING ? MIN(MIN(shepherd->next_measure, shepherd->next_metering),
                                            MIN(notice_time(shepherd), limit_time(shepherd)))
                                      : shepherd->deadline;
}

static void on_deadline(Shepherd *shepherd)
{
    if (shepherd->stage == LINGERING)
        terminate(shepherd, SIGTERM, LEFTOVER_GRACE, OUTCOME__CANCELLED);
    else if (shepherd->stage != RUNNING)
        kill_all(shepherd);
    else if (steady_clock() >= notice_time(shepherd))
        give_notice(shepherd);
    else if (steady_clock() >= limit_time(shepherd))
        stop(shepherd, OUTCOME__TIMED_OUT, "", false);
    else if (steady_clock() >= shepherd->next_metering)
        meter_gpus(shepherd);
    else
        measure(shepherd);
}

static void on_script_ended(Shepherd *shepherd, int status)
{
    shepherd->script.pid = 0;
    ending_set_status(&shepherd->ending, status);
    const char *complaint = read_complaint(shepherd->arena, shepherd->script.complaints);
    bool was_stopped = shepherd->ending.outcome != OUTCOME__UNDECIDED;
    decide(shepherd,
           *complaint ? OUTCOME__LAUNCH_FAILED
           : status   ? OUTCOME__FAILED
                      : OUTCOME__COMPLETED,
           complaint);
    if (!was_stopped)
        ask_for_sequel(shepherd, *complaint ? CANNOT_START : (int)shepherd->ending.exit_code);
    if (shepherd->stage == TERMINATING && shepherd->ending.outcome == OUTCOME__PREEMPTED &&
        shepherd->launch->job->request->program->notice)
        terminate(shepherd, SIGTERM, MIN(LEFTOVER_GRACE, shepherd->deadline - steady_clock()),
                  OUTCOME__PREEMPTED); /* the rest has had no signal */
    linger(shepherd);
}

/* Returns whether any process is left. Orphans come to a subreaper, so none can hide. */
static bool reap(Shepherd *shepherd)
{
    int status;
    pid_t pid;
    struct rusage used;
    while ((pid = wait4(-1, &status, WNOHANG | __WALL, &used)) > 0) {
        Usage usage = usage_from(&used);
        if (pid == shepherd->script.pid) {
            usage_merge(&shepherd->script_usage, &usage);
            on_script_ended(shepherd, status);
        } else if (!runners_reaped(&shepherd->runners, pid, status, &usage)) {
            usage_add(&shepherd->orphans_usage, &usage);
        }
    }
    return pid == 0;
}

static void on_own_signal(Shepherd *shepherd)
{
    struct signalfd_siginfo received;
    if (read(shepherd->signals, &received, sizeof received) == sizeof received &&
        received.ssi_signo == SIGTERM)
        stop(shepherd, OUTCOME__NODE_FAILED, "its node was shut down", false);
}

static void on_stop(Shepherd *shepherd, const Order *order)
{
    Outcome outcome = order->stop->outcome ?: OUTCOME__CANCELLED;
    if (order->stop->at_once || shepherd->script.pid ||
        (outcome != OUTCOME__COMPLETED && outcome != OUTCOME__FAILED)) {
        shepherd->grace_s = order->stop->grace_s;
        stop(shepherd, outcome, order->stop->detail, order->stop->at_once);
        return;
    }
    decide(shepherd, outcome, ""); /* its script or command has ended elsewhere */
    linger(shepherd);
}

static void on_signal(Shepherd *shepherd, const Order *order)
{
    const Signal *signal = order->signal;
    int number = (int)signal->number;
    if (shepherd->stage < TERMINATING)
        reason_leave(shepherd->assignment, REASON_SIGNALLED);
    if (signal->script_only && shepherd->script.pid)
        kill(shepherd->script.pid, number);
    if (signal->script_only)
        return;
    bool reached_steps = !signal->everything && runners_signal(&shepherd->runners, signal->step, number);
    if (signal->everything || (!reached_steps && !signal->step))
        signal_descendants(getpid(), number, OUTCOME__UNDECIDED);
}

static void on_pace(Shepherd *shepherd, const Order *order)
{
    shepherd->must_say_prepared = order->pace->held;
    Request *request = shepherd->launch->job->request;
    shepherd->has_given_notice &= order->pace->time_limit_s <= request->time_limit_s;
    request->time_limit_s = order->pace->time_limit_s;
    if (shepherd->stage == HELD && !order->pace->held)
        start_running(shepherd);
    suspend(shepherd, order->pace->suspended);
}

static void on_step(Shepherd *shepherd, const Order *order)
{
    runners_start(&shepherd->runners, order->step, shepherd->stage > SUSPENDED ? "the job is ending" : NULL);
}

static void on_measure(Shepherd *shepherd, const Order *order)
{
    measure(shepherd);
    shepherd->must_say_measures = true;
}

static void lose_agent(Shepherd *shepherd)
{
    close_descriptor(&shepherd->agent);
    shepherd->agent = -1;
}

static void on_order(Shepherd *shepherd)
{
    static const struct {
        Order__BodyCase kind;
        void (*handle)(Shepherd *, const Order *);
    } handlers[] = {{ORDER__BODY_STOP, on_stop},
                    {ORDER__BODY_SIGNAL, on_signal},
                    {ORDER__BODY_PACE, on_pace},
                    {ORDER__BODY_STEP, on_step},
                    {ORDER__BODY_MEASURE, on_measure}};
    SCRATCH(scratch);
    Error agent_left;
    const Order *order = frame_receive(&scratch, shepherd->agent, &order__descriptor, &agent_left);
    if (!order)
        lose_agent(shepherd);
    for (size_t i = 0; order && i < LENGTH(handlers); i++)
        if (handlers[i].kind == order->body_case)
            handlers[i].handle(shepherd, order);
}

static void tell_agent(Shepherd *shepherd)
{
    SCRATCH(scratch);
    News news = NEWS__INIT;
    news.prepared = shepherd->must_say_prepared;
    news.measured = shepherd->must_say_measures;
    news.script_usage = news.measured && shepherd->had_script ? &shepherd->script_usage : NULL;
    news.gpu_use = shepherd->must_say_gpu_use ? &shepherd->meter.use : NULL;
    runners_add_news(&scratch, &shepherd->runners, news.measured, &news);
    Error agent_left;
    if (!frame_send(shepherd->agent, &news.base, &agent_left)) {
        lose_agent(shepherd);
        return;
    }
    shepherd->must_say_prepared = shepherd->must_say_measures = shepherd->must_say_gpu_use = false;
    runners_reported(&shepherd->runners);
}

/* An earlier agent's orders are read to their end before the next is let in. News is sent only when there
 * is room for it, so that a stuck agent cannot hold up the time limit. */
static void wait_for_event(Shepherd *shepherd)
{
    Millis left = MIN(next_deadline(shepherd), shepherd->lease_end) - steady_clock();
    if (left <= 0) {
        if (steady_clock() < shepherd->lease_end)
            on_deadline(shepherd);
        else
            keep_lease(shepherd);
        return;
    }
    /* The kernel may wake a long poll late by a thousandth of its length. */
    left = MIN(left, runners_clear_up(&shepherd->runners) ? SECONDS(60) : KILL_INTERVAL);
    bool has_news = runners_have_news(&shepherd->runners) || shepherd->must_say_prepared ||
                    shepherd->must_say_measures || shepherd->must_say_gpu_use;
    struct pollfd sources[] = {{shepherd->signals, POLLIN, 0}, {SHEPHERD_SOCKET, POLLIN, 0}};
    if (shepherd->agent >= 0)
        sources[1] = (struct pollfd){shepherd->agent, has_news ? POLLIN | POLLOUT : POLLIN, 0};
    if (poll(sources, LENGTH(sources), (int)left) <= 0)
        return;
    if (sources[0].revents)
        on_own_signal(shepherd);
    else if (shepherd->agent < 0)
        shepherd->agent = accept4(SHEPHERD_SOCKET, NULL, NULL, SOCK_CLOEXEC);
    else if (sources[1].revents == POLLOUT)
        tell_agent(shepherd);
    else
        on_order(shepherd);
}

static bool leave_record(const char *path, const ProtobufCMessage *record, Error *error)
{
    SCRATCH(scratch);
    return write_file(path, message_pack(&scratch, record), 0600, SURVIVE_CRASH, error);
}

/* Returns whether the prolog had its turn. */
static bool prepare(Shepherd *shepherd)
{
    Error error;
    Sequel sequel = SEQUEL__NO_SEQUEL;
    if (!confinement_build(&shepherd->confinement, &error) ||
        !job_files_write(shepherd->arena, shepherd->assignment, &error)) {
        decide(shepherd, OUTCOME__LAUNCH_FAILED, error.message);
        return false;
    }
    if (!compute_mode_claim(shepherd->assignment, &error))
        ADD(shepherd->arena, shepherd->assignment, remarks, copy_text(shepherd->arena, error.message));
    if (!run_prolog(shepherd->arena, shepherd->assignment, &sequel, &error))
        on_prolog_failed(shepherd, sequel, &error);
    else if (shepherd->launch->held)
        shepherd->must_say_prepared = true;
    else
        start_running(shepherd);
    return true;
}

static void run_epilogs(Shepherd *shepherd)
{
    Error error;
    Sequel sequel = SEQUEL__NO_SEQUEL;
    if (shepherd->owes_script_epilog && !run_script_epilog(&shepherd->confinement, &sequel, &error))
        on_hook_failed(shepherd, sequel, &error);
    sequel = SEQUEL__NO_SEQUEL;
    if (!run_epilog(shepherd->assignment, &sequel, &error))
        on_hook_failed(shepherd, sequel, &error);
}

static void clear_up(Shepherd *shepherd, bool needs_epilog)
{
    Ending *ending = &shepherd->ending;
    Error error;
    ending->out_of_memory |= confinement_ran_out_of_memory(&shepherd->confinement);
    while (!confinement_destroy(shepherd->confinement.mark))
        pause_for(KILL_INTERVAL);
    if (ending->out_of_memory && shepherd->had_script)
        await_child(script_say_farewell(shepherd->assignment, OUTCOME__OUT_OF_MEMORY));
    if (shepherd->had_script)
        await_child(script_conclude(shepherd->assignment, ending));
    if (needs_epilog)
        run_epilogs(shepherd);
    if (!compute_mode_restore(shepherd->assignment->spool, &error))
        blame_node(shepherd, &error);
    await_child(private_tmp_remove(shepherd->assignment->tmp_directory));
    usage_add(&shepherd->script_usage, &shepherd->orphans_usage);
    ending->script_usage = shepherd->had_script ? &shepherd->script_usage : NULL;
    ending->gpu_use = shepherd->meter.count ? &shepherd->meter.use : NULL;
    runners_add_to_ending(shepherd->arena, &shepherd->runners, ending);
    arena_clear(&shepherd->runners.arena);
}

bool shepherd_run(Assignment *assignment, Error *error)
{
    SCRATCH(arena);
    Shepherd shepherd = {
        .arena = &arena,
        .assignment = assignment,
        .launch = assignment->launch,
        .confinement = confinement_plan(&arena, assignment),
        .runners = {.confinement = &shepherd.confinement},
        .ending = ENDING__INIT,
        .script_usage = USAGE__INIT,
        .orphans_usage = USAGE__INIT,
        .deadline = NEVER,
        .signals = watch_over_descendants(error),
        .agent = -1,
    };
    if (shepherd.signals < 0 || fcntl(SHEPHERD_SOCKET, F_SETFD, FD_CLOEXEC) != 0)
        return shepherd.signals >= 0 && fail(error, "it has no socket: %m");
    char *tmp = !profile_of(assignment->launch->job)
                    ? fail_null(error, "the node does not know the job's dialect")
                : assignment->account ? private_tmp_make(&arena, assignment, error)
                                      : fail_null(error, "%s", assignment->obstacle);
    if (tmp)
        shepherd.confinement.mark->tmp_directory = assignment->tmp_directory = tmp;
    else
        decide(&shepherd, OUTCOME__LAUNCH_FAILED, error->message);
    if (!leave_record(format(&arena, RUN_MARK_PATH, assignment->spool), &shepherd.confinement.mark->base,
                      error)) {
        await_child(private_tmp_remove(assignment->tmp_directory));
        return false;
    }

    bool needs_epilog = keep_lease(&shepherd) && tmp && prepare(&shepherd);
    while (reap(&shepherd) || !shepherd.ending.outcome)
        wait_for_event(&shepherd);
    clear_up(&shepherd, needs_epilog);
    return leave_record(format(&arena, RUN_ENDING_PATH, assignment->spool), &shepherd.ending.base, error);
}
