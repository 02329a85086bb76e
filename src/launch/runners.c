#include "launch/runners.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/processes.h"
#include "base/system.h"
#include "launch/account.h"
#include "launch/cgroup.h"
#include "launch/gauge.h"

/* Of a job's last steps, this many are repeated with its own ending. */
#define STEPS_REPEATED 4096

typedef struct Slot {
    enum {
        UNSEEN,
        RUNNING,
        CLEARING_UP,
        TO_REPORT,
        REPORTED
    } stage;
    pid_t pid;
    int complaints, status;
    char *detail;
    Millis end_time;
    Usage usage;
} Slot;

/* NULL where there are no cgroups. */
static const char *cgroup_of(Arena *arena, const Runners *runners, uint32_t step)
{
    const char *job = runners->confinement->cgroups[CONTROL_PROCESSES];
    return job ? format(arena, "%s/step-%u", job, step) : NULL;
}

/* The owner can read a runner's environment, so it gets only what lets it run as the agent does. */
static char **runner_variables(Arena *arena, const Assignment *assignment)
{
    static const char *const kept[] = {"LD_LIBRARY_PATH", "TZ", "ASAN_OPTIONS", "UBSAN_OPTIONS"};
    Environment own = environment_current(arena), environment = {.arena = arena};
    for (size_t i = 0; i < LENGTH(kept); i++)
        environment_apply(&environment, &(Setting){kept[i], environment_get(&own, kept[i])}, 1);
    environment_set(&environment, LABEL_VARIABLE, "%s", assignment->label);
    return strings_vector(arena, environment.entries);
}

static void become_runner(const Confinement *confinement, const Step *step, int input, int complaints)
{
    SCRATCH(scratch);
    const Assignment *assignment = confinement->assignment;
    char *arguments[] = {path_from(&scratch, assignment->command_directory, RUNNER_PROGRAM),
                         format(&scratch, "%" PRIu64 ".%u", step->run->job, step->id), NULL};
    if (dup2(input, STDIN_FILENO) < 0 || dup2(complaints, STDOUT_FILENO) < 0 ||
        dup2(complaints, STDERR_FILENO) < 0 || setsid() < 0)
        _exit(1);
    closefrom(STDERR_FILENO + 1);
    Error error;
    if (confinement_enter(confinement, &error) && account_become(assignment->account, &error)) {
        execve(arguments[0], arguments, runner_variables(&scratch, assignment));
        error_set(&error, REFUSAL__INVALID, "cannot run %s: %m", arguments[0]);
    }
    dprintf(STDERR_FILENO, "%s", error.message);
    _exit(1);
}

static bool start_runner(const Runners *runners, Step *step, Slot *slot, Error *error)
{
    SCRATCH(scratch);
    Assignment assignment = *runners->confinement->assignment;
    Launch launch = *assignment.launch;
    launch.script.len = launch.environment.len = 0;
    assignment.launch = &launch;
    Commission commission = COMMISSION__INIT;
    commission.assignment = &assignment;
    commission.step = step;
    commission.memory_cgroup = (char *)or_else(runners->confinement->cgroups[CONTROL_MEMORY], "");

    const char *path = cgroup_of(&scratch, runners, step->id);
    DESCRIPTOR(input) = message_as_file(&commission.base, error);
    DESCRIPTOR(cgroup) = path ? cgroup_make(path, error) : -1;
    int ends[2];
    if (input < 0 || (path && cgroup < 0))
        return false;
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail(error, "cannot make a pipe: %m");
    DESCRIPTOR(writing_end) = ends[1];
    *slot = (Slot){.stage = RUNNING, .pid = cgroup_fork(cgroup), .complaints = ends[0], .usage = USAGE__INIT};
    if (slot->pid == 0)
        become_runner(runners->confinement, step, input, writing_end);
    if (slot->pid < 0)
        close_descriptor(&slot->complaints);
    return slot->pid > 0 || fail(error, "cannot start a process: %m");
}

void runners_start(Runners *runners, Step *step, const char *obstacle)
{
    while (runners->slot_count <= step->id)
        APPEND(&runners->arena, runners->slots, runners->slot_count, (Slot){0});
    Slot *slot = &runners->slots[step->id];
    if (slot->stage != UNSEEN && slot->stage != REPORTED)
        return;
    APPEND(&runners->arena, runners->open, runners->open_count, step->id);
    Error error;
    if (slot->stage == REPORTED)
        slot->stage = TO_REPORT;
    else if (obstacle || !start_runner(runners, step, slot, &error))
        *slot = (Slot){.stage = CLEARING_UP,
                       .status = W_EXITCODE(1, 0),
                       .detail = copy_text(&runners->arena, obstacle ?: error.message),
                       .usage = USAGE__INIT};
}

