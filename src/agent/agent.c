#include "agent/agent.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/bitset.h"
#include "base/request.h"
#include "base/text.h"

typedef struct Run {
    Arena arena;
    RunReport report;
    struct Run *prev, *next;
} Run;

typedef struct Relayed {
    ClientId client;
    uint64_t call;
    struct Relayed *prev, *next;
} Relayed;

struct Agent {
    Arena arena;
    const char *node;
    Machine *machine;
    Arena health_arena;
    Health *health; /* the latest, with any events that have yet to be reported */
    Run *runs;
    Relayed *calls;
    uint64_t last_call;
    enum {
        UNLINKED,
        GREETED,
        WELCOME
    } link;
    Error why_unlinked;
    uint64_t epoch;
    uint32_t incarnation;
    Effects effects;
};

Agent *agent_new(const char *node, const Machine *machine)
{
    Agent *agent = allocate(sizeof *agent);
    agent->node = copy_text(&agent->arena, node);
    agent->machine = message_copy(&agent->arena, &machine->base);
    error_set(&agent->why_unlinked, REFUSAL__TRY_AGAIN, "the agent is still connecting to the controller");
    return agent;
}

static void run_free(Agent *agent, Run *run)
{
    DL_DELETE(agent->runs, run);
    arena_clear(&run->arena);
    free(run);
}

static void call_free(Agent *agent, Relayed *relayed)
{
    DL_DELETE(agent->calls, relayed);
    free(relayed);
}

void agent_free(Agent *agent)
{
    if (!agent)
        return;
    while (agent->runs)
        run_free(agent, agent->runs);
    while (agent->calls)
        call_free(agent, agent->calls);
    arena_clear(&agent->effects.arena);
    arena_clear(&agent->health_arena);
    arena_clear(&agent->arena);
    free(agent);
}

Effects agent_take_effects(Agent *agent)
{
    Effects effects = agent->effects;
    agent->effects = (Effects){0};
    return effects;
}

bool agent_is_welcome(const Agent *agent)
{
    return agent->link == WELCOME;
}

static void emit(Agent *agent, Effect effect)
{
    APPEND(&agent->effects.arena, agent->effects.items, agent->effects.count, effect);
}

static void emit_for_run(Agent *agent, EffectKind kind, const RunId *run, const ProtobufCMessage *message)
{
    Arena *arena = &agent->effects.arena;
    emit(agent, (Effect){.kind = kind,
                         .run = message_copy(arena, &run->base),
                         .message = message ? message_copy(arena, message) : NULL});
}

/* What is lost while there is no link is in the next Hello. */
static void report(Agent *agent, const Report *message)
{
    if (agent->link != UNLINKED)
        emit(agent,
             (Effect){.kind = EFFECT_REPORT, .bytes = message_pack(&agent->effects.arena, &message->base)});
}

static Run *find_run(const Agent *agent, const RunId *id)
{
    Run *run = agent->runs;
    while (run && !(id && same_run(run->report.run, id)))
        run = run->next;
    return run;
}

static Run *add_run(Agent *agent, const RunId *id)
{
    Run *run = allocate(sizeof *run);
    run_report__init(&run->report);
    run->report.run = message_copy(&run->arena, &id->base);
    DL_APPEND(agent->runs, run);
    return run;
}

static void conclude(Agent *agent, Run *run, const Ending *ending)
{
    run->report.ending = message_copy(&run->arena, &ending->base);
    report(agent, REPORT(ENDED, .ended = &run->report));
}

static void conclude_as(Agent *agent, Run *run, Outcome outcome, const char *what_happened)
{
    Ending ending = ENDING__INIT;
    ending.outcome = outcome;
    ending.detail = format(&run->arena, "its shepherd on %s %s", agent->node, what_happened);
    conclude(agent, run, &ending);
}

void agent_shepherd_gone(Agent *agent, const RunId *id, const Remains *remains)
{
    Run *run = find_run(agent, id);
    if (!run)
        return;
    if (remains->ending)
        conclude(agent, run, remains->ending);
    else if (remains->marked)
        emit_for_run(agent, EFFECT_SWEEP, id, NULL);
    else
        conclude_as(agent, run, OUTCOME__LAUNCH_FAILED, "did not start; see the agent's log");
}

