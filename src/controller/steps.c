#include "controller/steps.h"

#include <utlist.h>

#include "base/usage.h"
#include "controller/waiters.h"
#include "core/step_placement.h"

LiveStep *find_step(const LiveJob *job, uint32_t id)
{
    LiveStep *step = job->steps;
    while (step && step->record->id != id)
        step = step->next;
    return step;
}

/* NULL if the step has finished there, or never ran there. */
static StepShare *unfinished_on(const Step *step, const Holding *holding)
{
    for (size_t i = 0; i < step->n_shares; i++)
        if (step->shares[i]->share == holding - holding->job->holdings && !step->shares[i]->done)
            return step->shares[i];
    return NULL;
}

static void commit(Controller *controller, const Step *step)
{
    Rows *rows = rows_to_commit(controller);
    ADD(&controller->turn.arena, rows, steps, message_copy(&controller->turn.arena, &step->base));
}

static void send_step(Controller *controller, const Holding *holding, Step *step)
{
    const Peer *peer = find_peer(controller, holding->node->peer);
    if (peer)
        send_order(controller, peer, ORDER(STEP, .step = step));
}

bool step_restore(Controller *controller, const Step *record, Error *error)
{
    LiveJob *job = record->run ? workload_job(&controller->workload, record->run->job) : NULL;
    bool belongs = job && job->record->run && same_run(job->record->run, record->run) && record->ending;
    for (size_t i = 0; belongs && i < record->n_shares; i++)
        belongs = record->shares[i]->share < job->record->n_shares &&
                  (record->shares[i]->done || job->holdings[record->shares[i]->share].node);
    if (belongs)
        job_add_step(job, record);
    return belongs || fail(error, "the record of a step does not go with its job's");
}

void steps_remind(Controller *controller, const Holding *holding)
{
    for (const LiveStep *step = holding->job->steps; step; step = step->next)
        if (unfinished_on(step->record, holding))
            send_step(controller, holding, step->record);
}

static void finish_share(Controller *controller, const Holding *holding, LiveStep *live, const Ending *ending)
{
    LiveJob *job = holding->job;
    Step *step = live->record;
    StepShare *share = unfinished_on(step, holding);
    if (!share)
        return;
    share->done = true;
    Job *record = job->record;
    record->steps_usage = record->steps_usage ?: NEW(&job->arena, usage);
    usage_add(record->steps_usage, share->usage);
    record->worst_step_exit = MAX(record->worst_step_exit, ending->exit_code << 8 | ending->signal);
    Ending *worst = step->ending;
    worst->outcome = MAX(worst->outcome, ending->outcome);
    worst->exit_code = MAX(worst->exit_code, ending->exit_code);
    worst->signal = MAX(worst->signal, ending->signal);
    if (*ending->detail && !*worst->detail) {
        worst->detail = format(&live->arena, "%s: %s", holding->node->name, ending->detail);
        job->failed_step = NEW(&job->arena, step);
        job->failed_step->id = step->id;
        job->failed_step->ending = message_copy(&job->arena, &worst->base);
    }
    bool all_done = true;
    for (size_t i = 0; i < step->n_shares; i++)
        all_done &= step->shares[i]->done;
    if (all_done) {
        worst->time =
            ending->time ? MIN(MAX(ending->time, step->start_time), controller->now) : controller->now;
        step->rendezvous = NULL;
    }
    commit(controller, step);
    if (all_done)
        job_drop_step(job, live);
    job_mark_changed(&controller->workload, job);
}

void steps_hear(Controller *controller, const Holding *holding, StepReport *const *reports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        LiveStep *step = find_step(holding->job, reports[i]->step);
        StepShare *share = step ? unfinished_on(step->record, holding) : NULL;
        if (share && reports[i]->usage) {
            share->usage = share->usage ?: NEW(&step->arena, usage);
            usage_merge(share->usage, reports[i]->usage);
        }
        if (share && reports[i]->ending)
            finish_share(controller, holding, step, reports[i]->ending);
    }
}

