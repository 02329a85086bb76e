/* Passing commands' calls on. Each user may have only so much work at the controller, and the rest of theirs
 * waits here, so that one who floods it delays nobody else. */
#include <assert.h>
#include <utlist.h>

#include "agent/state.h"
#include "base/tables.h"

#define MOST_WORK 64

typedef struct Relayed {
    ClientId client; /* 0 once it has left */
    uint64_t call;
    struct Caller *caller;
    unsigned work;
    Arena arena;
    Call *waiting; /* until it is sent */
    struct Relayed *prev, *next;
    UT_hash_handle by_client, by_call;
} Relayed;

typedef struct Caller {
    uint32_t uid;
    unsigned work;
    Relayed *waiting;
    UT_hash_handle hh;
} Caller;

/* A call that may wait for a job counts for nothing, or it could keep out the one that it waits for. */
static unsigned work_of(const Call *call)
{
    static const unsigned work[] = {
        [CALL__BODY_PING] = 1,     [CALL__BODY_SUBMIT] = 1, [CALL__BODY_CHECK_STEP] = 1,
        [CALL__BODY_FAREWELL] = 1, [CALL__BODY_WAIT] = 1,   [CALL__BODY_START_STEP] = 1,
    };
    bool may_wait = call->body_case == CALL__BODY_MEASURE ||
                    (call->body_case == CALL__BODY_WAIT && call->wait->until != MILESTONE__AT_ONCE) ||
                    (call->body_case == CALL__BODY_START_STEP && call->start_step->patient);
    return may_wait                                                  ? 0
           : call->body_case < LENGTH(work) && work[call->body_case] ? work[call->body_case]
                                                                     : MOST_WORK / 4;
}

static Caller *caller_for(Relay *relay, uint32_t uid)
{
    Caller *caller;
    HASH_FIND(hh, relay->callers, &uid, sizeof uid, caller);
    if (!caller) {
        caller = allocate(sizeof *caller);
        caller->uid = uid;
        HASH_ADD(hh, relay->callers, uid, sizeof uid, caller);
    }
    return caller;
}

static void detach(Relay *relay, Relayed *relayed)
{
    if (!relayed->client)
        return;
    assert(relay->by_client);
    HASH_DELETE(by_client, relay->by_client, relayed);
    relayed->client = 0;
}

static void forget(Relay *relay, Relayed *relayed)
{
    detach(relay, relayed);
    if (relayed->waiting)
        DL_DELETE(relayed->caller->waiting, relayed);
    else
        relayed->caller->work -= relayed->work;
    assert(relay->by_call);
    HASH_DELETE(by_call, relay->by_call, relayed);
    arena_clear(&relayed->arena);
    free(relayed);
}

static void send_call(Agent *agent, const Relayed *relayed, Call *call)
{
    relayed->caller->work += relayed->work;
    send_report(agent, REPORT(CALL, .call = call));
}

static void turn_away(Agent *agent, ClientId client)
{
    Reply reply = REPLY__INIT;
    reply.refusal = agent->why_unlinked.kind;
    reply.message = agent->why_unlinked.message;
    emit(agent, (Effect){.kind = EFFECT_ANSWER,
                         .client = client,
                         .bytes = message_pack(&agent->effects.arena, &reply.base)});
}

void agent_called(Agent *agent, ClientId client, Identity *caller, const Call *call)
{
    Relay *relay = &agent->relay;
    if (agent->link != WELCOME) {
        turn_away(agent, client);
        return;
    }
    agent_client_left(agent, client); /* one call at a time */
    Relayed *relayed = allocate(sizeof *relayed);
    *relayed = (Relayed){client, ++relay->last_call, caller_for(relay, caller->uid), work_of(call)};
    HASH_ADD(by_client, relay->by_client, client, sizeof client, relayed);
    HASH_ADD(by_call, relay->by_call, call, sizeof relayed->call, relayed);
    Call vouched = *call;
    vouched.id = relayed->call;
    vouched.caller = caller;
    if (!relayed->work || relayed->caller->work < MOST_WORK) {
        send_call(agent, relayed, &vouched);
        return;
    }
    relayed->waiting = message_copy(&relayed->arena, &vouched.base);
    DL_APPEND(relayed->caller->waiting, relayed);
}

/* Work that the controller has been given counts until it is done. */
void agent_client_left(Agent *agent, ClientId client)
{
    Relayed *relayed;
    HASH_FIND(by_client, agent->relay.by_client, &client, sizeof client, relayed);
    if (!relayed)
        return;
    Hangup hangup = HANGUP__INIT;
    hangup.call = relayed->call;
    if (!relayed->work)
        send_report(agent, REPORT(HANGUP, .hangup = &hangup));
    (relayed->work && !relayed->waiting ? detach : forget)(&agent->relay, relayed);
}

void relay_answer(Agent *agent, const Order *order)
{
    Relayed *relayed;
    HASH_FIND(by_call, agent->relay.by_call, &order->answer->call, sizeof relayed->call, relayed);
    if (!relayed)
        return;
    Bytes reply = order->answer->reply;
    if (relayed->client)
        emit(agent, (Effect){.kind = EFFECT_ANSWER,
                             .client = relayed->client,
                             .bytes = {reply.len, arena_copy(&agent->effects.arena, reply.data, reply.len)}});
    Caller *caller = relayed->caller;
    forget(&agent->relay, relayed);
    for (Relayed *next; caller->work < MOST_WORK && (next = caller->waiting);) {
        DL_DELETE(caller->waiting, next);
        send_call(agent, next, next->waiting);
        next->waiting = NULL;
        arena_clear(&next->arena);
    }
}

void relay_clear(Agent *agent)
{
    Relayed *relayed, *next;
    HASH_ITER (by_call, agent->relay.by_call, relayed, next) {
        if (relayed->client)
            turn_away(agent, relayed->client);
        forget(&agent->relay, relayed);
    }
    HASH_FREE_ALL(agent->relay.callers, free);
}
