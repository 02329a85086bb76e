/* Cancels or signals jobs. What it cannot do to a job that was named, it says in an objection. */
#include <signal.h>

#include "controller/selection.h"
#include "controller/steps.h"

#define MAX_OBJECTIONS 1000

static bool signal_job(Visit *visit, const LiveJob *job, Error *error)
{
    const Job *record = job->record;
    if (record->state == JOB_STATE__PENDING)
        return fail(error, "it has not started, so there is nothing to signal");
    Signal signal = SIGNAL__INIT;
    signal.run = record->run;
    signal.number = visit->call->cancel->signal ?: SIGKILL;
    signal.everything = visit->call->cancel->everything;
    signal.step = visit->call->cancel->step;
    signal.script_only = visit->call->cancel->script_only;
    for (size_t i = 0; i < record->n_shares; i++) {
        const Node *node = job->holdings[i].node;
        const Peer *peer = node ? find_peer(visit->controller, node->peer) : NULL;
        if (peer)
            send_order(visit->controller, peer, ORDER(SIGNAL, .signal = &signal));
        else if (node && i == 0)
            return fail(error, "%s is not connected, so the signal cannot be delivered", node->name);
    }
    return true;
}

static bool act_on(Visit *visit, LiveJob *job, Error *error)
{
    const Cancellation *cancel = visit->call->cancel;
    Workload *workload = &visit->controller->workload;
    Job *record = job->record;
    if (!visit_may_manage(visit, record))
        return refuse(error, REFUSAL__DENIED, "it belongs to %s", record->owner->user);
    if (record->state == JOB_STATE__ENDED)
        return refuse(error, REFUSAL__ALREADY_ENDED, "it has already ended");
    if (cancel->step && !find_step(job, cancel->step - 1))
        return cancel->step > record->steps_started
                   ? refuse(error, REFUSAL__NO_SUCH_JOB, "it has no step %u", cancel->step - 1)
                   : refuse(error, REFUSAL__ALREADY_ENDED, "step %u has already ended", cancel->step - 1);
    bool at_once = cancel->signal == SIGKILL && !cancel->script_only;
    if (cancel->step || (cancel->signal && !at_once))
        return signal_job(visit, job, error);

    job_cancel(workload, job, format(visit->arena, "cancelled by %s", visit->caller->user),
               visit->controller->now);
    record->kill_at_once |= at_once;
    return true;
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

static void consider(Visit *visit, const Selection *selection, LiveJob *job)
{
    if (!selection_matches(selection, job->record))
        return;
    Error error;
    if (act_on(visit, job, &error))
        visit->reply->affected++;
    else if (selection->id_count || (error.kind == REFUSAL__DENIED && selection->filter->n_uids))
        object(visit, job->record->id, &error);
}

bool serve_cancel(Visit *visit, Error *error)
{
    const Controller *controller = visit->controller;
    Selection selection;
    if (!selection_init(visit, visit->call->cancel->filter, &selection, error))
        return false;
    if (visit->call->cancel->signal >= NSIG)
        return fail(error, "there is no signal %u", visit->call->cancel->signal);
    for (LiveJob *job = controller->workload.by_id; !selection.id_count && job; job = job->hh.next)
        if (job->record->state != JOB_STATE__ENDED)
            consider(visit, &selection, job);

    static const Error ended = {REFUSAL__ALREADY_ENDED, "it has already ended"};
    static const Error unknown = {REFUSAL__NO_SUCH_JOB, "there is no such job"};
    for (size_t i = 0; i < selection.id_count; i++) {
        uint64_t id = selection.ids[i];
        LiveJob *job = workload_job(&controller->workload, id);
        if (job)
            consider(visit, &selection, job);
        else
            object(visit, id, id && id <= controller->last_job ? &ended : &unknown);
    }
    return true;
}
