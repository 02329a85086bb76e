#include "dialects/common/queries.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "base/request.h"
#include "base/system.h"
#include "base/usage.h"
#include "client/command.h"
#include "client/errand.h"
#include "dialects/common/terms.h"

#define MAX_MEASURED 64
#define MEASURE_PATIENCE 500

bool filter_add_users(Arena *arena, JobFilter *filter, Strings users, Error *error)
{
    for (size_t i = 0; !strings_contain(users, "*") && i < users.count; i++) {
        const char *name = copy_bytes(arena, users.items[i], strcspn(users.items[i], "@"));
        uint32_t uid;
        if (!parse_user(name, &uid, error))
            return false;
        ADD(arena, filter, uids, uid);
    }
    return true;
}

void filter_unfinished(Arena *arena, JobFilter *filter)
{
    static const JobState states[] = {JOB_STATE__PENDING, JOB_STATE__RUNNING, JOB_STATE__SUSPENDED,
                                      JOB_STATE__ENDING};
    for (size_t i = 0; i < LENGTH(states); i++)
        ADD(arena, filter, states, states[i]);
}

JobFilter *filter_for_job(Arena *arena, uint64_t id, const Indexes *tasks)
{
    JobFilter *filter = NEW(arena, job_filter);
    ADD(arena, filter, jobs, NEW(arena, job_name));
    filter->jobs[0]->id = id;
    filter->jobs[0]->tasks = (Indexes *)tasks;
    return filter;
}

static int by_submission(const void *first, const void *second)
{
    const Job *a = (*(JobView *const *)first)->job, *b = (*(JobView *const *)second)->job;
    return COMPARE(job_submitted_id(a), job_submitted_id(b)) ?: COMPARE(job_task_index(a), job_task_index(b)) ?: COMPARE(a->restarts, b->restarts);
}

Reply *fetch_jobs(Arena *arena, JobFilter *filter, Inquiry inquiry, Error *error)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = filter;
    query.explain = inquiry.explain;
    query.forecast = true;
    query.history = inquiry.history;
    query.since = inquiry.since;
    query.earlier_runs = inquiry.earlier_runs;
    Reply *reply = call_cluster(arena, CALL(LIST_JOBS, .list_jobs = &query), error);
    if (!reply && error->kind == REFUSAL__NO_SUCH_JOB)
        return NEW(arena, reply);
    if (reply && reply->n_jobs)
        qsort(reply->jobs, reply->n_jobs, sizeof *reply->jobs, by_submission);
    return reply;
}

Reply *fetch_nodes(Arena *arena, Error *error)
{
    return call_cluster(arena, CALL(LIST_NODES, .list_nodes = NO_DETAILS), error);
}

static void take_measures(Arena *arena, Job *job, const JobView *measured)
{
    job->script_usage = measured->job->script_usage;
    job->steps_usage = NEW(arena, usage);
    usage_add(job->steps_usage, measured->job->steps_usage);
    for (size_t s = 0; s < measured->n_steps; s++)
        for (size_t i = 0; i < measured->steps[s]->n_shares; i++)
            usage_add(job->steps_usage, measured->steps[s]->shares[i]->usage);
}

void measure_own_jobs(Arena *arena, const Reply *reply)
{
    struct {
        Job *job;
        const Errand *errand;
    } asked[MAX_MEASURED];
    size_t count = 0;
    for (size_t i = 0; i < reply->n_jobs && count < MAX_MEASURED; i++) {
        Job *job = asked[count].job = reply->jobs[i]->job;
        if (job->state == JOB_STATE__RUNNING && (job->owner->uid == geteuid() || geteuid() == 0))
            asked[count++].errand = errand_start(CALL(MEASURE, .measure = job->id));
    }
    Millis deadline = steady_clock() + MEASURE_PATIENCE;
    for (size_t i = 0; i < count; i++) {
        Error ended_meanwhile;
        const Reply *measured = errand_await(asked[i].errand, deadline - steady_clock())
                                    ? errand_reply(asked[i].errand, &ended_meanwhile)
                                    : NULL;
        if (measured && measured->n_jobs)
            take_measures(arena, asked[i].job, measured->jobs[0]);
    }
}

