#include "controller/calls.h"

#include <stdlib.h>

#include "base/hostlist.h"

static bool serve_ping(Visit *visit, Error *error)
{
    visit->reply->cluster = (char *)visit->controller->workload.cluster.site->name;
    visit->reply->qsub_dialect = visit->controller->workload.cluster.site->config->qsub_dialect;
    return true;
}

/* What is done to jobs is checked again, job by job. */
static const struct {
    Call__BodyCase kind;
    Deed deed;
    enum {
        READS,
        WRITES
    } effect;
    CallHandler *serve;
} handlers[] = {
    {CALL__BODY_PING, USE_CLUSTER, READS, serve_ping},
    {CALL__BODY_SUBMIT, USE_CLUSTER, READS, serve_submit}, /* until it is known to be no repeat */
    {CALL__BODY_LIST_JOBS, USE_CLUSTER, READS, serve_list_jobs},
    {CALL__BODY_CANCEL, USE_CLUSTER, WRITES, serve_cancel},
    {CALL__BODY_WAIT, USE_CLUSTER, READS, serve_wait},
    {CALL__BODY_LIST_NODES, USE_CLUSTER, READS, serve_list_nodes},
    {CALL__BODY_SHOW_CONFIG, USE_CLUSTER, READS, serve_show_config},
    {CALL__BODY_APPLY_CONFIG, CONFIGURE, WRITES, serve_apply_config},
    {CALL__BODY_START_STEP, USE_CLUSTER, WRITES, serve_start_step},
    {CALL__BODY_CHECK_STEP, USE_CLUSTER, READS, serve_check_step},
    {CALL__BODY_FAREWELL, USE_CLUSTER, WRITES, serve_farewell},
    {CALL__BODY_AMEND, USE_CLUSTER, WRITES, serve_amend},
    {CALL__BODY_SHOW_SCRIPT, USE_CLUSTER, READS, serve_show_script},
    {CALL__BODY_MEASURE, USE_CLUSTER, WRITES, serve_measure},
    {CALL__BODY_LIST_USAGE, USE_CLUSTER, READS, serve_list_usage},
    {CALL__BODY_DIAGNOSE, USE_CLUSTER, WRITES, serve_diagnose},
    {CALL__BODY_DRAIN, DRAIN_NODES, WRITES, serve_drain},
};

bool visit_check_store(const Visit *visit, Error *error)
{
    const Error *why = visit->controller->frozen;
    return !why || refuse(error, why->kind, "%s", why->message);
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
    bool is_needed = *token;
    /* Those in memory are looked for too, since they may have left by the time that the answer comes. */
    for (size_t i = 0; !visit->recalled && i < MIN(request->n_dependencies, MAX_DEPENDENCIES); i++) {
        uint64_t id = request->dependencies[i]->job;
        if (!id || id > workload->last_job)
            continue;
        ADD(visit->arena, &search, ids, id);
        is_needed |= !workload_job(workload, id);
    }
    if (visit->recalled || !is_needed)
        return false;
    if (search.n_ids)
        qsort(search.ids, search.n_ids, sizeof *search.ids, ascending);
    visit_recall(visit, &search);
    return true;
}

static bool serve(Visit *visit, Error *error)
{
    for (size_t i = 0; i < LENGTH(handlers); i++)
        if (handlers[i].kind == visit->call->body_case)
            return visit_may(visit, handlers[i].deed, NULL, error) &&
                   (handlers[i].effect == READS || visit_check_store(visit, error)) &&
                   handlers[i].serve(visit, error);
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
        /* A job that is under way must not fail because its next step cannot be stored yet. */
        if (error.kind == REFUSAL__STORE_FAILING &&
            (call->body_case == CALL__BODY_START_STEP || call->body_case == CALL__BODY_FAREWELL))
            error.kind = REFUSAL__TRY_AGAIN;
        reply__init(&reply);
        reply.refusal = error.kind;
        reply.message = error.message;
    }
    if (!visit.answer_later)
        send_reply(controller, peer, call->id, &reply);
}
