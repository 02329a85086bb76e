/* Starting a step's tasks, with their streams, variables and binding. */
#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/request.h"
#include "launch/owner.h"
#include "runner/pmi.h"
#include "runner/pmix_link.h"

#define STREAMS 3

/* The task's ends of its streams, and of its PMI socket. */
typedef struct {
    int streams[STREAMS];
    int pmi;
} Ends;

static void close_ends(Ends *ends)
{
    for (int i = 0; i < STREAMS; i++)
        close_descriptor(&ends->streams[i]);
    close_descriptor(&ends->pmi);
}

static int duplicate(int descriptor)
{
    return fcntl(descriptor, F_DUPFD_CLOEXEC, STREAMS);
}

/* With no window it is raw, and only there so that programs do not buffer their output. */
static bool open_terminal(const Window *window, int ends[2])
{
    struct termios raw = {0};
    cfmakeraw(&raw);
    struct winsize size = {.ws_row = window ? (uint16_t)window->rows : 0,
                           .ws_col = window ? (uint16_t)window->columns : 0};
    return openpty(&ends[0], &ends[1], NULL, window ? NULL : &raw, &size) == 0 &&
           fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

static bool attach_terminal(Task *task, Ends *ends, Error *error)
{
    Runner *runner = task->runner;
    int sides[2];
    if (!open_terminal(runner->brief->terminal, sides))
        return fail(error, "cannot open a terminal: %m");
    DESCRIPTOR(slave) = sides[1];
    runner->terminal = sides[0];
    for (int i = 0; i < STREAMS; i++)
        ends->streams[i] = duplicate(slave);
    int reading = duplicate(runner->terminal), writing = duplicate(runner->terminal);
    if (reading < 0 || writing < 0)
        return fail(error, "cannot open a terminal: %m");
    outlet_open(task, STDOUT_FILENO, reading, -1);
    input_add_reader(runner, writing);
    return true;
}

static int open_file(const Task *task, const char *pattern, int flags, Error *error)
{
    SCRATCH(scratch);
    const Runner *runner = task->runner;
    const char *name =
        runner->profile->task_file ? runner->profile->task_file(&scratch, pattern, &task->view) : pattern;
    return open_stream(path_from(&scratch, runner->brief->program->directory, name), flags, error);
}

static bool attach_input(Task *task, Ends *ends, Error *error)
{
    const Brief *brief = task->runner->brief;
    bool reads_console = brief->input_rank == EVERY_RANK || brief->input_rank == (int32_t)task->view.rank;
    if (*brief->program->input || !reads_console)
        return (ends->streams[STDIN_FILENO] =
                    open_file(task, or_else(brief->program->input, "/dev/null"), O_RDONLY, error)) >= 0;
    int pipe_ends[2];
    if (pipe2(pipe_ends, O_CLOEXEC) != 0)
        return fail(error, "cannot make a pipe: %m");
    ends->streams[STDIN_FILENO] = pipe_ends[0];
    input_add_reader(task->runner, pipe_ends[1]);
    return true;
}

static bool attach_output(Task *task, int stream, const char *pattern, Ends *ends, Error *error)
{
    const Brief *brief = task->runner->brief;
    int file = *pattern
                   ? open_file(task, pattern,
                               O_WRONLY | O_CREAT | O_APPEND | (brief->program->append ? 0 : O_TRUNC), error)
                   : -1;
    if (*pattern && file < 0)
        return false;
    int pipe_ends[2] = {-1, -1};
    bool made = file >= 0 && !brief->label                     ? (pipe_ends[1] = duplicate(file)) >= 0
                : brief->unbuffered && stream == STDOUT_FILENO ? open_terminal(NULL, pipe_ends)
                                                               : pipe2(pipe_ends, O_CLOEXEC) == 0;
    ends->streams[stream] = pipe_ends[1];
    outlet_open(task, stream, pipe_ends[0], file);
    return made || fail(error, "cannot make a pipe: %m");
}

static bool has_terminal(const Task *task)
{
    return task->runner->brief->terminal && task->view.rank == 0;
}

static bool attach(Task *task, Ends *ends, Error *error)
{
    const Brief *brief = task->runner->brief;
    if (brief->pmi && !pmi_attach(task, &ends->pmi, error))
        return false;
    if (has_terminal(task))
        return attach_terminal(task, ends, error);
    return attach_input(task, ends, error) &&
           attach_output(task, STDOUT_FILENO, brief->program->output, ends, error) &&
           attach_output(task, STDERR_FILENO, brief->program->error, ends, error);
}

static char **task_variables(Arena *arena, const Task *task, int pmi)
{
    const Runner *runner = task->runner;
    const Program *program = runner->brief->program;
    Environment environment = environment_unpack(arena, runner->brief->environment);
    if (!is_from_job(&environment, task->view.job->run))
        drop_marks_of_other_jobs(&environment, runner->profile);
    set_common_variables(&environment, runner->commission->assignment, &task->binding->gpus);
    environment_set(&environment, "PWD", "%s", program->directory);
    environment_set(&environment, "ROSTER_CPU_IDS", "%s", cpus_ids(arena, task->binding->cpus));
    runner->profile->set_task_variables(&environment, &task->view);
    for (size_t i = 0; i < program->n_variables; i++)
        environment_put(&environment, program->variables[i]);
    if (runner->pmi)
        pmi_set_variables(&environment, task, pmi);
    if (runner->pmix)
        pmix_link_set_variables(&environment, task);
    return strings_vector(arena, environment.entries);
}

static bool settle_in(const Task *task, const Ends *ends, Error *error)
{
    const Program *program = task->runner->brief->program;
    for (int i = 0; i < STREAMS; i++)
        if (dup2(ends->streams[i], i) != i)
            return fail(error, "cannot set up its streams: %m");
    if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || signal(SIGPIPE, SIG_DFL) == SIG_ERR ||
        (has_terminal(task) && ioctl(STDIN_FILENO, TIOCSCTTY, 0) != 0))
        return fail(error, "cannot start a session: %m");
    return bind_to(task->binding->cpus, error) && adopt_limits(program, error) &&
           (chdir(program->directory) == 0 ||
            fail(error, "cannot enter the working directory %s: %m", program->directory));
}