const Share *job_share_on(const Job *job, const char *node)
{
    for (size_t i = 0; i < job->n_shares; i++)
        if (equal(job->shares[i]->node, node))
            return job->shares[i];
    return NULL;
}

static Strings node_names(Arena *arena, const Reply *nodes)
{
    Strings names = {0};
    for (size_t i = 0; i < nodes->n_nodes; i++)
        APPEND(arena, names.items, names.count, nodes->nodes[i]->name);
    return names;
}

bool check_node_names(Arena *arena, const Reply *nodes, Strings names, Error *error)
{
    Strings known = node_names(arena, nodes);
    for (size_t i = 0; i < names.count; i++)
        if (!hostlist_has(known, names.items[i]))
            return refuse(error, REFUSAL__NO_SUCH_NODE, "there is no node %s", names.items[i]);
    return true;
}

Lodgers *lodgers_by_node(Arena *arena, const Reply *nodes, const Reply *jobs)
{
    Strings names = node_names(arena, nodes);
    Lodgers *lodgers =
        arena_allocate(arena, (names.count + 1) * sizeof *lodgers); /* the last for nodes that are gone */
    for (size_t i = 0; i < jobs->n_jobs; i++) {
        const Job *job = jobs->jobs[i]->job;
        for (size_t s = 0; s < job->n_shares; s++) {
            Lodgers *own = &lodgers[hostlist_position(names, job->shares[s]->node)];
            if (job->shares[s]->state != SHARE_STATE__RELEASED)
                APPEND(arena, own->jobs, own->count, job);
        }
    }
    return lodgers;
}

static bool was_done(const Reply *reply, Error *error)
{
    if (reply && reply->n_objections)
        return refuse(error, reply->objections[0]->refusal, "%s", reply->objections[0]->message);
    return reply && (reply->affected || refuse(error, REFUSAL__ALREADY_ENDED, "it has already ended"));
}

bool act_on_job(Arena *arena, JobFilter *filter, Action action, Error *error)
{
    Amendment amendment = AMENDMENT__INIT;
    amendment.filter = filter;
    amendment.action = action;
    return was_done(call_cluster(arena, CALL(AMEND, .amend = &amendment), error), error);
}

bool signal_job(Arena *arena, JobFilter *filter, uint32_t signal, Error *error)
{
    Cancellation cancel = CANCELLATION__INIT;
    cancel.filter = filter;
    cancel.signal = signal;
    cancel.everything = true;
    return was_done(call_cluster(arena, CALL(CANCEL, .cancel = &cancel), error), error);
}

bool change_job(JobFilter *filter, const Translation *translation, Error *error)
{
    Amendment amendment = AMENDMENT__INIT;
    amendment.filter = filter;
    amendment.values = translation->request;
    SET_STRINGS_OF(&amendment, fields, translation->changed);
    return was_done(call_cluster(translation->arena, CALL(AMEND, .amend = &amendment), error), error);
}

bool begin_alteration(Translation *translation, JobFilter *filter, Error *error)
{
    const Reply *reply = fetch_jobs(translation->arena, filter, (Inquiry){0}, error);
    for (size_t i = reply ? reply->n_jobs : 0; i--;)
        if (reply->jobs[i]->job->state != JOB_STATE__ENDED)
            translation->request = reply->jobs[i]->job->request;
    return reply && (translation->request ||
                     refuse(error, reply->n_jobs ? REFUSAL__ALREADY_ENDED : REFUSAL__NO_SUCH_JOB,
                            "it has ended, or never existed"));
}

bool finish_alteration(const Translation *translation, JobFilter *filter, const Profile *own, Error *error)
{
    const char *dialect = translation->request->program->dialect;
    if (!equal(dialect, own->dialect) &&
        (strings_contain(translation->changed, "program") || strings_contain(translation->changed, "parts")))
        return fail(error, "it is a %s job; change its files and resources with that dialect's commands",
                    dialect);
    say_warnings(translation->warnings);
    return !translation->changed.count || change_job(filter, translation, error);
}

bool drain_nodes(Arena *arena, const char *nodes, const char *reason, Error *error)
{
    Drain drain = DRAIN__INIT;
    drain.nodes = (char *)nodes;
    drain.reason = (char *)reason;
    return call_cluster(arena, CALL(DRAIN, .drain = &drain), error) != NULL;
}
