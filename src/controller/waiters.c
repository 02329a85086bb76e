#include "controller/waiters.h"

#include <assert.h>
#include <stdlib.h>
#include <utlist.h>

#include "controller/attendance.h"

struct Waiter {
    Arena arena;
    Peer *peer;
    Call *call;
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

static bool attends(const Call *call)
{
    return call->body_case == CALL__BODY_WAIT && call->wait->attend;
}

void waiters_add(Visit *visit, uint64_t job)
{
    Controller *controller = visit->controller;
    visit->answer_later = true;
    if (attends(visit->call))
        attendance_arrived(controller, job);
    WaitList *list = find_list(controller, job);
    if (!list) {
        list = allocate(sizeof *list);
        list->job = job;
        HASH_ADD(hh, controller->waits, job, sizeof job, list);
    }
    Waiter *waiter = allocate(sizeof *waiter);
    *waiter = (Waiter){.peer = visit->peer, .list = list};
    waiter->call = message_copy(&waiter->arena, &visit->call->base);
    DL_APPEND(list->waiters, waiter);
    DL_APPEND2(visit->peer->waiters, waiter, peer_prev, peer_next);
}

static void waiter_free(Controller *controller, Waiter *waiter, bool hung_up)
{
    WaitList *list = waiter->list;
    if (attends(waiter->call))
        attendance_left(controller, list->job, hung_up);
    DL_DELETE(list->waiters, waiter);
    DL_DELETE2(waiter->peer->waiters, waiter, peer_prev, peer_next);
    arena_clear(&waiter->arena);
    free(waiter);
    if (!list->waiters) {
        assert(controller->waits);
        HASH_DELETE(hh, controller->waits, list);
        free(list);
    }
}

/* Those that must wait on join the end of the list, in the same order. */
void waiters_wake(Controller *controller, uint64_t job)
{
    const WaitList *list = find_list(controller, job);
    const Waiter *last = list ? list->waiters->prev : NULL;
    for (bool more = list != NULL; more;) {
        Waiter *waiter = list->waiters;
        more = waiter != last;
        call_handle(controller, waiter->peer, waiter->call, (Occasion){.is_woken = true});
        waiter_free(controller, waiter, false);
    }
}

void waiters_drop(Controller *controller, Peer *peer, uint64_t call)
{
    Waiter *waiter, *next;
    DL_FOREACH_SAFE2 (peer->waiters, waiter, next, peer_next)
        if (call == ALL_CALLS || waiter->call->id == call)
            waiter_free(controller, waiter, call != ALL_CALLS);
}
