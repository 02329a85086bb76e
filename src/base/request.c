#include "base/request.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "base/hostlist.h"
#include "base/indexes.h"
#include "base/message.h"
#include "base/text.h"
#include "base/typed.h"

Amount *part_amount(const Part *part, const char *resource)
{
    for (size_t i = 0; i < part->n_amounts; i++)
        if (equal(part->amounts[i]->resource, resource))
            return part->amounts[i];
    return NULL;
}

Amount *part_scoped_amount(const Part *part, const char *resource, Scope scope)
{
    for (size_t i = 0; i < part->n_amounts; i++)
        if (equal(part->amounts[i]->resource, resource) && part->amounts[i]->scope == scope)
            return part->amounts[i];
    return NULL;
}

Amount *part_add_amount(Arena *arena, Part *part, const char *resource, Scope scope, uint64_t value)
{
    Amount *amount = NEW(arena, amount);
    amount->resource = (char *)resource;
    amount->scope = scope;
    amount->value = value;
    ADD(arena, part, amounts, amount);
    return amount;
}

int job_order(const JobView *first, const JobView *second)
{
    const Job *a = first->job, *b = second->job;
    const Priority *ours = first->priority, *theirs = second->priority;
    return COMPARE(!ours, !theirs) ?: (ours ? COMPARE(ours->tier, theirs->tier) ?: COMPARE(ours->order, theirs->order) : 0) ?:
           COMPARE(job_submitted_id(a), job_submitted_id(b)) ?: a->array && b->array ? COMPARE(indexes_first(a->request->array), indexes_first(b->request->array)) : 0;
}

Millis job_elapsed(const Job *job, Millis now)
{
    Millis until = job->ending ? job->ending->time : job->suspend_time ?: now;
    return job->start_time ? MAX(until - job->start_time - job->suspended_ms, 0) : 0;
}

Millis job_limit_time(const Job *job)
{
    return job->start_time && job->request->time_limit_s && !job->suspend_time
               ? job->start_time + job->suspended_ms + SECONDS(job->request->time_limit_s)
               : NEVER;
}

uint32_t job_held_cpus(const Job *job)
{
    uint32_t cpus = 0;
    for (size_t i = 0; i < job->n_shares; i++)
        cpus += job->shares[i]->cpus;
    return cpus;
}

uint32_t share_items(const Share *share, const char *map)
{
    uint32_t count = 0;
    for (size_t i = 0; i < share->n_items; i++)
        count += equal(share->items[i]->map, map);
    return count;
}

uint32_t job_held_gpus(const Job *job)
{
    uint32_t gpus = 0;
    for (size_t i = 0; i < job->n_shares; i++)
        gpus += share_items(job->shares[i], RESOURCE_GPU);
    return gpus;
}

uint64_t job_held_gpu_thousandths(const Job *job)
{
    uint64_t thousandths = 0;
    for (size_t s = 0; s < job->n_shares; s++)
        for (size_t i = 0; i < job->shares[s]->n_items; i++)
            thousandths += equal(job->shares[s]->items[i]->map, RESOURCE_GPU)
                               ? job->shares[s]->items[i]->thousandths
                               : 0;
    return thousandths;
}

uint64_t job_held_memory(const Job *job)
{
    uint64_t memory_mib = 0;
    for (size_t i = 0; i < job->n_shares; i++)
        memory_mib += job->shares[i]->memory_mib;
    return memory_mib;
}

uint32_t job_node_count(const Job *job)
{
    return (uint32_t)job->n_shares ?: job->expected_nodes;
}

uint32_t job_cpus(const Job *job)
{
    return job_held_cpus(job) ?: job->expected_cpus;
}

uint32_t job_gpus(const Job *job)
{
    return job->n_shares ? job_held_gpus(job) : job->expected_gpus;
}

uint32_t job_tasks(const Job *job)
{
    const Request *request = job->request;
    uint32_t tasks = 0;
    for (size_t i = 0; i < job->n_shares; i++)
        tasks += job->shares[i]->tasks;
    for (size_t i = 0; !job->n_shares && i < request->n_parts; i++) {
        const Part *part = request->parts[i];
        tasks += part->tasks
                     ?: (request->n_parts > 1 ? MAX(part->min_nodes, 1) : job->expected_nodes) *
                            MAX(part->tasks_per_node, 1);
    }
    return tasks;
}

