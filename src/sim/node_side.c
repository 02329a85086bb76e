/* What rosterd/agent_host.c and the shepherds do, one step at a time. */
#include "sim/state.h"

#define REDIAL_PAUSE 20

static void close_wire(SimNode *node)
{
    if (node->wire)
        node->wire->open_at_agent = false;
    node->dials_at = MAX(node->dials_at, node->world->now + REDIAL_PAUSE);
    node->wire = NULL;
}

void agent_crash(SimNode *node)
{
    World *world = node->world;
    agent_free(node->agent);
    node->agent = NULL;
    arena_clear(&node->effects.arena);
    node->effects.count = node->next_effect = 0;
    close_wire(node);
    for (size_t i = 0; node == world->nodes && i < world->user_count; i++)
        world->users[i].is_calling = false;
}

static void start(SimNode *node)
{
    node->agent = agent_new(node->credentials.node, node->machine);
    for (size_t i = 0; i < node->run_count; i++) {
        SimRun *run = node->runs[i];
        run->by_agent = run->shepherd == GONE ? UNWATCHED : WATCHED;
        if (run->in_spool)
            agent_recover(node->agent, run->launch->job->run,
                          run->shepherd == GONE ? &(Remains){run->marked, run->ending} : NULL);
    }
}

static SimRun *find_run(const SimNode *node, const RunId *id)
{
    for (size_t i = 0; id && i < node->run_count; i++)
        if (node->runs[i]->in_spool && same_run(node->runs[i]->launch->job->run, id))
            return node->runs[i];
    return NULL;
}

static void carry_out(SimNode *node, const Effect *effect)
{
    World *world = node->world;
    SimRun *run = find_run(node, effect->run);
    const Order *order = effect->message;
    if (effect->kind == EFFECT_REPORT && node->wire && !node->wire->is_cut)
        pipe_write(world, &node->wire->reports, effect->bytes);
    if (effect->kind == EFFECT_UNLINK)
        close_wire(node);
    if (effect->kind == EFFECT_HEARD) {
        node->heard = effect->time;
        node->next_tick = world->now;
    }
    if (effect->kind == EFFECT_ANSWER)
        user_answered(world, effect->client, effect->bytes);
    if (effect->kind == EFFECT_START) {
        SimRun started = {
            .launch = message_copy(&world->arena, effect->message), .in_spool = true, .by_agent = WATCHED};
        APPEND(&world->arena, node->runs, node->run_count,
               arena_copy(&world->arena, &started, sizeof started));
    }
    if (effect->kind == EFFECT_RELAY && run && order->body_case == ORDER__BODY_STOP)
        run->told_to_stop = order->stop->outcome;
    if (effect->kind == EFFECT_SWEEP && run)
        run->by_agent = TO_BE_SWEPT;
    if (effect->kind == EFFECT_ERASE && run)
        run->in_spool = false;
}

static bool tend_runs(SimNode *node)
{
    for (size_t i = 0; i < node->run_count; i++) {
        SimRun *run = node->runs[i];
        if (run->shepherd != GONE || run->by_agent == UNWATCHED)
            continue;
        if (run->by_agent == WATCHED) {
            agent_shepherd_gone(node->agent, run->launch->job->run, &(Remains){run->marked, run->ending});
        } else {
            run->has_processes &= node->world->flaw == SWEEP_KILLS_NOTHING;
            agent_swept(node->agent, run->launch->job->run);
        }
        run->by_agent = UNWATCHED;
        return true;
    }
    return false;
}

static bool tend_wire(SimNode *node)
{
    SCRATCH(scratch);
    World *world = node->world;
    Wire *wire = node->wire;
    bool is_open = wire && has_come(world, wire->held_until);
    if (has_come(world, node->next_tick)) {
        node->next_tick = agent_tick(node->agent, world->now);
    } else if (!wire && world->controller && has_come(world, node->dials_at)) {
        node->wire = arena_allocate(&world->arena, sizeof *wire);
        APPEND(&world->arena, world->wires, world->wire_count, node->wire);
        *node->wire = (Wire){.peer = world->wire_count, .open_at_controller = true, .open_at_agent = true};
        controller_connected(world->controller, node->wire->peer, &node->credentials);
        agent_tick(node->agent, world->now);
        agent_linked(node->agent);
        node->next_tick = agent_tick(node->agent, world->now);
    } else if (is_open && wire->orders.next < wire->orders.count) {
        agent_ordered(node->agent, UNPACK(&scratch, order, wire->orders.frames[wire->orders.next++]));
    } else if (is_open && (!wire->open_at_controller || wire->is_cut)) {
        close_wire(node);
        agent_unlinked(node->agent, &(Error){REFUSAL__TRY_AGAIN, "the link broke"});
    } else {
        return false;
    }
    return true;
}

bool agent_step(SimNode *node)
{
    if (!node->agent) {
        start(node);
        return true;
    }
    if (node->next_effect == node->effects.count) {
        arena_clear(&node->effects.arena);
        node->effects = agent_take_effects(node->agent);
        node->next_effect = 0;
    }
    if (node->next_effect == node->effects.count)
        return tend_runs(node) || tend_wire(node);
    carry_out(node, &node->effects.items[node->next_effect++]);
    return true;
}

static bool has_lost_lease(SimNode *node, const SimRun *run)
{
    uint32_t lease_s = run->launch->job->lease_s;
    return lease_s && node->world->flaw != SHEPHERD_IGNORES_LEASE &&
           has_come(node->world, node->heard + SECONDS(lease_s));
}

bool shepherd_step(SimNode *node, SimRun *run)
{
    World *world = node->world;
    bool runs_script = run->launch->share == 0;
    if (run->shepherd != GONE && has_lost_lease(node, run))
        run->told_to_stop = run->told_to_stop ?: OUTCOME__NODE_FAILED;
    if (run->shepherd == SPAWNED) {
        run->marked = world->flaw != SHEPHERD_SKIPS_MARK;
    } else if (run->shepherd == MARKED) {
        if (!has_lost_lease(node, run))
            check_start(world, run);
        run->has_started = run->has_processes = !has_lost_lease(node, run);
        run->script_end = world->now + strtol(run->launch->job->request->comment, NULL, 10);
    } else if (run->shepherd == WATCHING && (run->told_to_stop || (runs_script && !run->has_processes))) {
        run->has_processes = false;
        run->ending = NEW(&world->arena, ending);
        run->ending->outcome = run->told_to_stop ?: OUTCOME__COMPLETED;
    } else {
        return false;
    }
    run->shepherd++;
    return true;
}

/* One that has lost its shepherd goes on until it is killed. */
bool script_step(World *world, SimRun *run)
{
    bool ends = run->has_processes && run->launch->share == 0 && run->shepherd == WATCHING &&
                has_come(world, run->script_end);
    run->has_processes &= !ends;
    return ends;
}
