#include "dialects/slurm/terms.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "base/bounds.h"
#include "base/hostlist.h"
#include "base/indexes.h"
#include "base/message.h"
#include "base/request.h"
#include "base/system.h"
#include "base/typed.h"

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
    [OUTCOME__REQUEUED] = {{"REQUEUED", "RQ"}, "None"},
    [OUTCOME__MISSED_DEADLINE] = {{"DEADLINE", "DL"}, "DeadLine"},
    [OUTCOME__PREEMPTED] = {{"PREEMPTED", "PR"}, "None"},
    [OUTCOME__OVER_GPU_MEMORY] = {{"OUT_OF_MEMORY", "OOM"}, "OutOfMemory"},
    [OUTCOME__LEFT_GPUS_IDLE] = {{"CANCELLED", "CA"}, "InactiveLimit"},
};

/* Slurm has these too. No job is ever in one, so asking for them finds nothing. */
static const StateName unused_states[] = {
    {"CONFIGURING", "CF"},  {"RESIZING", "RS"}, {"RESV_DEL_HOLD", "RD"}, {"REQUEUE_FED", "RF"},
    {"REQUEUE_HOLD", "RH"}, {"REVOKED", "RV"},  {"SIGNALING", "SI"},     {"SPECIAL_EXIT", "SE"},
    {"STAGE_OUT", "SO"},    {"STOPPED", "ST"},
};

static Outcome known(Outcome outcome)
{
    return outcome < LENGTH(outcomes) ? outcome : OUTCOME__FAILED;
}

StateName outcome_name(Outcome outcome)
{
    return outcomes[known(outcome)].state;
}

StateName job_state_name(const Job *job)
{
    return job->state < JOB_STATE__ENDED ? live_states[job_shown_state(job)]
                                         : outcome_name(job->ending->outcome);
}

char *job_tasks_text(Arena *arena, const Job *job)
{
    const Request *request = job->request;
    char *tasks = indexes_format(arena, request->array);
    return request->throttle && !indexes_is_one(request->array)
               ? format(arena, "%s%%%u", tasks, request->throttle)
               : tasks;
}

char *job_id_text(Arena *arena, const Job *job)
{
    if (!job->array)
        return format_count(arena, job->id);
    return format(arena, indexes_is_one(job->request->array) ? "%" PRIu64 "_%s" : "%" PRIu64 "_[%s]",
                  job->array->id, job_tasks_text(arena, job));
}

