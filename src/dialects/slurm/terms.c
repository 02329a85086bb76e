#include "dialects/slurm/terms.h"

#include <strings.h>

#include "base/bounds.h"
#include "base/hostlist.h"
#include "base/message.h"
#include "base/request.h"
#include "base/typed.h"

#define TOP_PRIORITY 4294901760U

static const StateName live_states[] = {
    [JOB_STATE__PENDING] = {"PENDING", "PD"},
    [JOB_STATE__RUNNING] = {"RUNNING", "R"},
    [JOB_STATE__ENDING] = {"COMPLETING", "CG"},
    [JOB_STATE__SUSPENDED] = {"SUSPENDED", "S"},
};

static const struct {
    StateName state;
    const char *reason;
} outcomes[] = {
    [OUTCOME__UNDECIDED] = {{"BOOT_FAIL", "BF"}, "None"},
    [OUTCOME__COMPLETED] = {{"COMPLETED", "CD"}, "None"},
    [OUTCOME__FAILED] = {{"FAILED", "F"}, "NonZeroExitCode"},
    [OUTCOME__CANCELLED] = {{"CANCELLED", "CA"}, "None"},
    [OUTCOME__TIMED_OUT] = {{"TIMEOUT", "TO"}, "TimeLimit"},
    [OUTCOME__NODE_FAILED] = {{"NODE_FAIL", "NF"}, "NodeDown"},
    [OUTCOME__LAUNCH_FAILED] = {{"FAILED", "F"}, "JobLaunchFailure"},
    [OUTCOME__SHEPHERD_LOST] = {{"FAILED", "F"}, "SystemFailure"},
    [OUTCOME__OUT_OF_MEMORY] = {{"OUT_OF_MEMORY", "OOM"}, "OutOfMemory"},
    [OUTCOME__PROLOG_FAILED] = {{"FAILED", "F"}, "Prolog"},
};

/* Slurm has these too. No job is ever in one, so asking for them finds nothing. */
static const StateName unused_states[] = {
    {"PREEMPTED", "PR"},     {"DEADLINE", "DL"},  {"CONFIGURING", "CF"},  {"RESIZING", "RS"},
    {"RESV_DEL_HOLD", "RD"}, {"REQUEUED", "RQ"},  {"REQUEUE_FED", "RF"},  {"REQUEUE_HOLD", "RH"},
    {"REVOKED", "RV"},       {"SIGNALING", "SI"}, {"SPECIAL_EXIT", "SE"}, {"STAGE_OUT", "SO"},
    {"STOPPED", "ST"},
};

static Outcome outcome_of(const Job *job)
{
    return job->ending->outcome < LENGTH(outcomes) ? job->ending->outcome : OUTCOME__FAILED;
}

StateName job_state_name(const Job *job)
{
    return job->state < JOB_STATE__ENDED ? live_states[job_shown_state(job)]
                                         : outcomes[outcome_of(job)].state;
}

const char *job_reason(const JobView *view)
{
    static const char *const waits[] = {
        [WAIT_REASON__NOT_WAITING] = "None",           [WAIT_REASON__RESOURCES] = "Resources",
        [WAIT_REASON__PRIORITY] = "Priority",          [WAIT_REASON__USER_LIMIT] = "QOSMaxJobsPerUserLimit",
        [WAIT_REASON__NODES_DOWN] = "ReqNodeNotAvail", [WAIT_REASON__IMPOSSIBLE] = "BadConstraints",
    };
    if (view->job->ending)
        return outcomes[outcome_of(view->job)].reason;
    return waits[view->reason < LENGTH(waits) ? view->reason : WAIT_REASON__RESOURCES];
}

static bool is_called(StateName state, Guess *guess)
{
    guess_consider(guess, state.name);
    return strcasecmp(state.name, guess->typed) == 0 || strcasecmp(state.code, guess->typed) == 0;
}