void agent_heard(Agent *agent, News *news)
{
    report(agent, REPORT(NEWS, .news = news));
}

void agent_swept(Agent *agent, const RunId *id)
{
    Run *run = find_run(agent, id);
    if (run)
        conclude_as(agent, run, OUTCOME__SHEPHERD_LOST, "died, so the job was killed");
}

void agent_recover(Agent *agent, const RunId *id, const Remains *remains)
{
    if (remains && !remains->marked && !remains->ending) {
        emit_for_run(agent, EFFECT_ERASE, id, NULL);
        return;
    }
    add_run(agent, id);
    if (remains)
        agent_shepherd_gone(agent, id, remains);
}

static void forget_events(Health *health)
{
    size_t kept = 0;
    for (size_t i = 0; i < health->n_troubles; i++)
        if (!health->troubles[i]->passing)
            health->troubles[kept++] = health->troubles[i];
    health->n_troubles = kept;
}

void agent_examined(Agent *agent, const Health *health)
{
    if (agent->health && message_equal(&agent->health->base, &health->base))
        return;
    Arena arena = {0};
    Health *latest = message_copy(&arena, &health->base);
    for (size_t i = 0; agent->health && i < MIN(agent->health->n_troubles, BITSET_SIZE); i++)
        if (agent->health->troubles[i]->passing)
            ADD(&arena, latest, troubles, message_copy(&arena, &agent->health->troubles[i]->base));
    arena_clear(&agent->health_arena);
    agent->health_arena = arena;
    agent->health = latest;
    report(agent, REPORT(HEALTH, .health = latest));
    if (agent->link == WELCOME)
        forget_events(latest);
}

bool agent_has_runs(const Agent *agent)
{
    return agent->runs != NULL;
}

const Inventory *agent_inventory(const Agent *agent)
{
    return agent->machine->inventory;
}