bool runners_reaped(Runners *runners, pid_t pid, int status, const Usage *usage)
{
    SCRATCH(scratch);
    for (size_t i = 0; i < runners->open_count; i++) {
        Slot *slot = &runners->slots[runners->open[i]];
        if (slot->stage != RUNNING || slot->pid != pid)
            continue;
        const char *detail = !status ? ""
                                     : or_else(read_complaint(&scratch, slot->complaints),
                                               WIFSIGNALED(status) ? "its runner was killed" : "");
        close_descriptor(&slot->complaints);
        slot->stage = CLEARING_UP;
        slot->status = status;
        slot->detail = *detail ? copy_text(&runners->arena, detail) : NULL;
        slot->end_time = wall_clock();
        usage_merge(&slot->usage, usage);
        return true;
    }
    return false;
}

void runners_measure(Runners *runners)
{
    for (size_t i = 0; i < runners->open_count; i++) {
        Slot *slot = &runners->slots[runners->open[i]];
        if (slot->stage != RUNNING)
            continue;
        Usage reading = gauge_runner(slot->pid);
        usage_merge(&slot->usage, &reading);
    }
}

bool runners_clear_up(Runners *runners)
{
    SCRATCH(scratch);
    bool cleared = true;
    for (size_t i = 0; i < runners->open_count; i++) {
        Slot *slot = &runners->slots[runners->open[i]];
        if (slot->stage != CLEARING_UP)
            continue;
        const char *cgroup = cgroup_of(&scratch, runners, runners->open[i]);
        if (!cgroup || cgroup_destroy(cgroup))
            slot->stage = TO_REPORT;
        else
            cleared = false;
    }
    return cleared;
}

bool runners_signal(const Runners *runners, uint32_t step, int number)
{
    bool any = false;
    for (size_t i = 0; i < runners->open_count; i++) {
        const Slot *slot = &runners->slots[runners->open[i]];
        if (slot->stage != RUNNING || (step && runners->open[i] != step - 1))
            continue;
        signal_descendants(slot->pid, number, OUTCOME__UNDECIDED);
        any = true;
    }
    return any;
}

bool runners_have_news(const Runners *runners)
{
    for (size_t i = 0; i < runners->open_count; i++)
        if (runners->slots[runners->open[i]].stage == TO_REPORT)
            return true;
    return false;
}

static StepReport *report_on(Arena *arena, const Runners *runners, uint32_t step)
{
    const Slot *slot = &runners->slots[step];
    StepReport *report = NEW(arena, step_report);
    report->step = step;
    report->usage = arena_copy(arena, &slot->usage, sizeof slot->usage);
    if (slot->stage == RUNNING)
        return report;
    Ending *ending = report->ending = NEW(arena, ending);
    ending_set_status(ending, slot->status);
    ending->outcome = slot->status ? OUTCOME__FAILED : OUTCOME__COMPLETED;
    ending->detail = copy_text(arena, slot->detail ?: "");
    ending->time = slot->end_time;
    return report;
}

void runners_add_news(Arena *arena, const Runners *runners, bool measures, News *news)
{
    for (size_t i = 0; i < runners->open_count; i++) {
        const Slot *slot = &runners->slots[runners->open[i]];
        if (slot->stage == TO_REPORT || (measures && slot->stage == RUNNING))
            ADD(arena, news, steps, report_on(arena, runners, runners->open[i]));
    }
}

void runners_reported(Runners *runners)
{
    for (size_t i = runners->open_count; i--;) {
        if (runners->slots[runners->open[i]].stage != TO_REPORT)
            continue;
        runners->slots[runners->open[i]].stage = REPORTED;
        runners->open[i] = runners->open[--runners->open_count];
    }
}

void runners_add_to_ending(Arena *arena, const Runners *runners, Ending *ending)
{
    for (size_t step = runners->slot_count; step-- && ending->n_steps < STEPS_REPEATED;)
        if (runners->slots[step].stage != UNSEEN)
            ADD(arena, ending, steps, report_on(arena, runners, (uint32_t)step));
}
