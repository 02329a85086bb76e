#include "base/bounds.h"
#include "base/request.h"
#include "client/client.h"
#include "dialects/slurm/assignments.h"
#include "dialects/slurm/operations.h"
#include "dialects/slurm/profile.h"
#include "dialects/slurm/terms.h"
#include "dialects/slurm/timing_values.h"
#include "dialects/slurm/updates.h"
#include "dialects/slurm/values.h"

/* A job's request, as it is being changed. */
typedef struct {
    Request request;
    Part part;
    Program program;
} Draft;

#define AT(field) offsetof(Draft, field)

static void drop_amounts(Part *part, bool (*is_dropped)(const Amount *))
{
    size_t kept = 0;
    for (size_t i = 0; i < part->n_amounts; i++)
        if (!is_dropped(part->amounts[i]))
            part->amounts[kept++] = part->amounts[i];
    part->n_amounts = kept;
}

static bool is_memory(const Amount *amount)
{
    return equal(amount->resource, RESOURCE_MEMORY);
}

static bool is_item(const Amount *amount)
{
    return !is_memory(amount) && !equal(amount->resource, RESOURCE_CPU);
}

static bool set_memory(Arena *arena, Part *part, Scope scope, const char *value, Error *error)
{
    drop_amounts(part, is_memory);
    Amount *amount = part_add_amount(arena, part, RESOURCE_MEMORY, scope, 0);
    bool read = parse_size(value, &amount->value, error);
    amount->all = !amount->value;
    return read;
}

static bool set_node_memory(Arena *arena, void *field, const char *value, Error *error)
{
    return set_memory(arena, field, SCOPE__PER_NODE, value, error);
}

static bool set_cpu_memory(Arena *arena, void *field, const char *value, Error *error)
{
    return set_memory(arena, field, SCOPE__PER_CPU, value, error);
}

static bool set_cpus(Arena *arena, Part *part, Scope scope, const char *value, Error *error)
{
    uint32_t count;
    if (!set_count(arena, &count, value, error))
        return false;
    Amount *amount =
        part_scoped_amount(part, RESOURCE_CPU, scope) ?: part_add_amount(arena, part, RESOURCE_CPU, scope, 0);
    amount->value = (uint64_t)count * WHOLE;
    return true;
}

static bool set_task_cpus(Arena *arena, void *field, const char *value, Error *error)
{
    return set_cpus(arena, field, SCOPE__PER_TASK, value, error);
}

static bool set_node_cpus(Arena *arena, void *field, const char *value, Error *error)
{
    return set_cpus(arena, field, SCOPE__PER_NODE, value, error);
}

/* The tasks stay as they are, and share the CPUs out. */
static bool set_all_cpus(Arena *arena, void *field, const char *value, Error *error)
{
    Part *part = field;
    Span cpus;
    uint32_t tasks = part->tasks ?: MAX(part->min_nodes, 1) * MAX(part->tasks_per_node, 1);
    return parse_range(value, 1, MAX_TASKS, &cpus.least, &cpus.most, error) &&
           set_task_cpus(arena, part, format(arena, "%" PRIu64, divide_up(cpus.least, tasks)), error);
}

static bool set_node_count(Arena *arena, void *field, const char *value, Error *error)
{
    Part *part = field;
    return parse_range(value, 1, MAX_HOSTS, &part->min_nodes, &part->max_nodes, error);
}

static bool set_items(Arena *arena, void *field, const char *value, Error *error)
{
    Part *part = field;
    Counts counts;
    if (!set_gres(arena, &counts, or_else(value, "none"), error))
        return false;
    drop_amounts(part, is_item);
    for (size_t i = 0; i < counts.n_amounts; i++)
        ADD(arena, part, amounts, counts.amounts[i]);
    return true;
}