bool filter_add_state(Arena *arena, JobFilter *filter, const char *text, Error *error)
{
    Guess guess = {.typed = text};
    bool all = strcasecmp(text, "all") == 0;
    size_t before = filter->n_states + filter->n_outcomes;
    for (JobState state = 0; state < LENGTH(live_states); state++)
        if (live_states[state].name && (all || is_called(live_states[state], &guess)))
            ADD(arena, filter, states, state);
    for (Outcome outcome = 0; outcome < LENGTH(outcomes); outcome++)
        if (all || is_called(outcomes[outcome].state, &guess))
            ADD(arena, filter, outcomes, outcome);
    for (size_t i = 0; i < LENGTH(unused_states); i++)
        if (is_called(unused_states[i], &guess))
            ADD(arena, filter, outcomes, OUTCOME__UNDECIDED);
    return filter->n_states + filter->n_outcomes > before ||
           fail(error, "Invalid job state specified: %s%s", text, guess_hint(arena, &guess, ""));
}

char *job_nodes(Arena *arena, const Job *job)
{
    Strings names = {0};
    for (size_t i = 0; i < job->n_shares; i++)
        APPEND(arena, names.items, names.count, job->shares[i]->node);
    return hostlist_format(arena, names);
}

uint32_t job_node_count(const Job *job)
{
    return (uint32_t)job->n_shares ?: job->expected_nodes;
}

uint32_t job_cpus(const Job *job)
{
    uint32_t cpus = 0;
    for (size_t i = 0; i < job->n_shares; i++)
        cpus += job->shares[i]->cpus;
    return cpus ?: job->expected_cpus;
}

uint32_t job_tasks(const Job *job)
{
    const Part *part = job->request->parts[0];
    return part->tasks ?: job_node_count(job) * MAX(part->tasks_per_node, 1);
}

uint32_t job_priority(const Job *job)
{
    return (uint32_t)MAX(minus_or_zero(TOP_PRIORITY, job->id), 1);
}

uint64_t job_elapsed_s(const Job *job, Millis now)
{
    return job->start_time
               ? (uint64_t)MAX((job->ending ? job->ending->time : job->suspend_time ?: now) - job->start_time - job->suspended_ms, 0) / 1000
               : 0;
}

Millis job_end_time(const Job *job)
{
    if (job->ending)
        return job->ending->time;
    return job->start_time && job->request->time_limit_s && !job->suspend_time
               ? job->start_time + job->suspended_ms + SECONDS(job->request->time_limit_s)
               : 0;
}

uint32_t cpus_per_task(const Part *part)
{
    const Amount *cpus = part_scoped_amount(part, RESOURCE_CPU, SCOPE__PER_TASK);
    return cpus ? MAX((uint32_t)(cpus->value / WHOLE), 1) : 1;
}

Strings share_gpu_ids(Arena *arena, const Share *share)
{
    Strings ids = {0};
    for (size_t i = 0; i < share->n_items; i++)
        if (equal(share->items[i]->map, RESOURCE_GPU))
            strings_add(arena, &ids, share->items[i]->id);
    return ids;
}

char *requested_gres(Arena *arena, const Part *part, Scope scope)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < part->n_amounts; i++) {
        const Amount *amount = part->amounts[i];
        if (amount->scope != scope || equal(amount->resource, RESOURCE_CPU) ||
            equal(amount->resource, RESOURCE_MEMORY))
            continue;
        text_separate(&text, ",");
        text_format(&text, "gres:%s%s%s:%" PRIu64, amount->resource, *amount->type ? ":" : "", amount->type,
                    amount->value / WHOLE);
    }
    return text.data;
}

char *format_brief_duration(Arena *arena, uint64_t seconds)
{
    char *text = format_duration(arena, seconds);
    text += seconds < 3600 ? strlen("00:") : 0;
    return text + (*text == '0');
}

char *format_repeats(Arena *arena, const uint32_t *counts, size_t length)
{
    Text text = text_new(arena);
    for (size_t start = 0, end = 0; start < length; start = end) {
        while (end < length && counts[end] == counts[start])
            end++;
        text_separate(&text, ",");
        text_format(&text, "%u", counts[start]);
        if (end - start > 1)
            text_format(&text, "(x%zu)", end - start);
    }
    return text.data;
}
