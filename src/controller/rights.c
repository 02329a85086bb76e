/* Who may do what. Every check of a caller goes through this table. */
#include <inttypes.h>

#include "base/hostlist.h"
#include "controller/calls.h"

enum {
    ANYONE = 1,
    OWNER = 2,
    ROOT_WHERE_IT_RUNS = 4,
    OPERATOR = 8
};

static const struct {
    unsigned allowed;
    const char *words; /* for those that only an operator may do */
} rights[] = {
    [USE_CLUSTER] = {ANYONE},                               /* submit, list, wait and ask why */
    [MANAGE_JOB] = {OWNER | ROOT_WHERE_IT_RUNS | OPERATOR}, /* cancel, signal, hold, requeue and change */
    [READ_JOB] = {OWNER | ROOT_WHERE_IT_RUNS | OPERATOR},   /* its script, and what it is using */
    [ACT_AS_JOB] = {OWNER}, /* run steps in it, attend it, and change what it runs */
    [CONFIGURE] = {OPERATOR, "do that"},
    [DRAIN_NODES] = {OPERATOR, "do that"},
    [JUMP_QUEUE] = {OPERATOR, "move a job ahead of others with a niceness below 0"},
    [HOLD_FOR_GOOD] = {OPERATOR, "lift an operator's hold"},
    [EXTEND_JOB] = {OPERATOR, "give a running job more time"},
    [SUSPEND_JOB] = {OPERATOR, "suspend or resume a job"},
};

static unsigned roles_of(const Visit *visit, const Job *job)
{
    const Credentials *host = &visit->peer->credentials;
    uint32_t uid = visit->caller->uid;
    unsigned roles = job && job->owner->uid == uid ? ANYONE | OWNER : ANYONE;
    for (size_t i = 0; job && uid == 0 && i < job->n_shares; i++)
        roles |= equal(job->shares[i]->node, host->node) ? ROOT_WHERE_IT_RUNS : 0;
    bool is_operator =
        (uid == 0 || uid == visit->controller->owner) &&
        (host->at_home || hostlist_has(visit->controller->workload.cluster.site->operator_hosts, host->node));
    return is_operator ? roles | OPERATOR : roles;
}

bool visit_may(const Visit *visit, Deed deed, const Job *job, Error *error)
{
    const Credentials *host = &visit->peer->credentials;
    if (!visit->caller || (host->uid && host->uid != visit->caller->uid))
        return refuse(error, REFUSAL__DENIED,
                      "the agent on %s runs without root, so it serves only user id %u", host->node,
                      host->uid);
    if (roles_of(visit, job) & rights[deed].allowed)
        return true;
    if (rights[deed].words || !job)
        return refuse(
            error, REFUSAL__DENIED,
            "only root or the cluster's owner may %s, on the controller's machine or one in operator_hosts",
            rights[deed].words);
    return refuse(error, REFUSAL__DENIED, "job %" PRIu64 " belongs to %s", job->id, job->owner->user);
}