/* A sign adds to the limit that it has. */
static bool set_limit(Arena *arena, void *field, const char *value, Error *error)
{
    uint32_t *limit = field, change;
    if ((*value != '+' && *value != '-') || equal(value, "-1"))
        return set_time_limit(arena, limit, value, error);
    if (!parse_duration(value + 1, &change, error))
        return false;
    if (!*limit || (*value == '-' && change >= *limit))
        return fail(error, "the job has %s", *limit ? "less time than that" : "no limit to change");
    *limit = *value == '+' ? MIN(*limit + change, MAX_SECONDS) : *limit - change;
    return true;
}

static bool replace_mail_events(Arena *arena, void *field, const char *value, Error *error)
{
    *(uint32_t *)field = 0;
    return set_mail_events(arena, field, value, error);
}

/* In place of a variable, each has the fields of the request that it changes. */
/* clang-format off */
#define CHANGE(name, setter, place, fields) {name, 0, "VALUE", NULL, setter, AT(place), fields}

static const Option keys[] = {
    {"JobId", 0, "IDS", NULL, set_nothing, 0, ""},
    CHANGE("JobName", set_text, request.name, "name"),
    CHANGE("Name", set_text, request.name, "name"),
    CHANGE("Comment", set_text, request.comment, "comment"),
    CHANGE("Account", set_text, request.account, "account"),
    CHANGE("QOS", set_text, request.qos, "qos"),
    CHANGE("Partition", set_text, request.queue, "queue"),
    CHANGE("ReservationName", set_text, request.reservation, "reservation"),
    CHANGE("TimeLimit", set_limit, request.time_limit_s, "time_limit_s"),
    CHANGE("TimeMin", set_duration, request.min_time_s, "min_time_s"),
    CHANGE("StartTime", set_moment, request.begin_time, "begin_time"),
    CHANGE("EligibleTime", set_moment, request.begin_time, "begin_time"),
    CHANGE("Deadline", set_moment, request.deadline, "deadline"),
    CHANGE("Dependency", set_dependencies, request, "dependencies any_dependency"),
    CHANGE("Licenses", set_licences, request, "licences"),
    CHANGE("Nice", set_nice, request.nice, "nice"),
    CHANGE("Requeue", set_boolean, request.rerunnable, "rerunnable"),
    CHANGE("ArrayTaskThrottle", set_number, request.throttle, "throttle"),
    CHANGE("MailType", replace_mail_events, request.mail_events, "mail_events"),
    CHANGE("MailUser", set_text, request.mail_address, "mail_address"),
    CHANGE("NumNodes", set_node_count, part, "parts"),
    CHANGE("NumTasks", set_count, part.tasks, "parts"),
    CHANGE("NumCPUs", set_all_cpus, part, "parts"),
    CHANGE("CPUsPerTask", set_task_cpus, part, "parts"),
    CHANGE("MinCPUsNode", set_node_cpus, part, "parts"),
    CHANGE("TasksPerNode", set_count, part.tasks_per_node, "parts"),
    CHANGE("MinMemoryNode", set_node_memory, part, "parts"),
    CHANGE("MinMemoryCPU", set_cpu_memory, part, "parts"),
    CHANGE("Gres", set_items, part, "parts"),
    CHANGE("TresPerNode", set_items, part, "parts"),
    CHANGE("Features", set_text, part.constraint, "parts"),
    CHANGE("Prefer", set_text, part.preference, "parts"),
    CHANGE("ReqNodeList", set_text, part.required_nodes, "parts"),
    CHANGE("NodeList", set_text, part.required_nodes, "parts"),
    CHANGE("ExcNodeList", set_text, part.excluded_nodes, "parts"),
    CHANGE("StdOut", set_text, program.output, "program"),
    CHANGE("StdErr", set_text, program.error, "program"),
    CHANGE("StdIn", set_text, program.input, "program"),
    CHANGE("WCKey", set_text, program.label, "program"),
};
/* clang-format on */

