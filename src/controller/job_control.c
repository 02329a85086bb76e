/* Ends an interactive job as its command ended, and suspends or resumes a job. */
#include "controller/calls.h"

bool serve_farewell(Visit *visit, Error *error)
{
    const Farewell *farewell = visit->call->farewell;
    Workload *workload = &visit->controller->workload;
    LiveJob *job = visit_find_job(visit, farewell->job, error);
    if (!job || !visit_check_owner(visit, job->record, error))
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

/* A suspended job keeps all that it has booked. */
bool serve_suspend(Visit *visit, Error *error)
{
    const Suspension *suspension = visit->call->suspend;
    Millis now = visit->controller->now;
    LiveJob *job = visit_find_job(visit, suspension->job, error);
    if (!job)
        return false;
    Job *record = job->record;
    if (record->state != JOB_STATE__RUNNING || job_is_preparing(record))
        return fail(error, "job %" PRIu64 " is not running", record->id);
    if (suspension->suspended == (record->suspend_time != 0))
        return true;
    record->suspended_ms += record->suspend_time ? now - record->suspend_time : 0;
    record->suspend_time = suspension->suspended ? now : 0;
    job_mark_changed(&visit->controller->workload, job);
    return true;
}
