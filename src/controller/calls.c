#include "controller/calls.h"

#include <stdlib.h>

#include "base/hostlist.h"

static bool serve_ping(Visit *visit, Error *error)
{
    visit->reply->cluster = (char *)visit->controller->workload.cluster.site->name;
    visit->reply->qsub_dialect = visit->controller->workload.cluster.site->config->qsub_dialect;
    return true;
}

static const struct {
    Call__BodyCase kind;
    enum {
        ANY_USER,
        OPERATOR
    } allowed;
    CallHandler *serve;
} handlers[] = {
    {CALL__BODY_PING, ANY_USER, serve_ping},
    {CALL__BODY_SUBMIT, ANY_USER, serve_submit},
    {CALL__BODY_LIST_JOBS, ANY_USER, serve_list_jobs},
    {CALL__BODY_CANCEL, ANY_USER, serve_cancel}, /* job by job, as visit_may_manage says */
    {CALL__BODY_WAIT, ANY_USER, serve_wait},
    {CALL__BODY_LIST_NODES, ANY_USER, serve_list_nodes},
    {CALL__BODY_SHOW_CONFIG, ANY_USER, serve_show_config},
    {CALL__BODY_APPLY_CONFIG, OPERATOR, serve_apply_config},
    {CALL__BODY_START_STEP, ANY_USER, serve_start_step}, /* these three only in their own jobs */
    {CALL__BODY_CHECK_STEP, ANY_USER, serve_check_step},
    {CALL__BODY_FAREWELL, ANY_USER, serve_farewell},
    {CALL__BODY_AMEND, ANY_USER, serve_amend}, /* these three job by job, too */
    {CALL__BODY_SHOW_SCRIPT, ANY_USER, serve_show_script},
    {CALL__BODY_MEASURE, ANY_USER, serve_measure},
    {CALL__BODY_LIST_USAGE, ANY_USER, serve_list_usage},
    {CALL__BODY_DIAGNOSE, ANY_USER, serve_diagnose},
    {CALL__BODY_DRAIN, OPERATOR, serve_drain},
};

bool visit_is_operator(const Visit *visit)
{
    const Credentials *host = &visit->peer->credentials;
    const Site *site = visit->controller->workload.cluster.site;
    return (visit->caller->uid == 0 || visit->caller->uid == visit->controller->owner) &&
           (host->at_home || hostlist_has(site->operator_hosts, host->node));
}

bool visit_may_manage(const Visit *visit, const Job *job)
{
    bool is_root_where_it_runs = false;
    for (size_t i = 0; visit->caller->uid == 0 && i < job->n_shares; i++)
        is_root_where_it_runs |= equal(job->shares[i]->node, visit->peer->credentials.node);
    return job->owner->uid == visit->caller->uid || is_root_where_it_runs || visit_is_operator(visit);
}

bool visit_check_owner(const Visit *visit, const Job *job, Error *error)
{
    return job->owner->uid == visit->caller->uid ||
           refuse(error, REFUSAL__DENIED, "job %" PRIu64 " belongs to %s", job->id, job->owner->user);
}

LiveJob *visit_find_job(const Visit *visit, uint64_t id, Error *error)
{
    LiveJob *job = workload_job(&visit->controller->workload, id);
    if (!job && id && id <= visit->controller->workload.last_job)
        error_set(error, REFUSAL__ALREADY_ENDED, "job %" PRIu64 " has already ended", id);
    else if (!job)
        error_set(error, REFUSAL__NO_SUCH_JOB, "there is no job %" PRIu64, id);
    return job;
}

const Job *visit_known_job(const Visit *visit, uint64_t id)
{
    const LiveJob *live = workload_job(&visit->controller->workload, id);
    for (size_t i = 0; !live && visit->recalled && i < visit->recalled->n_jobs; i++)
        if (visit->recalled->jobs[i]->id == id)
            return visit->recalled->jobs[i];
    return live ? live->record : NULL;
}

void visit_recall(Visit *visit, const Search *search)
{
    Turn *turn = &visit->controller->turn;
    Recall recall = {visit->peer->id, message_copy(&turn->arena, &visit->call->base),
                     message_copy(&turn->arena, &search->base)};
    APPEND(&turn->arena, turn->recalls, turn->recall_count, recall);
    visit->answer_later = true;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

bool visit_recall_dependencies(Visit *visit, const Request *request, const char *token)
{
    const Workload *workload = &visit->controller->workload;
    Search search = SEARCH__INIT;
    search.token = (char *)token;
    for (size_t i = 0; !visit->recalled && i < MIN(request->n_dependencies, MAX_DEPENDENCIES); i++) {
        uint64_t id = request->dependencies[i]->job;
        if (id && id <= workload->last_job && !workload_job(workload, id))
            ADD(visit->arena, &search, ids, id);
    }
    if (visit->recalled || (!search.n_ids && !*token))
        return false;
    if (search.n_ids)
        qsort(search.ids, search.n_ids, sizeof *search.ids, ascending);
    visit_recall(visit, &search);
    return true;
}

static bool serve(Visit *visit, Error *error)
{
    const Credentials *host = &visit->peer->credentials;
    if (!visit->caller || (host->uid && host->uid != visit->caller->uid))
        return refuse(error, REFUSAL__DENIED,
                      "the agent on %s runs without root, so it serves only user id %u", host->node,
                      host->uid);
    for (size_t i = 0; i < LENGTH(handlers); i++) {
        if (handlers[i].kind != visit->call->body_case)
            continue;
        if (handlers[i].allowed == OPERATOR && !visit_is_operator(visit))
            return refuse(error, REFUSAL__DENIED,
                          "only root or the cluster's owner may do that, on the controller's machine or one "
                          "in operator_hosts");
        return handlers[i].serve(visit, error);
    }
    return fail(error, "the controller does not know that request; it is older than this command");
}

void call_handle(Controller *controller, Peer *peer, const Call *call, Occasion occasion)
{
    SCRATCH(scratch);
    Reply reply = REPLY__INIT;
    Visit visit = {.controller = controller,
                   .peer = peer,
                   .call = call,
                   .caller = call->caller,
                   .recalled = occasion.recalled,
                   .is_woken = occasion.is_woken,
                   .arena = &scratch,
                   .reply = &reply};
    Error error;
    if (!serve(&visit, &error)) {
        reply__init(&reply);
        reply.refusal = error.kind;
        reply.message = error.message;
    }
    if (!visit.answer_later)
        send_reply(controller, peer, call->id, &reply);
}
