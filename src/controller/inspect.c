/* Calls about one job: waiting for it, reading its script, and measuring it. */
#include "base/request.h"
#include "controller/views.h"
#include "controller/waiters.h"

static bool has_reached(const Job *job, const LiveJob *live, Milestone milestone)
{
    bool stopped = job->state >= JOB_STATE__ENDING && !job->run_again;
    const bool reached[] = {
        [MILESTONE__JOB_ENDED] =
            job->state == JOB_STATE__ENDED && !(live && job->tally && live->kin.family->unfinished),
        [MILESTONE__JOB_STOPPED] = stopped,
        [MILESTONE__JOB_READY] = stopped || (job->state == JOB_STATE__RUNNING && !job_is_preparing(job)),
    };
    return milestone >= LENGTH(reached) || reached[milestone];
}

bool serve_wait(Visit *visit, Error *error)
{
    const JobWait *wait = visit->call->wait;
    const LiveJob *live = workload_job(&visit->controller->workload, wait->id);
    const Job *record = visit_known_job(visit, wait->id);
    if (!record && visit->recalled)
        return refuse(error, REFUSAL__NO_SUCH_JOB, "there is no job %" PRIu64, wait->id);
    if (!record) {
        Search search = SEARCH__INIT;
        ADD(visit->arena, &search, ids, wait->id);
        visit_recall(visit, &search);
        return true;
    }
    if (wait->attend && !visit_may(visit, ACT_AS_JOB, record, error))
        return false;
    if (!has_reached(record, live, wait->until)) {
        waiters_add(visit, wait->id);
        return true;
    }
    JobView *view = view_add(visit, record, NULL);
    visit->reply->host = visit->call->host;
    if (live && record->state == JOB_STATE__PENDING)
        view_explain(visit, view, live);
    return true;
}

static LiveJob *find_managed_job(const Visit *visit, uint64_t id, Error *error)
{
    LiveJob *job = visit_find_job(visit, id, error);
    return job && visit_may(visit, READ_JOB, job->record, error) ? job : NULL;
}

bool serve_show_script(Visit *visit, Error *error)
{
    const LiveJob *job = find_managed_job(visit, visit->call->show_script, error);
    if (job)
        visit->reply->script = blobs_data(&visit->controller->blobs, job->record->script_blob);
    return job && (visit->reply->script.len ||
                   fail(error, "job %" PRIu64 " is interactive, so it has no script", job->record->id));
}

/* It is answered once every node that is connected has reported, or the job has changed. */
bool serve_measure(Visit *visit, Error *error)
{
    LiveJob *job = find_managed_job(visit, visit->call->measure, error);
    if (!job)
        return false;
    for (size_t i = 0;
         !visit->is_woken && job->record->state == JOB_STATE__RUNNING && i < job->record->n_shares; i++) {
        Holding *holding = &job->holdings[i];
        const Peer *peer = find_peer(visit->controller, holding->node->peer);
        holding->owes_measures = peer != NULL;
        visit->answer_later |= peer != NULL;
        if (peer)
            send_order(visit->controller, peer, ORDER(MEASURE, .measure = job->record->run));
    }
    if (visit->answer_later)
        waiters_add(visit, job->record->id);
    else
        view_add_live_steps(visit, view_add(visit, job->record, NULL), job);
    return true;
}
