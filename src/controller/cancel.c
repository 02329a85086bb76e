/* Cancels or signals jobs. */
#include <signal.h>

#include "controller/selection.h"
#include "controller/steps.h"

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

static bool act_on(Visit *visit, Target target, Error *error)
{
    const Cancellation *cancel = visit->call->cancel;
    Workload *workload = &visit->controller->workload;
    LiveJob *job = target.job;
    const Job *record = job->record;
    if (record->state == JOB_STATE__ENDED)
        return refuse(error, REFUSAL__ALREADY_ENDED, "it has already ended");
    if (cancel->step && !find_step(job, cancel->step - 1))
        return cancel->step > record->steps_started
                   ? refuse(error, REFUSAL__NO_SUCH_JOB, "it has no step %u", cancel->step - 1)
                   : refuse(error, REFUSAL__ALREADY_ENDED, "step %u has already ended", cancel->step - 1);
    bool at_once = cancel->signal == SIGKILL && !cancel->script_only;
    if (cancel->step || (cancel->signal && !at_once))
        return signal_job(visit, job, error);

    job = target_take(visit, target);
    job_cancel(workload, job, format(visit->arena, "cancelled by %s", visit->caller->user),
               visit->controller->now);
    job->record->kill_at_once |= at_once;
    job->record->cancelled_by = job->record->cancelled_by ?: message_copy(&job->arena, &visit->caller->base);
    return true;
}

bool serve_cancel(Visit *visit, Error *error)
{
    if (visit->call->cancel->signal >= NSIG)
        return fail(error, "there is no signal %u", visit->call->cancel->signal);
    return selection_act(visit, visit->call->cancel->filter, act_on, error);
}
