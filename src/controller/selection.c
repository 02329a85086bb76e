#include "controller/selection.h"

#include <stdlib.h>

#include "base/fold.h"
#include "base/hostlist.h"
#include "base/indexes.h"
#include "base/request.h"

/* Every job is tested against every entry. */
#define MAX_FILTER_ENTRIES 1024
#define MAX_OBJECTIONS 1000
/* Of those that are not named, in one turn. The command calls again for the rest. */
#define PAGE_ACTIONS 2000
#define PAGE_VISITS 20000

static int by_id(const void *a, const void *b)
{
    return COMPARE((*(JobName *const *)a)->id, (*(JobName *const *)b)->id);
}

bool selection_init(Visit *visit, const JobFilter *filter, Selection *selection, Error *error)
{
    if (!filter)
        return fail(error, "the request does not say which jobs");
    if (filter->n_uids + filter->n_names + filter->n_queues + filter->n_accounts + filter->n_states +
            filter->n_outcomes + filter->n_qos + filter->n_licences + filter->n_labels >
        MAX_FILTER_ENTRIES)
        return fail(error, "jobs can be selected by at most %d users, names, queues, accounts and states",
                    MAX_FILTER_ENTRIES);
    JobName **names = arena_copy(visit->arena, filter->jobs, filter->n_jobs * sizeof *names);
    *selection = (Selection){.filter = filter, .names = names};
    qsort(names, filter->n_jobs, sizeof *names, by_id);
    for (size_t i = 0; i < filter->n_jobs; i++) {
        if (names[i]->tasks && !indexes_are_valid(names[i]->tasks))
            return fail(error, "the request names tasks that cannot be");
        if (!i || names[i]->id != names[selection->name_count - 1]->id)
            names[selection->name_count++] = names[i];
    }
    return hostlist_set(visit->arena, filter->nodes, &selection->nodes, error);
}

const JobName *selection_name(const Selection *selection, uint64_t id)
{
    JobName **found = bsearch(&(JobName *){&(JobName){.id = id}}, selection->names, selection->name_count,
                              sizeof *found, by_id);
    return found ? *found : NULL;
}

static bool matches_request(const JobFilter *filter, const Job *job)
{
    const Request *request = job->request;
    bool queue = strings_allow(STRINGS_OF(filter, queues), request->queue), licence = !filter->n_licences;
    for (size_t i = 0; !job->n_shares && i < request->n_choices; i++)
        queue |= strings_allow(STRINGS_OF(filter, queues), request->choices[i]->queue);
    for (size_t i = 0; i < request->n_licences; i++)
        licence |= strings_allow(STRINGS_OF(filter, licences), request->licences[i]->name);
    return queue && licence && strings_allow(STRINGS_OF(filter, names), job_name(job)) &&
           strings_allow(STRINGS_OF(filter, accounts), request->account) &&
           strings_allow(STRINGS_OF(filter, qos), or_else(request->qos, DEFAULT_QOS)) &&
           strings_allow(STRINGS_OF(filter, reservations), request->reservation) &&
           strings_allow(STRINGS_OF(filter, labels), request->program->label);
}

static bool matches(const Selection *selection, const Job *job)
{
    const JobFilter *filter = selection->filter;
    bool user = !filter->n_uids, state = !filter->n_states && !filter->n_outcomes,
         node = !selection->nodes.count;
    for (size_t i = 0; i < filter->n_uids; i++)
        user |= filter->uids[i] == job->owner->uid;
    for (size_t i = 0; i < filter->n_states; i++)
        state |= filter->states[i] == job_shown_state(job);
    for (size_t i = 0; i < filter->n_outcomes; i++)
        state |= job->state == JOB_STATE__ENDED && filter->outcomes[i] == job->ending->outcome;
    for (size_t i = 0; !node && i < job->n_shares; i++)
        node = hostlist_has(selection->nodes, job->shares[i]->node);
    return user && state && node && matches_request(filter, job);
}