void agent_linked(Agent *agent)
{
    SCRATCH(scratch);
    Hello hello = HELLO__INIT;
    hello.protocol = PROTOCOL_VERSION;
    hello.machine = agent->machine;
    hello.health = agent->health;
    for (Run *run = agent->runs; run; run = run->next)
        ADD(&scratch, &hello, runs, &run->report);
    agent->link = GREETED;
    report(agent, REPORT(HELLO, .hello = &hello));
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

void agent_unlinked(Agent *agent, const Error *why)
{
    agent->link = UNLINKED;
    agent->why_unlinked = *why;
    while (agent->calls) {
        turn_away(agent, agent->calls->client);
        call_free(agent, agent->calls);
    }
}

static void unlink_because(Agent *agent, Refusal kind, const char *message)
{
    Error why;
    error_set(&why, kind, "%s", message);
    agent_unlinked(agent, &why);
    emit(agent, (Effect){.kind = EFFECT_UNLINK,
                         .bytes = {.data = (uint8_t *)copy_text(&agent->effects.arena, message)}});
}

void agent_refitted(Agent *agent, const Inventory *inventory)
{
    if (message_equal(&agent->machine->inventory->base, &inventory->base))
        return;
    agent->machine->inventory = message_copy(&agent->arena, &inventory->base);
    unlink_because(agent, REFUSAL__TRY_AGAIN,
                   "the machine's hardware has changed, so the agent is greeting the controller again");
}

void agent_called(Agent *agent, ClientId client, Identity *caller, const Call *call)
{
    if (agent->link != WELCOME) {
        turn_away(agent, client);
        return;
    }
    agent_client_left(agent, client); /* one call at a time */
    Relayed *relayed = allocate(sizeof *relayed);
    *relayed = (Relayed){.client = client, .call = ++agent->last_call};
    DL_PREPEND(agent->calls, relayed);
    Call vouched = *call;
    vouched.id = relayed->call;
    vouched.caller = caller;
    report(agent, REPORT(CALL, .call = &vouched));
}

void agent_client_left(Agent *agent, ClientId client)
{
    Relayed *relayed;
    DL_SEARCH_SCALAR(agent->calls, relayed, client, client);
    if (!relayed)
        return;
    Hangup hangup = HANGUP__INIT;
    hangup.call = relayed->call;
    report(agent, REPORT(HANGUP, .hangup = &hangup));
    call_free(agent, relayed);
}

static void on_answer(Agent *agent, const Order *order)
{
    Relayed *relayed;
    DL_SEARCH_SCALAR(agent->calls, relayed, call, order->answer->call);
    if (!relayed)
        return;
    Bytes reply = order->answer->reply;
    reply.data = arena_copy(&agent->effects.arena, reply.data, reply.len);
    emit(agent, (Effect){.kind = EFFECT_ANSWER, .client = relayed->client, .bytes = reply});
    call_free(agent, relayed);
}

static void on_welcome(Agent *agent, const Order *order)
{
    const Welcome *welcome = order->welcome;
    if (welcome->incarnation == agent->incarnation && welcome->epoch < agent->epoch) {
        unlink_because(agent, REFUSAL__TRY_AGAIN, "that controller has been replaced by another");
        return;
    }
    agent->epoch = welcome->epoch;
    agent->incarnation = welcome->incarnation;
    agent->link = WELCOME;
    if (agent->health)
        forget_events(agent->health);
}

static void on_rejection(Agent *agent, const Order *order)
{
    unlink_because(agent, order->rejection->temporary ? REFUSAL__TRY_AGAIN : REFUSAL__NOT_ADMITTED,
                   order->rejection->message);
}

static void on_launch(Agent *agent, const Order *order)
{
    const Launch *launch = order->launch;
    if (launch->epoch != agent->epoch || !launch->job || !launch->job->run ||
        find_run(agent, launch->job->run))
        return;
    add_run(agent, launch->job->run);
    emit_for_run(agent, EFFECT_START, launch->job->run, &launch->base);
}

static void on_stop(Agent *agent, const Order *order)
{
    const Stop *stop = order->stop;
    const Run *run = find_run(agent, stop->run);
    if (run && !run->report.ending) {
        emit_for_run(agent, EFFECT_RELAY, stop->run, &order->base);
    } else if (!run && stop->run) { /* its launch never came, and now never will */
        Ending ending = ENDING__INIT;
        ending.outcome = stop->outcome;
        conclude(agent, add_run(agent, stop->run), &ending);
    }
}

static void relay(Agent *agent, const RunId *id, const Order *order)
{
    const Run *run = find_run(agent, id);
    if (run && !run->report.ending)
        emit_for_run(agent, EFFECT_RELAY, id, &order->base);
}

static void on_signal(Agent *agent, const Order *order)
{
    relay(agent, order->signal->run, order);
}

static void on_pace(Agent *agent, const Order *order)
{
    relay(agent, order->pace->run, order);
}

static void on_step(Agent *agent, const Order *order)
{
    relay(agent, order->step->run, order);
}

static void on_measure(Agent *agent, const Order *order)
{
    relay(agent, order->measure, order);
}

static void on_forget(Agent *agent, const Order *order)
{
    Run *run = find_run(agent, order->forget);
    if (!run || !run->report.ending)
        return;
    emit_for_run(agent, EFFECT_ERASE, order->forget, NULL);
    run_free(agent, run);
}

void agent_ordered(Agent *agent, const Order *order)
{
    static const struct {
        Order__BodyCase kind;
        unsigned link;
        void (*handle)(Agent *, const Order *);
    } handlers[] = {
        {ORDER__BODY_WELCOME, GREETED, on_welcome}, {ORDER__BODY_REJECTION, GREETED, on_rejection},
        {ORDER__BODY_LAUNCH, WELCOME, on_launch},   {ORDER__BODY_STOP, WELCOME, on_stop},
        {ORDER__BODY_SIGNAL, WELCOME, on_signal},   {ORDER__BODY_FORGET, WELCOME, on_forget},
        {ORDER__BODY_ANSWER, WELCOME, on_answer},   {ORDER__BODY_PACE, WELCOME, on_pace},
        {ORDER__BODY_STEP, WELCOME, on_step},       {ORDER__BODY_MEASURE, WELCOME, on_measure},
    };
    for (size_t i = 0; i < LENGTH(handlers); i++)
        if (handlers[i].kind == order->body_case && handlers[i].link == agent->link)
            handlers[i].handle(agent, order);
}
