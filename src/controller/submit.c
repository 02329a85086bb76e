/* Takes a new job. A submission that is repeated after a lost reply gets the same job back. */
#include "controller/attendance.h"
#include "controller/calls.h"
#include "core/admission.h"

/* For the command of an interactive job to call again. */
#define ARRIVAL_TIME SECONDS(10)

static bool check_sizes(const Submission *submission, Error *error)
{
    if (!submission->request || !submission->request->program || !is_name(submission->token))
        return fail(error, "the submission is incomplete");
    const struct {
        const char *what;
        size_t size, limit;
    } parts[] = {
        {"the script", submission->script.len, MAX_SCRIPT_BYTES},
        {"the environment", submission->environment.len, MAX_ENVIRONMENT_BYTES},
        {"the request with its arguments", request__get_packed_size(submission->request), MAX_REQUEST_BYTES},
    };
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (parts[i].size > parts[i].limit)
            return fail(error, "%s has %zu bytes; the limit is %zu", parts[i].what, parts[i].size,
                        parts[i].limit);
    return true;
}

static uint64_t keep_blob(Controller *controller, Bytes data)
{
    bool is_new;
    Blob *blob = blobs_intern(&controller->blobs, data, &is_new);
    blobs_hold(&controller->blobs, blob->id);
    if (is_new) {
        Rows *rows = rows_to_commit(controller);
        ADD(&controller->turn.arena, rows, blobs, blob);
    }
    return blob->id;
}

static bool add_job(Visit *visit, const Submission *submission, Error *error)
{
    Controller *controller = visit->controller;
    Job record = JOB__INIT;
    record.id = controller->last_job + 1;
    record.owner = visit->call->caller;
    record.request = message_copy(visit->arena, &submission->request->base);
    record.token = submission->token;
    record.submit_time = controller->now;
    Strings warnings = {0};
    LiveJob *job = admit(visit->arena, &controller->workload.cluster, &record, &warnings, error)
                       ? workload_add(&controller->workload, &record, error)
                       : NULL;
    if (!job)
        return false;
    job->record->script_blob = keep_blob(controller, submission->script);
    job->record->environment_blob = keep_blob(controller, submission->environment);
    job_mark_changed(&controller->workload, job);
    attendance_expect(controller, job->record, ARRIVAL_TIME);
    visit->reply->job_id = controller->last_job = record.id;
    visit->reply->warnings = warnings.items;
    visit->reply->n_warnings = warnings.count;
    return true;
}

bool serve_submit(Visit *visit, Error *error)
{
    const Submission *submission = visit->call->submit;
    if (!check_sizes(submission, error))
        return false;
    const LiveJob *live = workload_job_by_token(&visit->controller->workload, submission->token);
    const Job *earlier = live                                         ? live->record
                         : visit->recalled && visit->recalled->n_jobs ? visit->recalled->jobs[0]
                                                                      : NULL;
    if (earlier) {
        visit->reply->job_id = earlier->id;
        return earlier->owner->uid == visit->caller->uid || fail(error, "that submission is another user's");
    }
    if (visit->call->repeated && !visit->recalled) {
        visit_recall(visit, NULL, 0, submission->token);
        return true;
    }
    return add_job(visit, submission, error);
}