const char *job_reason(const JobView *view)
{
    static const char *const waits[] = {
        [WAIT_REASON__NOT_WAITING] = "None",
        [WAIT_REASON__RESOURCES] = "Resources",
        [WAIT_REASON__PRIORITY] = "Priority",
        [WAIT_REASON__USER_LIMIT] = "QOSMaxJobsPerUserLimit",
        [WAIT_REASON__NODES_DOWN] = "ReqNodeNotAvail",
        [WAIT_REASON__IMPOSSIBLE] = "BadConstraints",
        [WAIT_REASON__HELD_BY_OWNER] = "JobHeldUser",
        [WAIT_REASON__HELD_BY_OPERATOR] = "JobHeldAdmin",
        [WAIT_REASON__DEPENDENCY] = "Dependency",
        [WAIT_REASON__BROKEN_DEPENDENCY] = "DependencyNeverSatisfied",
        [WAIT_REASON__BEGIN_TIME] = "BeginTime",
        [WAIT_REASON__THROTTLE] = "JobArrayTaskLimit",
        [WAIT_REASON__LICENCES] = "Licenses",
        [WAIT_REASON__QUEUE_STOPPED] = "PartitionDown",
        [WAIT_REASON__HELD_FOR_ERROR] = "JobLaunchFailure",
        [WAIT_REASON__QUEUE_FULL] = "QOSGrpJobsLimit",
        [WAIT_REASON__USER_GPU_LIMIT] = "QOSMaxGRESPerUser",
        [WAIT_REASON__QUEUE_GPU_LIMIT] = "QOSGrpGRES",
        [WAIT_REASON__ACCOUNT_LIMIT] = "AssocGrpJobsLimit",
        [WAIT_REASON__ACCOUNT_GPU_LIMIT] = "AssocGrpGRES",
        [WAIT_REASON__RESERVATION_TO_COME] = "Reservation",
        [WAIT_REASON__NODES_RESERVED] = "ReqNodeNotAvail",
    };
    if (view->job->ending)
        return outcomes[known(view->job->ending->outcome)].reason;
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

uint32_t job_priority(const JobView *view)
{
    const Job *job = view->job;
    return view->priority ? view->priority->total : job->start_time ? job->priority : !job->request->hold;
}

uint64_t job_elapsed_s(const Job *job, Millis now)
{
    return (uint64_t)job_elapsed(job, now) / 1000;
}

uint64_t job_waited_s(const Job *job, Millis since)
{
    Millis until = job->start_time ?: job->ending ? job->ending->time : wall_clock();
    return since ? (uint64_t)MAX(until - since, 0) / 1000 : 0;
}

Millis job_end_time(const Job *job)
{
    if (job->ending)
        return job->ending->time;
    return job_limit_time(job) == NEVER ? 0 : job_limit_time(job);
}

Millis job_start_time(const JobView *view)
{
    return view->job->start_time ?: view->expected_start;
}

Millis job_eligible_time(const Job *job)
{
    return job->eligible_time
               ?: job->state == JOB_STATE__PENDING && !job->request->hold ? job->request->begin_time
                                                                          : 0;
}

uint32_t job_min_cpus(const Part *part)
{
    const Amount *least = part_scoped_amount(part, RESOURCE_CPU, SCOPE__PER_NODE);
    uint32_t for_tasks = cpus_per_task(part) * MAX(part->tasks_per_node, 1);
    return least ? MAX((uint32_t)(least->value / WHOLE), for_tasks) : for_tasks;
}

static uint64_t asked_for(const Job *job, const char *resource, uint64_t gpus)
{
    const Part *part = job->request->parts[0];
    const uint64_t counts[] = {[SCOPE__PER_NODE] = job_node_count(job),
                               [SCOPE__PER_TASK] = job_tasks(job),
                               [SCOPE__PER_CPU] = job_cpus(job),
                               [SCOPE__PER_GPU] = gpus,
                               [SCOPE__PER_JOB] = 1,
                               [SCOPE__ON_FIRST_NODE] = 1};
    uint64_t total = 0;
    for (size_t i = 0; i < part->n_amounts; i++)
        if (equal(part->amounts[i]->resource, resource))
            total += part->amounts[i]->value * counts[part->amounts[i]->scope];
    return total;
}

Tres job_asked_tres(const Job *job)
{
    if (job->request->n_parts > 1)
        return (Tres){job->expected_cpus, job->expected_memory_mib, job->expected_nodes, job->expected_gpus};
    const Amount *first = part_amount(job->request->parts[0], RESOURCE_GPU);
    uint64_t gpus = first && first->value % WHOLE ? job_gpus(job) : asked_for(job, RESOURCE_GPU, 0) / WHOLE;
    return (Tres){job_cpus(job), asked_for(job, RESOURCE_MEMORY, gpus), job_node_count(job), gpus};
}

Tres job_tres(const Job *job)
{
    if (!job->n_shares)
        return job_asked_tres(job);
    return (Tres){job_held_cpus(job), job_held_memory(job), job->n_shares, job_held_gpus(job)};
}

char *format_tres(Arena *arena, Tres tres, TresOrder order)
{
    const char *memory = tres.memory_mib ? format(arena, ",mem=%s", format_size(arena, tres.memory_mib)) : "",
               *gpus = tres.gpus ? format(arena, ",gres/gpu=%" PRIu64, tres.gpus) : "";
    if (order == CPUS_FIRST)
        return format(arena, "cpu=%" PRIu64 "%s,node=%" PRIu64 ",billing=%" PRIu64 "%s", tres.cpus, memory,
                      tres.nodes, tres.cpus, gpus);
    return format(arena, "%scpu=%" PRIu64 "%s%s,node=%" PRIu64,
                  order == BILLING_FIRST ? format(arena, "billing=%" PRIu64 ",", tres.cpus) : "", tres.cpus,
                  gpus, memory, tres.nodes);
}

const char *time_or(Arena *arena, Millis time, const char *none)
{
    const char *form = getenv("SLURM_TIME_FORMAT");
    if (!time)
        return none;
    if (!form || !strchr(form, '%'))
        return format_time(arena, time);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    return format_date(arena, form, time);
#pragma GCC diagnostic pop
}

uint32_t cpus_per_task(const Part *part)
{
    const Amount *cpus = part_scoped_amount(part, RESOURCE_CPU, SCOPE__PER_TASK);
    return cpus ? MAX((uint32_t)divide_up(cpus->value, WHOLE), 1) : 1;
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
        bool by_memory = amount->item_memory_mib && amount->value == 1 && !amount->shards;
        const char *count = by_memory
                                ? format_size(arena, amount->item_memory_mib)
                                : format_thousandths(arena, amount->shards ? (uint64_t)amount->shards * WHOLE
                                                                           : amount->value);
        text_format(&text, "gres:%s%s%s:%s",
                    amount->shards ? "shard"
                    : by_memory    ? "gpu_memory"
                                   : amount->resource,
                    *amount->type ? ":" : "", amount->type, count);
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
