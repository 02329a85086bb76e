/* Holds, releases, requeues, suspends and changes jobs. */
#include "base/fold.h"
#include "base/request.h"
#include "controller/selection.h"
#include "core/admission.h"
#include "core/dependencies.h"
#include "core/footprint.h"

/* The fields of a request that can be changed. */
static const struct {
    const char *name;
    enum {
        AT_ANY_TIME,
        WHILE_PENDING,
        IF_ADMITTED /* also only while pending */
    } when;
} changeable[] = {
    {"name", AT_ANY_TIME},
    {"comment", AT_ANY_TIME},
    {"rerunnable", AT_ANY_TIME},
    {"throttle", AT_ANY_TIME},
    {"mail_events", AT_ANY_TIME},
    {"mail_address", AT_ANY_TIME},
    {"time_limit_s", AT_ANY_TIME},
    {"nice", WHILE_PENDING},
    {"account", IF_ADMITTED},
    {"qos", IF_ADMITTED},
    {"begin_time", WHILE_PENDING},
    {"dependencies", WHILE_PENDING},
    {"any_dependency", WHILE_PENDING},
    {"program", WHILE_PENDING},
    {"reservation", IF_ADMITTED},
    {"resources", WHILE_PENDING},
    {"queue", IF_ADMITTED},
    {"parts", IF_ADMITTED},
    {"deadline", IF_ADMITTED},
    {"min_time_s", IF_ADMITTED},
    {"licences", IF_ADMITTED},
};

static bool changes(const Visit *visit, const char *field)
{
    return strings_contain(STRINGS_OF(visit->call->amend, fields), field);
}

static bool check_unfinished(const Job *job, Error *error)
{
    return job->state < JOB_STATE__ENDING || job->run_again ||
           refuse(error, REFUSAL__ALREADY_ENDED, "it has already ended");
}

static bool apply_fields(const Visit *visit, Job *draft, bool *needs_admission, Error *error)
{
    const Amendment *amendment = visit->call->amend;
    for (size_t f = 0; f < amendment->n_fields; f++) {
        size_t i = 0;
        while (i < LENGTH(changeable) && !equal(changeable[i].name, amendment->fields[f]))
            i++;
        if (i == LENGTH(changeable))
            return fail(error, "a job's %s cannot be changed", amendment->fields[f]);
        if (changeable[i].when != AT_ANY_TIME && draft->state != JOB_STATE__PENDING)
            return refuse(error, REFUSAL__ALREADY_STARTED, "it has already started");
        *needs_admission |= changeable[i].when == IF_ADMITTED;
        message_take_field(&draft->request->base, message_copy(visit->arena, &amendment->values->base),
                           changeable[i].name);
    }
    *needs_admission |= draft->state == JOB_STATE__PENDING && changes(visit, "time_limit_s");
    return true;
}

static bool check_rights(const Visit *visit, const Job *job, Request *request, Error *error)
{
    const Request *before = job->request;
    if (changes(visit, "program") && !visit_may(visit, ACT_AS_JOB, job, error))
        return false;
    if (!request->program || request->program->lifetime != before->program->lifetime)
        return fail(error, "it cannot become another kind of job");
    if (request->nice < MIN(before->nice, 0) && !visit_may(visit, JUMP_QUEUE, job, error))
        return false;
    if (job->state == JOB_STATE__PENDING || !changes(visit, "time_limit_s"))
        return true;
    request->time_limit_s = request->time_limit_s == LONGEST_ALLOWED ? 0 : request->time_limit_s;
    for (size_t i = 0; i < request->n_choices; i++)
        if (equal(request->choices[i]->queue, request->queue))
            request->choices[i]->time_limit_s = request->time_limit_s;
    return (request->time_limit_s ?: UINT32_MAX) <= (before->time_limit_s ?: UINT32_MAX) ||
           visit_may(visit, EXTEND_JOB, job, error);
}

static bool change(Visit *visit, Target target, Error *error)
{
    Workload *workload = &visit->controller->workload;
    const Rows *history = visit->recalled ?: &(Rows)ROWS__INIT;
    const Job *before = job_unfold(visit->arena, target.job->record);
    Job draft = *before;
    draft.request = message_copy(visit->arena, &draft.request->base);
    bool needs_admission = false, new_dependencies = changes(visit, "dependencies");
    if (!check_unfinished(&draft, error) || !apply_fields(visit, &draft, &needs_admission, error) ||
        !check_rights(visit, before, draft.request, error) ||
        !(needs_admission ? admit_again(visit->arena, &workload->cluster, &draft,
                                        STRINGS_OF(visit->call->amend, fields), visit->controller->now, error)
                          : admit_terms(draft.request, error)) ||
        (new_dependencies &&
         !dependencies_admit(workload, draft.request, target.job, history->jobs, history->n_jobs, error)))
        return false;
    if (request__get_packed_size(draft.request) > MAX_REQUEST_BYTES)
        return fail(error, "its request would be over the limit of %lu bytes", MAX_REQUEST_BYTES);
    LiveJob *job = target_take(visit, target);
    draft.request->array = job->record->request->array;
    job_amend(workload, job, draft.request);
    job_take_expected_size(job->record, &draft);
    if (new_dependencies) {
        job->watches_others = false;
        dependencies_judge_history(workload, job, history->jobs, history->n_jobs);
    }
    return true;
}