const Indexes *selection_meant(Arena *arena, const Selection *selection, const Job *job)
{
    static const Indexes no_tasks = INDEXES__INIT;
    if (!matches(selection, job))
        return NULL;
    const JobName *own = selection_name(selection, job->id),
                  *of_array = job->array ? selection_name(selection, job->array->id) : NULL;
    if (!selection->name_count || (own && !own->tasks) || (of_array && !of_array->tasks))
        return job->request->array ?: &no_tasks;
    const Indexes *tasks = of_array ? indexes_common(arena, job->request->array, of_array->tasks) : &no_tasks;
    return tasks->n_runs ? tasks : NULL;
}

LiveJob *target_take(Visit *visit, Target target)
{
    bool is_part = target.tasks->n_runs && target.tasks != target.job->record->request->array;
    return is_part ? job_split(&visit->controller->workload, target.job, target.tasks) : target.job;
}

static void object(Visit *visit, uint64_t id, const Error *error)
{
    if (visit->reply->n_objections == MAX_OBJECTIONS)
        return;
    Objection *objection = NEW(visit->arena, objection);
    objection->job = id;
    objection->refusal = error->kind;
    objection->message = copy_text(visit->arena, error->message);
    ADD(visit->arena, visit->reply, objections, objection);
}

/* False if the job is meant, but it cannot be done. */
static bool consider(Visit *visit, const Selection *selection, LiveJob *job, JobAction *act, Error *error)
{
    SCRATCH(scratch);
    const Indexes *tasks = selection_meant(&scratch, selection, job->record);
    if (!tasks)
        return true;
    if (!visit_may(visit, MANAGE_JOB, job->record, error))
        return refuse(error, REFUSAL__DENIED, "it belongs to %s", job->record->owner->user);
    bool done = act(visit, (Target){job, tasks}, error);
    visit->reply->affected += done;
    return done;
}

/* Of an array's tasks some will be past it or not yet there, so only failing with all is worth an objection.
 */
static void consider_named(Visit *visit, const Selection *selection, const JobName *name, uint64_t last_job,
                           JobAction *act)
{
    const Workload *workload = &visit->controller->workload;
    const Family *family = kin_family(&workload->kin, name->id);
    Error worst = {0}, error;
    LiveJob *job = visit_find_job(visit, name->id, &worst);
    if (!job && worst.kind == REFUSAL__NO_SUCH_JOB)
        error_set(&worst, REFUSAL__NO_SUCH_JOB, "there is no such job");
    else if (!job)
        error_set(&worst, REFUSAL__ALREADY_ENDED, "it has already ended");
    else if (name->tasks &&
             (!family || !indexes_common(visit->arena, name->tasks, job->record->tally->all)->n_runs))
        error_set(&worst, REFUSAL__NO_SUCH_JOB, "it has no such task");
    uint64_t before = visit->reply->affected;
    for (; job && job->record->id <= last_job; job = family ? job->kin.next_member : NULL)
        if (!consider(visit, selection, job, act, &error) &&
            (!worst.kind || worst.kind == REFUSAL__ALREADY_ENDED))
            worst = error;
    if (worst.kind && visit->reply->affected == before)
        object(visit, name->id, &worst);
}

bool selection_act(Visit *visit, const JobFilter *filter, JobAction *act, Error *error)
{
    const Workload *workload = &visit->controller->workload;
    uint64_t last_job = workload->last_job; /* any after it have been split off here */
    Selection selection;
    if (!selection_init(visit, filter, &selection, error))
        return false;
    for (size_t i = 0; i < selection.name_count; i++)
        consider_named(visit, &selection, selection.names[i], last_job, act);
    size_t visits = 0;
    JOBS_FOREACH (job, workload, selection.name_count ? last_job + 1 : visit->call->cursor) {
        if (job->record->id > last_job)
            break;
        if (visit->reply->affected == PAGE_ACTIONS || visits++ == PAGE_VISITS) {
            visit->reply->cursor = job->record->id;
            break;
        }
        if (job->record->state != JOB_STATE__ENDED && !consider(visit, &selection, job, act, error) &&
            error->kind == REFUSAL__DENIED && filter->n_uids)
            object(visit, job->record->id, error);
    }
    return true;
}
