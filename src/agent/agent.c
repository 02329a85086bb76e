#include "agent/agent.h"

#include <stdlib.h>

#include "agent/state.h"
#include "base/bitset.h"
#include "base/request.h"
#include "base/tables.h"
#include "base/text.h"

typedef struct {
    uint64_t job, attempt_and_incarnation;
} RunKey;

typedef struct Run {
    Arena arena;
    RunReport report;
    RunKey key;
    UT_hash_handle hh;
} Run;

Agent *agent_new(const char *node, const Machine *machine)
{
    Agent *agent = allocate(sizeof *agent);
    agent->node = copy_text(&agent->arena, node);
    agent->machine = message_copy(&agent->arena, &machine->base);
    agent->pulse = LONGEST_PULSE;
    error_set(&agent->why_unlinked, REFUSAL__TRY_AGAIN, "the agent is still connecting to the controller");
    return agent;
}

static void run_free(Run *run)
{
    arena_clear(&run->arena);
    free(run);
}

void agent_free(Agent *agent)
{
    if (!agent)
        return;
    HASH_FREE_ALL(agent->runs, run_free);
    relay_clear(agent);
    arena_clear(&agent->effects.arena);
    arena_clear(&agent->hardware_arena);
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

void emit(Agent *agent, Effect effect)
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

void send_report(Agent *agent, const Report *message)
{
    if (agent->link != UNLINKED)
        emit(agent,
             (Effect){.kind = EFFECT_REPORT, .bytes = message_pack(&agent->effects.arena, &message->base)});
}

static RunKey key_of(const RunId *id)
{
    return (RunKey){id->job, (uint64_t)id->attempt << 32 | id->incarnation};
}

static Run *find_run(const Agent *agent, const RunId *id)
{
    Run *run = NULL;
    if (id) {
        const RunKey key = key_of(id);
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it reads the key as bytes */
        HASH_FIND(hh, agent->runs, &key, sizeof key, run);
    }
    return run;
}

static Run *add_run(Agent *agent, const RunId *id)
{
    Run *run = allocate(sizeof *run);
    run_report__init(&run->report);
    run->report.run = message_copy(&run->arena, &id->base);
    run->key = key_of(id);
    HASH_ADD(hh, agent->runs, key, sizeof run->key, run);
    return run;
}

static void conclude(Agent *agent, Run *run, const Ending *ending)
{
    run->report.ending = message_copy(&run->arena, &ending->base);
    send_report(agent, REPORT(ENDED, .ended = &run->report));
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
    send_report(agent, REPORT(NEWS, .news = news));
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
    send_report(agent, REPORT(HEALTH, .health = latest));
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
    for (Run *run = agent->runs; run; run = run->hh.next)
        ADD(&scratch, &hello, runs, &run->report);
    hello.version = ROSTER_VERSION;
    hello.clock = agent->asked = agent->clock;
    agent->awaits_answer = true;
    agent->link = GREETED;
    send_report(agent, REPORT(HELLO, .hello = &hello));
}

void agent_unlinked(Agent *agent, const Error *why)
{
    agent->link = UNLINKED;
    agent->why_unlinked = *why;
    relay_clear(agent);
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

/* A controller that thousands are greeting at once gets more time with each try. */
static Millis next_tick(const Agent *agent)
{
    return agent->link == UNLINKED
               ? NEVER
               : agent->asked + (agent->awaits_answer
                                     ? PULSE_PATIENCE(agent->pulse) * (1 + (Millis)agent->unanswered)
                                     : agent->pulse);
}

Millis agent_tick(Agent *agent, Millis clock)
{
    agent->clock = clock;
    if (clock < next_tick(agent))
        return next_tick(agent);
    if (agent->awaits_answer) {
        agent->unanswered += agent->link == GREETED;
        unlink_because(agent, REFUSAL__TRY_AGAIN, "the controller has stopped answering");
    } else {
        agent->asked = clock;
        agent->awaits_answer = true;
        send_report(agent, REPORT(PULSE, .pulse = clock));
    }
    return next_tick(agent);
}

static void hear(Agent *agent, Millis asked)
{
    if (asked != agent->asked)
        return;
    agent->awaits_answer = false;
    agent->unanswered = 0;
    emit(agent, (Effect){.kind = EFFECT_HEARD, .time = asked});
}

static void on_pulse(Agent *agent, const Order *order)
{
    hear(agent, order->pulse);
}

void agent_gauged(Agent *agent, CardUses *uses)
{
    if (agent->link == WELCOME)
        send_report(agent, REPORT(CARD_USES, .card_uses = uses));
}

static void on_welcome(Agent *agent, const Order *order)
{
    const Welcome *welcome = order->welcome;
    if (welcome->incarnation == agent->incarnation && welcome->epoch < agent->epoch) {
        unlink_because(agent, REFUSAL__TRY_AGAIN, "that controller has been replaced by another");
        return;
    }
    agent->epoch = welcome->epoch;
    agent->last_launch = 0;
    agent->incarnation = welcome->incarnation;
    agent->link = WELCOME;
    agent->pulse = welcome->pulse_ms ?: LONGEST_PULSE;
    hear(agent, welcome->clock);
    if (agent->health)
        forget_events(agent->health);
}

static void on_rejection(Agent *agent, const Order *order)
{
    unlink_because(agent, order->rejection->temporary ? REFUSAL__TRY_AGAIN : REFUSAL__NOT_ADMITTED,
                   order->rejection->message);
}

static void remember_hardware(Agent *agent, const Launch *launch)
{
    Inventory hardware = INVENTORY__INIT;
    hardware.cores = launch->cores;
    hardware.n_cores = launch->n_cores;
    hardware.items = launch->items;
    hardware.n_items = launch->n_items;
    arena_clear(&agent->hardware_arena);
    agent->hardware = message_copy(&agent->hardware_arena, &hardware.base);
}

static void on_launch(Agent *agent, const Order *order)
{
    Launch launch = *order->launch;
    if (launch.serial <= agent->last_launch)
        return;
    agent->last_launch = launch.serial;
    if (launch.n_cores)
        remember_hardware(agent, &launch);
    if (launch.epoch != agent->epoch || !agent->hardware || !launch.job || !launch.job->run ||
        find_run(agent, launch.job->run))
        return;
    launch.cores = agent->hardware->cores;
    launch.n_cores = agent->hardware->n_cores;
    launch.items = agent->hardware->items;
    launch.n_items = agent->hardware->n_items;
    add_run(agent, launch.job->run);
    emit_for_run(agent, EFFECT_START, launch.job->run, &launch.base);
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
    HASH_DELETE(hh, agent->runs, run);
    run_free(run);
}

void agent_ordered(Agent *agent, const Order *order)
{
    static const struct {
        Order__BodyCase kind;
        unsigned link;
        void (*handle)(Agent *, const Order *);
    } handlers[] = {
        {ORDER__BODY_WELCOME, GREETED, on_welcome},  {ORDER__BODY_REJECTION, GREETED, on_rejection},
        {ORDER__BODY_LAUNCH, WELCOME, on_launch},    {ORDER__BODY_STOP, WELCOME, on_stop},
        {ORDER__BODY_SIGNAL, WELCOME, on_signal},    {ORDER__BODY_FORGET, WELCOME, on_forget},
        {ORDER__BODY_ANSWER, WELCOME, relay_answer}, {ORDER__BODY_PULSE, WELCOME, on_pulse},
        {ORDER__BODY_PACE, WELCOME, on_pace},        {ORDER__BODY_STEP, WELCOME, on_step},
        {ORDER__BODY_MEASURE, WELCOME, on_measure},
    };
    for (size_t i = 0; i < LENGTH(handlers); i++)
        if (handlers[i].kind == order->body_case && handlers[i].link == agent->link)
            handlers[i].handle(agent, order);
}