static void become_task(const Task *task, const Ends *ends)
{
    SCRATCH(scratch);
    const Brief *brief = task->runner->brief;
    const char *node = task->view.job->shares[task->view.step->shares[task->view.node]->share]->node;
    char **variables = task_variables(&scratch, task, ends->pmi);
    Error error;
    if (!settle_in(task, ends, &error)) {
        dprintf(STDERR_FILENO, "roster: %s: %s\n", node, error.message);
        _exit(1);
    }
    if (brief->binding->verbose)
        dprintf(STDERR_FILENO, "roster: %s: task %u has CPUs %s and GPUs %s\n", node, task->view.rank,
                cpus_ids(&scratch, task->binding->cpus),
                or_else(strings_join(&scratch, task->view.gpu_ids, ","), "none"));
    const CommandLine *command =
        brief->commands[brief->n_rank_commands ? brief->rank_commands[task->view.rank] : 0];
    char **words = strings_vector(&scratch, STRINGS_OF(command, words));
    environ = variables;
    unblock_signals();
    execvp(words[0], words);
    if (!strchr(words[0], '/') && access(words[0], X_OK) == 0) /* the working directory is searched last */
        execvp(format(&scratch, "./%s", words[0]), words);
    int problem = errno;
    dprintf(STDERR_FILENO, "roster: %s: execve(): %s: %m\n", node, words[0]);
    _exit(problem);
}

static void describe_tasks(Runner *runner, const TaskBinding *bindings)
{
    const Launch *launch = runner->commission->assignment->launch;
    const StepShare *share = runner->step->shares[runner->node];
    const JobOnNode *place = job_on_node(runner->arena, runner->commission->assignment);
    Text ranks = text_new(runner->arena);
    uint32_t gpus = 0;
    for (size_t i = 0; i < share->n_items; i++)
        gpus += share->items[i] < launch->n_granted &&
                equal(launch->items[launch->granted[share->items[i]]]->map, RESOURCE_GPU);
    runner->tasks = arena_allocate(runner->arena, share->tasks * sizeof(Task));
    for (uint32_t rank = 0; rank < runner->brief->n_rank_nodes && runner->task_count < share->tasks; rank++) {
        if (runner->brief->rank_nodes[rank] != runner->node)
            continue;
        uint32_t local = (uint32_t)runner->task_count++;
        Task *task = &runner->tasks[local];
        *task = (Task){.runner = runner,
                       .binding = &bindings[local],
                       .view = {launch->job, runner->step, launch->cluster, runner->node, rank, local,
                                .step_gpus = gpus, .place = place}};
        BITSET_FOREACH (position, &task->binding->gpus)
            strings_add(runner->arena, &task->view.gpu_ids, launch->items[launch->granted[position]]->id);
        text_separate(&ranks, ",");
        text_format(&ranks, "%u", rank);
    }
    for (size_t i = 0; i < runner->task_count; i++)
        runner->tasks[i].view.local_ranks = ranks.data;
}

/* Every file is opened before any task starts, since tasks may share one and opening truncates it. */
bool tasks_start(Runner *runner, Error *error)
{
    SCRATCH(scratch);
    const Launch *launch = runner->commission->assignment->launch;
    const TaskBinding *bindings =
        bind_tasks(runner->arena, launch, launch_cpus(runner->arena, launch), runner->step,
                   runner->step->shares[runner->node], runner->brief->binding, error);
    if (!bindings || (*runner->brief->pmix_namespace && !pmix_link_open(runner, error)))
        return false;
    describe_tasks(runner, bindings);
    Ends *ends = arena_allocate(&scratch, runner->task_count * sizeof *ends);
    bool ok = true;
    for (size_t i = 0; i < runner->task_count; i++) {
        ends[i] = (Ends){{-1, -1, -1}, -1};
        ok = ok && attach(&runner->tasks[i], &ends[i], error);
    }
    for (size_t i = 0; i < runner->task_count; i++) {
        pid_t pid = ok ? fork() : -1;
        if (pid == 0)
            become_task(&runner->tasks[i], &ends[i]);
        ok = ok && (pid > 0 || fail(error, "cannot start a task: %m"));
        runner->tasks[i].pid = MAX(pid, 0);
        close_ends(&ends[i]);
    }
    return ok;
}
