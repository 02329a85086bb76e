#include "dialects/slurm/filters.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/indexes.h"
#include "base/message.h"
#include "base/system.h"
#include "base/typed.h"
#include "dialects/slurm/terms.h"

static bool add_user(Arena *arena, JobFilter *filter, const char *name, Error *error)
{
    uint32_t uid;
    if (!parse_user(name, &uid, error))
        return fail(error, "Invalid user: %s", name);
    ADD(arena, filter, uids, uid);
    return true;
}

static bool add_ref(Arena *arena, JobRefs *refs, const char *text, Error *error)
{
    char *step = plain_dashes(arena, text), *tasks = strsep(&step, "."), *id = strsep(&tasks, "_");
    JobRef ref = {.step = step};
    if (tasks && !equal(tasks, "*")) {
        tasks += *tasks == '[';
        ref.tasks = strsep(&tasks, "%]");
    }
    if (!parse_number(id, 1, INT64_MAX, &ref.id, error) ||
        (ref.tasks && !indexes_parse(arena, ref.tasks, error)) ||
        (step && !equal(step, "batch") && !equal(step, "extern") &&
         !parse_count(step, 0, UINT32_MAX - 1, &(uint32_t){0}, error)))
        return fail(error, "Invalid job id %s", text);
    APPEND(arena, refs->items, refs->count, ref);
    return true;
}

bool set_job_refs(Arena *arena, void *field, const char *value, Error *error)
{
    JobRefs *refs = field;
    size_t before = refs->count;
    for (const char *at = value; *(at += strspn(at, ", \n"));) {
        size_t length = strcspn(at, ", \n[");
        if (at[length] == '[')
            length += strcspn(at + length, "]");
        length += strcspn(at + length, ", \n");
        if (!add_ref(arena, refs, copy_bytes(arena, at, length), error))
            return false;
        at += length;
    }
    return refs->count > before || fail(error, "Invalid job id \"%s\"", value);
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(((const JobRef *)a)->id, ((const JobRef *)b)->id);
}

static bool add_names(Arena *arena, JobFilter *filter, JobRefs refs, Error *error)
{
    JobRef *sorted = arena_copy(arena, refs.items, refs.count * sizeof *sorted);
    qsort(sorted, refs.count, sizeof *sorted, by_id);
    for (size_t i = 0; i < refs.count;) {
        JobName *name = NEW(arena, job_name);
        ADD(arena, filter, jobs, name);
        Text tasks = text_new(arena);
        bool all = false;
        for (name->id = sorted[i].id; i < refs.count && sorted[i].id == name->id; i++) {
            all |= !sorted[i].tasks;
            text_separate(&tasks, ",");
            text_add(&tasks, sorted[i].tasks ?: "");
        }
        if (!all && !(name->tasks = indexes_parse(arena, tasks.data, error)))
            return false;
    }
    return true;
}

bool refs_mean_step(JobRefs refs, const Job *job, const char *step)
{
    for (size_t i = 0; i < refs.count; i++)
        if ((refs.items[i].id == job->id || refs.items[i].id == job_submitted_id(job)) &&
            equal(refs.items[i].step ?: step, step))
            return true;
    return !refs.count;
}

JobFilter *filter_from(Arena *arena, const JobChoice *choice, Error *error)
{
    JobFilter *filter = NEW(arena, job_filter);
    const struct {
        Strings values;
        bool (*add)(Arena *, JobFilter *, const char *, Error *);
    } lists[] = {{choice->users, add_user}, {choice->states, filter_add_state}};
    for (size_t list = 0; list < LENGTH(lists); list++)
        for (size_t i = 0; i < lists[list].values.count; i++)
            if (!lists[list].add(arena, filter, lists[list].values.items[i], error))
                return NULL;
    if (choice->only_mine)
        ADD(arena, filter, uids, geteuid());
    SET_STRINGS_OF(filter, names, choice->names);
    SET_STRINGS_OF(filter, queues, choice->queues);
    SET_STRINGS_OF(filter, accounts, choice->accounts);
    SET_STRINGS_OF(filter, qos, choice->qos);
    SET_STRINGS_OF(filter, licences, choice->licences);
    SET_STRINGS_OF(filter, reservations, choice->reservations);
    SET_STRINGS_OF(filter, labels, choice->labels);
    filter->nodes = (char *)or_else(choice->nodes, "");
    return add_names(arena, filter, choice->ids, error) ? filter : NULL;
}
