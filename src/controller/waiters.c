#include "controller/waiters.h"

#include <assert.h>
#include <stdlib.h>
#include <utlist.h>

struct Waiter {
    Peer *peer;
    uint64_t call;
    WaitList *list;
    Waiter *prev, *next;           /* of the same job */
    Waiter *peer_prev, *peer_next; /* of the same peer */
};

struct WaitList {
    uint64_t job;
    Waiter *waiters;
    UT_hash_handle hh;
};

static WaitList *find_list(const Controller *controller, uint64_t job)
{
    WaitList *list;
    HASH_FIND(hh, controller->waits, &job, sizeof job, list);
    return list;
}

void waiters_add(Controller *controller, Peer *peer, uint64_t call, uint64_t job)
{
    WaitList *list = find_list(controller, job);
    if (!list) {
        list = allocate(sizeof *list);
        list->job = job;
        HASH_ADD(hh, controller->waits, job, sizeof job, list);
    }
    Waiter *waiter = allocate(sizeof *waiter);
    *waiter = (Waiter){.peer = peer, .call = call, .list = list};
    DL_APPEND(list->waiters, waiter);
    DL_APPEND2(peer->waiters, waiter, peer_prev, peer_next);
}

static void waiter_free(Controller *controller, Waiter *waiter)
{
    WaitList *list = waiter->list;
    DL_DELETE(list->waiters, waiter);
    DL_DELETE2(waiter->peer->waiters, waiter, peer_prev, peer_next);
    free(waiter);
    if (!list->waiters) {
        assert(controller->waits);
        HASH_DELETE(hh, controller->waits, list);
        free(list);
    }
}

void waiters_answer(Controller *controller, Job *job)
{
    const WaitList *list = find_list(controller, job->id);
    if (!list)
        return;
    JobView view = JOB_VIEW__INIT;
    view.job = job;
    Reply reply = REPLY__INIT;
    reply.jobs = (JobView *[]){&view};
    reply.n_jobs = 1;
    Waiter *waiter, *next;
    DL_FOREACH_SAFE (list->waiters, waiter, next) {
        send_reply(controller, waiter->peer, waiter->call, &reply);
        waiter_free(controller, waiter);
    }
}

void waiters_drop(Controller *controller, Peer *peer, uint64_t call)
{
    Waiter *waiter, *next;
    DL_FOREACH_SAFE2 (peer->waiters, waiter, next, peer_next)
        if (call == ALL_CALLS || waiter->call == call)
            waiter_free(controller, waiter);
}