/* An operator's hold on their own job is an owner's. */
static Hold hold_by(const Visit *visit, const Job *job)
{
    bool as_owner =
        visit->call->amend->action == ACTION__HOLD_AS_OWNER || job->owner->uid == visit->caller->uid;
    return as_owner || !visit_may(visit, HOLD_FOR_GOOD, job, &(Error){0}) ? HOLD__BY_OWNER
                                                                          : HOLD__BY_OPERATOR;
}

static void set_hold(Visit *visit, LiveJob *job, Hold hold)
{
    job_own_request(job)->hold = hold;
    job_mark_changed(&visit->controller->workload, job);
    job_ask_review(&visit->controller->workload, job);
}

/* A running job runs on, and is held if it is requeued. */
static bool hold_or_release(Visit *visit, Target target, Error *error)
{
    const Job *job = target.job->record;
    Hold hold = visit->call->amend->action == ACTION__RELEASE ? HOLD__NOT_HELD : hold_by(visit, job);
    if (!check_unfinished(job, error) ||
        (job->request->hold == HOLD__BY_OPERATOR && !visit_may(visit, HOLD_FOR_GOOD, job, error)))
        return false;
    if (hold != job->request->hold)
        set_hold(visit, target_take(visit, target), hold);
    return true;
}

static bool requeue(Visit *visit, Target target, Error *error)
{
    LiveJob *job = target.job;
    const Job *record = job->record;
    if (!job_can_run_again(record))
        return refuse(error, REFUSAL__NOT_RERUNNABLE, "it is interactive, or asked never to run again");
    if (!record->n_shares)
        return visit->call->repeated || fail(error, "it has not started");
    for (size_t i = 0; i < record->n_shares; i++)
        if (record->shares[i]->state == SHARE_STATE__ABANDONED)
            return fail(error, "it may still be running on %s, which does not answer",
                        record->shares[i]->node);
    job_requeue(&visit->controller->workload, job, OUTCOME__REQUEUED,
                format(visit->arena, "requeued by %s", visit->caller->user), visit->controller->now);
    if (visit->call->amend->action == ACTION__REQUEUE_HELD)
        set_hold(visit, job, MAX(hold_by(visit, record), record->request->hold));
    return true;
}

/* A suspended job keeps all that it has booked. */
static bool suspend_or_resume(Visit *visit, Target target, Error *error)
{
    Job *record = target.job->record;
    Millis now = visit->controller->now;
    bool suspended = visit->call->amend->action == ACTION__SUSPEND;
    if (!visit_may(visit, SUSPEND_JOB, record, error))
        return false;
    if (record->state != JOB_STATE__RUNNING || job_is_preparing(record))
        return fail(error, "it is not running");
    if (suspended == (record->suspend_time != 0))
        return true;
    record->suspended_ms += record->suspend_time ? now - record->suspend_time : 0;
    record->suspend_time = suspended ? now : 0;
    job_retime(target.job);
    job_mark_changed(&visit->controller->workload, target.job);
    return true;
}

bool serve_amend(Visit *visit, Error *error)
{
    static JobAction *const actions[] = {
        [ACTION__CHANGE] = change,
        [ACTION__HOLD] = hold_or_release,
        [ACTION__HOLD_AS_OWNER] = hold_or_release,
        [ACTION__RELEASE] = hold_or_release,
        [ACTION__REQUEUE] = requeue,
        [ACTION__REQUEUE_HELD] = requeue,
        [ACTION__SUSPEND] = suspend_or_resume,
        [ACTION__RESUME] = suspend_or_resume,
    };
    const Amendment *amendment = visit->call->amend;
    bool is_change = amendment->action == ACTION__CHANGE;
    if (amendment->action >= LENGTH(actions) || amendment->n_fields > LENGTH(changeable) ||
        (is_change &&
         (!amendment->values || request__get_packed_size(amendment->values) > MAX_REQUEST_BYTES)))
        return fail(error, "the request for a change is incomplete or too large");
    if (is_change && visit_recall_dependencies(visit, amendment->values, ""))
        return true;
    return selection_act(visit, amendment->filter, actions[amendment->action], error);
}
