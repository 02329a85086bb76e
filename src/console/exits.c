/* How a step's tasks end: telling the user, and ending the rest when they cannot go on. */
#include <stdlib.h>

#include "base/bitset.h"
#include "base/processes.h"
#include "console/state.h"

/* Tasks that fail alike within this time get one line. */
#define REPORT_DELAY 50

/* A careless MPI program's ranks all exit without finalising, but not at the same instant. */
#define DESERTION_GRACE SECONDS(1)

static const char *describe(Arena *arena, const TaskEnd *end)
{
    return end->out_of_memory ? "Out Of Memory"
           : end->signal      ? strsignal((int)end->signal)
                              : format(arena, "Exited with exit code %u", end->exit_code);
}

static int by_kind(const TaskEnd *a, const TaskEnd *b, const Brief *brief)
{
    return COMPARE(brief->rank_nodes[a->rank], brief->rank_nodes[b->rank]) ?: COMPARE(a->signal, b->signal) ?: COMPARE(a->exit_code, b->exit_code)
           ?: COMPARE(a->out_of_memory, b->out_of_memory);
}

static int by_kind_and_rank(const void *first, const void *second, void *brief)
{
    const TaskEnd *a = first, *b = second;
    return by_kind(a, b, brief) ?: COMPARE(a->rank, b->rank);
}

static void report(int unused, short what, void *context)
{
    Console *console = context;
    Exits *exits = &console->exits;
    Brief *brief = console->watching->brief;
    if (!exits->unreported_count || exits->is_quiet)
        return;
    qsort_r(exits->unreported, exits->unreported_count, sizeof(TaskEnd), by_kind_and_rank, brief);
    for (const TaskEnd *first = exits->unreported, *end = first + exits->unreported_count, *next = first;
         first < end; first = next) {
        SCRATCH(scratch);
        uint32_t *ranks = NULL;
        size_t count = 0;
        for (; next < end && by_kind(first, next, brief) == 0; next++)
            APPEND(&scratch, ranks, count, next->rank);
        console_say(console, "error: %s: task%s %s: %s",
                    console_node_name(console, brief->rank_nodes[first->rank]), plural(count),
                    ranges_format(&scratch, ranks, count), describe(&scratch, first));
    }
    exits->unreported_count = 0;
}

static bool others_run(const Console *console)
{
    return console->exits.ended < console->watching->brief->n_rank_nodes && !console->stopping &&
           !console->exits.job_stopped;
}

/* The step's status is then the culprit's, not that of the tasks that were ended because of it. */
static void end_because(Console *console, uint32_t exit_code, uint32_t signal, const char *why)
{
    Exits *exits = &console->exits;
    if (!others_run(console))
        return;
    report(-1, 0, console);
    if (console->watching->is_terse)
        console_say(console, "stopping the others: %s", why);
    else
        console_say(console, "Terminating StepId=%" PRIu64 ".%u: %s", console->watching->job->id,
                    console->watching->step->id, why);
    exits->decided = true;
    exits->ending.exit_code = exit_code || signal ? exit_code : 1;
    exits->ending.signal = signal;
    console_stop(console, SIGTERM);
}

static void give_up(int unused, short what, void *context)
{
    SCRATCH(scratch);
    Console *console = context;
    const TaskEnd *deserter = console->exits.uses_mpi ? console->exits.deserter : NULL;
    if (deserter)
        end_because(console, deserter->exit_code, deserter->signal,
                    format(&scratch, "task %u ended without finalising MPI", deserter->rank));
    else
        end_because(console, console->exits.ending.exit_code, console->exits.ending.signal,
                    "the other tasks did not end in time after the first");
}

static void check_for_desertion(Console *console)
{
    const TaskEnd *deserter = console->exits.deserter;
    if (console->exits.uses_mpi && deserter)
        timer_set(console->exits.give_up, deserter->exit_code || deserter->signal ? 0 : DESERTION_GRACE);
}

static void on_task_end(Remote *remote, const TaskEnd *end)
{
    SCRATCH(scratch);
    Console *console = remote->console;
    Exits *exits = &console->exits;
    if (end->rank >= console->watching->brief->n_rank_nodes || !remote->tasks_running)
        return;
    remote->tasks_running--;
    if (!exits->ended++ && console->watching->wait_after_first)
        timer_set(exits->give_up, console->watching->wait_after_first);
    if (end->job_stopped && !exits->job_stopped && !console->watching->is_terse)
        console_say(console, "Job step aborted: Waiting for job step to finish.");
    exits->job_stopped |= end->job_stopped;

    Ending own = ENDING__INIT;
    own.exit_code = end->exit_code;
    own.signal = end->signal;
    bool failed = exit_code_of(&own) != 0;
    if (!exits->decided && exit_code_of(&own) > exit_code_of(&exits->ending))
        exits->ending = own;
    if (failed) {
        if (!exits->unreported_count)
            timer_set(exits->report, REPORT_DELAY);
        APPEND(console->arena, exits->unreported, exits->unreported_count, *end);
    }
    if (failed && console->watching->kill_on_bad_exit)
        end_because(console, end->exit_code, end->signal, format(&scratch, "task %u failed", end->rank));
    bool is_worse = !exits->deserter || (failed && !exits->deserter->exit_code && !exits->deserter->signal);
    if (!end->left_mpi && is_worse) {
        exits->deserter = message_copy(console->arena, &end->base);
        check_for_desertion(console);
    }
}

void exits_hear(Remote *remote, const Note *note)
{
    SCRATCH(scratch);
    Console *console = remote->console;
    if (note->body_case == NOTE__BODY_TASK_END) {
        on_task_end(remote, note->task_end);
    } else if (note->body_case == NOTE__BODY_ABORT) {
        /* Nobody waits for a lone task, which may be a shell. */
        if (console->watching->brief->n_rank_nodes > 1)
            end_because(console, (uint32_t)note->abort->status & 0xFF, 0,
                        format(&scratch, "task %u aborted with %d", note->abort->rank, note->abort->status));
    } else if (!console->exits.uses_mpi) {
        console->exits.uses_mpi = true;
        check_for_desertion(console);
    }
}

void exits_open(Console *console)
{
    console->exits = (Exits){.report = timer_new(console->loop, report, console),
                             .give_up = timer_new(console->loop, give_up, console),
                             .is_quiet = console->watching->is_terse,
                             .ending = ENDING__INIT};
}

void exits_close(Console *console)
{
    report(-1, 0, console);
    event_free(console->exits.report);
    event_free(console->exits.give_up);
}
