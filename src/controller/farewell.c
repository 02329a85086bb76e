/* Ends an interactive job as its command ended. */
#include "controller/calls.h"

bool serve_farewell(Visit *visit, Error *error)
{
    const Farewell *farewell = visit->call->farewell;
    Workload *workload = &visit->controller->workload;
    LiveJob *job = visit_find_job(visit, farewell->job, error);
    if (!job || !visit_may(visit, ACT_AS_JOB, job->record, error))
        return false;
    Job *record = job->record;
    if (record->request->program->lifetime == LIFETIME__SCRIPT)
        return fail(error, "job %" PRIu64 " is not interactive", record->id);
    if (record->state == JOB_STATE__RUNNING && !job_is_preparing(record))
        job_stop(workload, job,
                 farewell->exit_code || farewell->signal ? OUTCOME__FAILED : OUTCOME__COMPLETED, "",
                 visit->controller->now);
    job_cancel(workload, job, "the command that asked for it gave up", visit->controller->now);
    record->ending->exit_code = farewell->exit_code;
    record->ending->signal = farewell->signal;
    return true;
}
