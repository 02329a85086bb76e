#include "base/request.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/message.h"
#include "base/text.h"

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