/* Some changes build on what the job has, so each of its records is changed on its own. */
static bool update_one(const Job *job, Choices choices, Error *error)
{
    SCRATCH(scratch);
    Draft draft = {*job->request, *job->request->parts[0], *job->request->program};
    draft.part.amounts = arena_copy(&scratch, draft.part.amounts, draft.part.n_amounts * sizeof(Amount *));
    draft.request.parts = (Part *[]){&draft.part};
    draft.request.n_parts = 1;
    draft.request.program = &draft.program;
    Amendment amendment = AMENDMENT__INIT;
    amendment.values = &draft.request;
    for (size_t i = 0; i < choices.count; i++) {
        const Option *key = choices.items[i].option;
        if (!key->set(&scratch, (char *)&draft + key->offset, choices.items[i].value, error))
            return fail_within(error, "Invalid %s value", key->name);
        Strings fields = split(&scratch, key->variable, " ");
        for (size_t f = 0; f < fields.count; f++)
            if (!strings_contain(STRINGS_OF(&amendment, fields), fields.items[f]))
                ADD(&scratch, &amendment, fields, fields.items[f]);
    }
    if (!equal(job->request->program->dialect, slurm_profile.dialect) &&
        strings_contain(STRINGS_OF(&amendment, fields), "parts"))
        return fail(error,
                    "job %" PRIu64 " was not submitted with Slurm's commands; change its size with qalter",
                    job->id);
    JobChoice choice = {0};
    return set_job_refs(&scratch, &choice.ids, job_id_text(&scratch, job), error) &&
           (amendment.filter = filter_from(&scratch, &choice, error)) &&
           amend_jobs(&scratch, &amendment, error);
}

/* Without an id, the job's name chooses it. */
static bool choose_jobs(Arena *arena, Choices choices, JobChoice *chosen, Error *error)
{
    for (size_t i = 0; i < choices.count; i++)
        if (choices.items[i].option == &keys[0] &&
            !set_job_refs(arena, &chosen->ids, choices.items[i].value, error))
            return false;
    for (size_t i = 0; !chosen->ids.count && i < choices.count; i++)
        if (equal(choices.items[i].option->variable, "name"))
            strings_add(arena, &chosen->names, choices.items[i].value);
    chosen->only_mine = !chosen->ids.count;
    return (chosen->ids.count || chosen->names.count) && choices.count > 1
               ? true
               : fail(error, "say JobId=ID, and what to change");
}

bool update_jobs(Arena *arena, Strings words, Error *error)
{
    for (size_t i = 0; i < words.count; i++) { /* TimeLimit+=5 */
        char *sign = words.items[i] + strcspn(words.items[i], "+-=");
        if (*sign && *sign != '=' && sign[1] == '=') {
            sign[1] = *sign;
            *sign = '=';
        }
    }
    Choices choices = {0};
    JobChoice chosen = {0};
    JobQuery query = JOB_QUERY__INIT;
    if (!assignments_read(arena, OPTION_TABLE(keys), words, &choices, error) ||
        !choose_jobs(arena, choices, &chosen, error) || !(query.filter = filter_from(arena, &chosen, error)))
        return false;
    const Reply *reply = call_cluster(arena, CALL(LIST_JOBS, .list_jobs = &query), error);
    if (!reply || !reply->n_jobs)
        return fail(error, "Invalid job id specified: %s", reply ? "no job matches" : error->message);
    bool needs_pending = false;
    for (size_t i = 0; i < choices.count; i++)
        needs_pending |= !strings_contain(split(arena, ",name,comment,time_limit_s,rerunnable,throttle", ","),
                                          or_else(choices.items[i].option->variable, "name"));
    /* Of an array's tasks, only those that are still open to the change are meant, if there are any. */
    size_t open = 0;
    bool all_done = true;
    for (size_t i = 0; i < reply->n_jobs; i++) {
        const Job *job = reply->jobs[i]->job;
        bool is_past_it =
            job->state >= (needs_pending ? JOB_STATE__RUNNING : JOB_STATE__ENDING) && !job->run_again;
        open += !is_past_it;
        if (is_past_it && (job->array || !chosen.ids.count) && (open || i + 1 < reply->n_jobs))
            continue;
        all_done &= update_one(job, choices, error);
        if (*error->message)
            return false;
    }
    return all_done;
}
