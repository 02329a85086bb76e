/* Takes a new job. A submission that is repeated after a lost reply gets the same job back. */
#include "base/hostlist.h"
#include "base/indexes.h"
#include "controller/attendance.h"
#include "controller/calls.h"
#include "controller/throttle.h"
#include "core/admission.h"
#include "core/dependencies.h"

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

static bool admit_job(Visit *visit, Job *job, const Rows *history, Error *error)
{
    const Controller *controller = visit->controller;
    Request *request = job->request;
    Strings warnings = {0};
    if (request->nice < 0 && !visit_may(visit, JUMP_QUEUE, NULL, error))
        return false;
    if (!admit(visit->arena, &controller->workload.cluster, job, controller->now, &warnings, error) ||
        !dependencies_admit(&controller->workload, request, NULL, history->jobs, history->n_jobs, error))
        return false;
    request->hold = request->hold ? HOLD__BY_OWNER : HOLD__NOT_HELD;
    if (request->array)
        kin_describe_array(visit->arena, job);
    if (request->mail_events && controller->lacks_mailer)
        strings_add(visit->arena, &warnings,
                    "the controller's machine has no sendmail, so no mail will come");
    visit->reply->warnings = warnings.items;
    visit->reply->n_warnings = warnings.count;
    visit->reply->job_id = job->id;
    visit->reply->cluster = (char *)controller->workload.cluster.site->name;
    return true;
}

/* The reply has the job as it would start, though only the names of its nodes. */
static bool foretell(Visit *visit, const Job *record, Error *error)
{
    Arena *arena = visit->arena;
    Workload *workload = &visit->controller->workload;
    JobView *view = NEW(arena, job_view);
    view->job = arena_copy(arena, record, sizeof *record);
    ADD(arena, visit->reply, jobs, view);
    Demand demand;
    if (!demand_from_parts(arena, record->request->parts, record->request->n_parts, record->owner->uid,
                           &demand, error))
        return false;
    Millis now = visit->controller->now;
    Estimate estimate = plan_estimate_newcomer(arena, workload, record, &demand, now);
    view->expected_start = estimate.start == NEVER ? 0 : estimate.start;
    Strings nodes;
    if (!hostlist_expand(arena, estimate.nodes, &nodes, error))
        return false;
    for (size_t i = 0; i < nodes.count; i++) {
        ADD(arena, view->job, shares, NEW(arena, share));
        view->job->shares[i]->node = nodes.items[i];
    }
    return true;
}

static bool add_job(Visit *visit, const Submission *submission, Error *error)
{
    Controller *controller = visit->controller;
    const Rows *history = visit->recalled ?: &(Rows)ROWS__INIT;
    Job record = JOB__INIT;
    record.id = controller->workload.last_job + 1;
    record.owner = visit->call->caller;
    record.request = message_copy(visit->arena, &submission->request->base);
    record.token = submission->token;
    record.submit_time = controller->now;
    if (!visit_check_store(visit, error) || !throttle_submission(controller, visit->caller->uid, error) ||
        !admit_job(visit, &record, history, error))
        return false;
    if (submission->only_test)
        return foretell(visit, &record, error);
    LiveJob *job = workload_add(&controller->workload, &record, error);
    if (!job)
        return false;
    job->record->script_blob = keep_blob(controller, submission->script);
    job->record->environment_blob = keep_blob(controller, submission->environment);
    job_mark_changed(&controller->workload, job);
    attendance_expect(controller, job->record, ARRIVAL_TIME);
    dependencies_judge_history(&controller->workload, job, history->jobs, history->n_jobs);
    return true;
}

bool serve_submit(Visit *visit, Error *error)
{
    const Submission *submission = visit->call->submit;
    if (!check_sizes(submission, error))
        return false;
    const LiveJob *live = workload_job_by_token(&visit->controller->workload, submission->token);
    const Job *earlier = live ? live->record : NULL;
    if (!earlier && visit->recalled && visit->recalled->n_jobs &&
        equal(visit->recalled->jobs[0]->token, submission->token))
        earlier = visit->recalled->jobs[0];
    if (earlier) {
        visit->reply->job_id = earlier->id;
        return earlier->owner->uid == visit->caller->uid || fail(error, "that submission is another user's");
    }
    /* Its first job may have left memory. */
    bool may_be_repeat = visit->call->repeated || visit->call->id <= visit->peer->last_submission;
    visit->peer->last_submission = MAX(visit->peer->last_submission, visit->call->id);
    return visit_recall_dependencies(visit, submission->request, may_be_repeat ? submission->token : "") ||
           add_job(visit, submission, error);
}
