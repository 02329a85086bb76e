/* Says all that can be said of why one job waits, or has ended. */
#include "base/indexes.h"
#include "controller/calls.h"
#include "controller/views.h"
#include "core/advice.h"
#include "core/explain.h"
#include "core/scheduler.h"

/* Of an array as a whole, the tasks that still wait are meant, if any do. NULL if the task has left memory.
 */
static const LiveJob *find_meant(const Workload *workload, const JobName *name)
{
    const Family *family = kin_family(&workload->kin, name->id);
    for (const LiveJob *job = family ? family->members : NULL; job; job = job->kin.next_member)
        if (name->tasks ? indexes_has(job->record->request->array, indexes_first(name->tasks))
                        : job->record->state == JOB_STATE__PENDING)
            return job;
    return name->tasks ? NULL : workload_job(workload, name->id);
}

bool serve_diagnose(Visit *visit, Error *error)
{
    const JobName *name = visit->call->diagnose;
    Workload *workload = &visit->controller->workload;
    if (name->tasks && !indexes_are_valid(name->tasks))
        return fail(error, "the request names tasks that cannot be");
    schedule_afresh(workload, visit->controller->now);
    const LiveJob *job = find_meant(workload, name);
    if (!job) /* the command asks the history */
        return true;
    JobView *view = view_add(visit, job->record, NULL);
    if (job->record->state != JOB_STATE__PENDING)
        return true;
    view_explain(visit, view, job);
    view_rank(visit, view, job);
    view_forecast(visit, view, job);
    Diagnosis *diagnosis = visit->reply->diagnosis = NEW(visit->arena, diagnosis);
    if (job->tickets) {
        explain_nodes(visit->arena, workload, job, visit->controller->now, diagnosis);
        advise(visit->arena, workload, job, visit->controller->now, diagnosis);
    }
    return true;
}