void job_take_expected_size(Job *job, const Job *other)
{
    job->expected_nodes = other->expected_nodes;
    job->expected_cpus = other->expected_cpus;
    job->expected_gpus = other->expected_gpus;
    job->expected_gpu_thousandths = other->expected_gpu_thousandths;
    job->expected_memory_mib = other->expected_memory_mib;
}

char *job_nodes(Arena *arena, const Job *job)
{
    Strings names = {0};
    for (size_t i = 0; i < job->n_shares; i++)
        APPEND(arena, names.items, names.count, job->shares[i]->node);
    return hostlist_format(arena, names);
}

uint32_t share_part_tasks(const Share *share, size_t part)
{
    return part < share->n_part_tasks ? share->part_tasks[part] : part == 0 ? share->tasks : 0;
}

int job_exit_status(const Ending *ending)
{
    if (ending->outcome == OUTCOME__COMPLETED)
        return 0;
    return ending->outcome == OUTCOME__FAILED && ending->exit_code ? (int)ending->exit_code : 1;
}

char *job_queues(Arena *arena, const Job *job)
{
    Strings names = {0};
    for (size_t i = 0; !job->n_shares && i < job->request->n_choices; i++)
        strings_add(arena, &names, job->request->choices[i]->queue);
    return names.count ? strings_join(arena, names, ",") : job->request->queue;
}

bool parse_licences(Arena *arena, const char *text, Licence ***licences, size_t *count, Error *error)
{
    Strings entries = split(arena, text, ",; ");
    for (size_t i = 0; i < entries.count; i++) {
        char *number = entries.items[i], *name = strsep(&number, ":*=");
        uint32_t wanted = 1;
        if (number && !parse_count(number, 1, MAX_TASKS, &wanted, error))
            return false;
        size_t at = 0;
        while (at < *count && !equal((*licences)[at]->name, name))
            at++;
        if (at == MAX_LICENCES)
            return fail(error, "it names more than %d kinds of licence", MAX_LICENCES);
        if (at == *count)
            APPEND(arena, *licences, *count, NEW(arena, licence));
        (*licences)[at]->name = name;
        (*licences)[at]->count = MIN((*licences)[at]->count + wanted, MAX_TASKS);
    }
    return true;
}

char *format_licences(Arena *arena, Licence *const *licences, size_t count)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < count; i++) {
        text_separate(&text, ",");
        text_add(&text, licences[i]->name);
        if (licences[i]->count != 1)
            text_format(&text, ":%u", licences[i]->count);
    }
    return text.data;
}

bool check_mail_addresses(const char *list, Error *error)
{
    SCRATCH(scratch);
    Strings addresses = split(&scratch, list, ",");
    if (strlen(list) > MAX_REASON_BYTES)
        return fail(error, "the mail addresses can have at most %d bytes", MAX_REASON_BYTES);
    for (size_t i = 0; i < addresses.count; i++) {
        const char *address = addresses.items[i];
        if (*address == '-' || strpbrk(address, " |/:;<>()\"\\`") ||
            !equal(printable(&scratch, address), address))
            return fail(error, "\"%s\" is not a mail address", address);
    }
    return true;
}

char *run_name(Arena *arena, const RunId *run)
{
    return format(arena, "%" PRIu64 ".%u.%08x", run->job, run->attempt, run->incarnation);
}

bool run_from_name(const char *name, RunId *run)
{
    SCRATCH(scratch);
    Strings fields = split(&scratch, name, ".");
    if (fields.count != 3)
        return false;
    *run = (RunId)RUN_ID__INIT;
    run->job = strtoull(fields.items[0], NULL, 10);
    run->attempt = (uint32_t)strtoul(fields.items[1], NULL, 10);
    run->incarnation = (uint32_t)strtoul(fields.items[2], NULL, 16);
    return equal(run_name(&scratch, run), name);
}

bool same_run(const RunId *a, const RunId *b)
{
    return a->job == b->job && a->attempt == b->attempt && a->incarnation == b->incarnation;
}

JobState job_shown_state(const Job *job)
{
    return job->state == JOB_STATE__RUNNING && job->suspend_time ? JOB_STATE__SUSPENDED : job->state;
}

bool job_is_preparing(const Job *job)
{
    for (size_t i = 0; i < job->n_shares; i++)
        if (job->shares[i]->preparing)
            return true;
    return false;
}

bool job_can_run_again(const Job *job)
{
    return job->request->rerunnable && job->request->program->lifetime == LIFETIME__SCRIPT;
}
