#include "dialects/slurm/step_terms.h"

#include <stdlib.h>

#include "base/config.h"
#include "base/hostlist.h"
#include "base/message.h"
#include "base/system.h"

#define SCRIPT_STEP UINT32_MAX

static const Step *script_step(Arena *arena, const Job *job)
{
    Step *step = NEW(arena, step);
    step->id = SCRIPT_STEP;
    step->name = "batch";
    step->start_time = job->start_time;
    step->sees_items = true;
    ADD(arena, step, shares, NEW(arena, step_share));
    step->shares[0]->tasks = 1;
    step->shares[0]->usage = job->script_usage;
    step->ending = job->state == JOB_STATE__ENDED ? job->ending : NULL;
    return step;
}

static int by_step_id(const void *a, const void *b)
{
    return COMPARE((*(Step *const *)a)->id, (*(Step *const *)b)->id);
}

static void add_row(Arena *arena, Listing *rows, StepRow row, JobRefs refs)
{
    if (refs_mean_step(refs, row.view->job, step_id_text(arena, row.step)))
        APPEND(arena, rows->items, rows->count, arena_copy(arena, &row, sizeof row));
}

void add_step_rows(Arena *arena, Listing *rows, const JobView *view, JobRefs refs)
{
    const Job *job = view->job;
    if (job->n_shares && job->request->program->lifetime == LIFETIME__SCRIPT)
        add_row(arena, rows, (StepRow){view, script_step(arena, job), 0}, refs);
    if (view->n_steps)
        qsort(view->steps, view->n_steps, sizeof *view->steps, by_step_id);
    for (size_t i = 0; i < view->n_steps; i++)
        add_row(arena, rows, (StepRow){view, view->steps[i], 0}, refs);
}

bool step_is_script(const Step *step)
{
    return step->id == SCRIPT_STEP;
}

const char *step_id_text(Arena *arena, const Step *step)
{
    return step_is_script(step) ? "batch" : COUNT(step->id);
}

char *step_full_id(Arena *arena, const StepRow *row)
{
    return format(arena, "%s.%s", job_id_text(arena, row->view->job), step_id_text(arena, row->step));
}

/* 0 while it runs. */
static Millis step_end_time(const Step *step)
{
    return step->ending ? step->ending->time : 0;
}

uint64_t step_elapsed_s(const Step *step)
{
    Millis end = step_end_time(step) ?: wall_clock();
    return (uint64_t)MAX(end - step->start_time, 0) / 1000;
}

const char *step_state(const StepRow *row)
{
    const Ending *ending = row->step->ending;
    if (!step_end_time(row->step))
        return row->view->job->suspend_time ? "SUSPENDED" : "RUNNING";
    bool was_stopped = ending->outcome == OUTCOME__TIMED_OUT || ending->outcome == OUTCOME__REQUEUED ||
                       ending->outcome == OUTCOME__NODE_FAILED || ending->outcome == OUTCOME__PREEMPTED ||
                       (ending->outcome == OUTCOME__FAILED && ending->signal);
    return outcome_name(was_stopped ? OUTCOME__CANCELLED : ending->outcome).name;
}

Strings step_nodes(Arena *arena, const StepRow *row)
{
    Strings names = {0};
    for (size_t i = 0; i < row->step->n_shares; i++)
        APPEND(arena, names.items, names.count, row->view->job->shares[row->step->shares[i]->share]->node);
    return names;
}

uint32_t step_tasks(const Step *step)
{
    uint32_t tasks = 0;
    for (size_t i = 0; i < step->n_shares; i++)
        tasks += step->shares[i]->tasks;
    return tasks;
}

/* What it did not name, it has all of. */
Tres step_tres(const StepRow *row)
{
    Tres tres = {.nodes = row->step->n_shares};
    for (size_t i = 0; i < row->step->n_shares; i++) {
        const StepShare *own = row->step->shares[i];
        const Share *share = row->view->job->shares[own->share];
        tres.cpus += own->n_cpus ?: share->cpus;
        tres.memory_mib += own->memory_mib ?: share->memory_mib;
        for (size_t item = 0; item < own->n_items; item++)
            tres.gpus +=
                own->items[item] < share->n_items && equal(share->items[own->items[item]]->map, RESOURCE_GPU);
    }
    return tres;
}

Strings step_record(Arena *arena, const StepRow *row)
{
    const Job *job = row->view->job;
    const Step *step = row->step;
    Tres tres = step_tres(row);
    char *lines[] = {
        format(arena, "StepId=%s UserId=%u StartTime=%s TimeLimit=%s", step_full_id(arena, row),
               job->owner->uid, time_or(arena, step->start_time, "Unknown"),
               step->time_limit_s ? format_duration(arena, step->time_limit_s) : "UNLIMITED"),
        format(arena, "State=%s Partition=%s NodeList=%s", step_state(row), job->request->queue,
               hostlist_format(arena, step_nodes(arena, row))),
        format(arena, "Nodes=%" PRIu64 " CPUs=%" PRIu64 " Tasks=%u Name=%s Network=(null)", tres.nodes,
               tres.cpus, step_tasks(step), step->name),
        format(arena, "TRES=%s", format_tres(arena, tres, NO_BILLING)),
        "ResvPorts=(null)",
        "CPUFreqReq=Default",
    };
    return (Strings){arena_copy(arena, lines, sizeof lines), LENGTH(lines)};
}

/* Letter, name, title, kind, and the value in terms of `row`, `job` and `step`. */
/* clang-format off */
#define COLUMNS(X) \
    X('i', stepid, "STEPID", NEVER_CUT, step_full_id(arena, row)) \
    X(0, jobid, "JOBID", NEVER_CUT, COUNT(job->id)) \
    X('j', stepname, "NAME", MAY_CUT, step->name) \
    X(0, stepstate, "STATE", MAY_CUT, step_state(row)) \
    X('P', partition, "PARTITION", MAY_CUT, job->request->queue) \
    X('u', username, "USER", MAY_CUT, job->owner->user) \
    X('U', userid, "UID", NEVER_CUT, COUNT(job->owner->uid)) \
    X('N', nodes, "NODELIST", MAY_CUT, hostlist_format(arena, step_nodes(arena, row))) \
    X('A', numtasks, "TASKS", NEVER_CUT, COUNT(step_tasks(step))) \
    X(0, numcpus, "CPUS", NEVER_CUT, COUNT(step_tres(row).cpus)) \
    X('b', tres_per_node, "TRES_PER_NODE", MAY_CUT, step_tres(row).gpus ? format(arena, "gres:gpu:%" PRIu64, step_tres(row).gpus / step->n_shares) : "N/A") \
    X('M', timeused, "TIME", NEVER_CUT, format_brief_duration(arena, step_elapsed_s(step))) \
    X('l', timelimit, "TIME_LIMIT", NEVER_CUT, step->time_limit_s ? format_brief_duration(arena, step->time_limit_s) : "UNLIMITED") \
    X('S', starttime, "START_TIME", MAY_CUT, time_or(arena, step->start_time, "N/A"))

#define DEFINE(letter, name, title, kind, expression) \
    static const char *show_##name(Arena *arena, const void *item) \
    { \
        const StepRow *row = item; \
        __attribute__((unused)) const Job *job = row->view->job; \
        __attribute__((unused)) const Step *step = row->step; \
        return expression; \
    }
#define LIST(letter, name, title, kind, expression) {letter, #name, title, show_##name, kind, 0},

COLUMNS(DEFINE)

static const Column columns[] = {COLUMNS(LIST)};
/* clang-format on */

ColumnTable step_columns(void)
{
    return COLUMN_TABLE(columns);
}