void steps_conclude(Controller *controller, const Holding *holding)
{
    Ending ending = ENDING__INIT;
    ending.outcome = OUTCOME__CANCELLED;
    LiveStep *step, *next;
    DL_FOREACH_SAFE (holding->job->steps, step, next)
        finish_share(controller, holding, step, &ending);
}

static LiveJob *find_own_running_job(const Visit *visit, uint64_t id, Error *error)
{
    LiveJob *job = visit_find_job(visit, id, error);
    if (!job || !visit_may(visit, ACT_AS_JOB, job->record, error))
        return NULL;
    const Ending *ending = job->record->ending;
    if (ending)
        error_set(error, REFUSAL__ALREADY_ENDED, "job %" PRIu64 " has ended%s%s", id,
                  *ending->detail ? ": " : "", ending->detail);
    return ending ? NULL : job;
}

static bool check_ready(const LiveJob *job, const Step **earlier, const char *token, Error *error)
{
    const Job *record = job->record;
    size_t count = 0;
    for (const LiveStep *step = job->steps; step; step = step->next, count++)
        if (equal(step->record->token, token))
            *earlier = step->record;
    const char *obstacle = record->state == JOB_STATE__PENDING ? "the job has not started"
                           : job_is_preparing(record)          ? "the job's nodes are being prepared"
                           : record->suspend_time              ? "the job is suspended"
                           : count >= MAX_STEPS_AT_ONCE        ? "the job has as many steps running as it may"
                                                               : NULL;
    return *earlier || !obstacle || refuse(error, REFUSAL__BUSY, "%s", obstacle);
}

static const Step *start_step(Visit *visit, LiveJob *job, Error *error)
{
    const StepRequest *request = visit->call->start_step;
    Step *step = NEW(visit->arena, step);
    Strings warnings = {0};
    if (!step_place(visit->arena, job, request, step, &warnings, error))
        return NULL;
    step->run = job->record->run;
    step->id = job->record->steps_started++;
    step->token = request->token;
    step->name = request->name;
    step->time_limit_s = request->time_limit_s;
    step->rendezvous = request->rendezvous;
    step->start_time = visit->controller->now;
    step->ending = NEW(visit->arena, ending);
    job_add_step(job, step);
    job_mark_changed(&visit->controller->workload, job);
    commit(visit->controller, step);
    for (size_t i = 0; i < step->n_shares; i++)
        if (job->holdings[step->shares[i]->share].told >= TOLD_TO_RUN)
            send_step(visit->controller, &job->holdings[step->shares[i]->share], step);
    visit->reply->warnings = warnings.items;
    visit->reply->n_warnings = warnings.count;
    return step;
}

bool serve_start_step(Visit *visit, Error *error)
{
    const StepRequest *request = visit->call->start_step;
    if (!request->part || !request->rendezvous || !is_name(request->token))
        return fail(error, "the request for a step is incomplete");
    if (request->n_hosts > MAX_STEP_TASKS || request->part->tasks > MAX_STEP_TASKS)
        return fail(error, "a step can have at most %d tasks", MAX_STEP_TASKS);
    if (strlen(request->name) + rendezvous__get_packed_size(request->rendezvous) > MAX_STEP_NAME_BYTES)
        return fail(error, "the step's name is too long");
    LiveJob *job = find_own_running_job(visit, request->job, error);
    if (!job)
        return false;
    const Step *step = NULL;
    if (check_ready(job, &step, request->token, error))
        visit->reply->step = (Step *)(step ?: start_step(visit, job, error));
    if (!visit->reply->step && error->kind == REFUSAL__BUSY && request->patient)
        waiters_add(visit, request->job);
    return visit->reply->step || visit->answer_later;
}

bool serve_check_step(Visit *visit, Error *error)
{
    const StepQuery *query = visit->call->check_step;
    const LiveJob *job = find_own_running_job(visit, query->job, error);
    if (!job)
        return false;
    const LiveStep *live = find_step(job, query->step);
    const Step *step = live ? live->record : job->failed_step;
    const char *trouble = step && step->id == query->step ? step->ending->detail : "it has ended";
    return !*trouble || refuse(error, REFUSAL__ALREADY_ENDED, "%s", trouble);
}
