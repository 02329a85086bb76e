#include "sim/world.h"

#include <stdio.h>
#include <stdlib.h>

#include "sim/state.h"

#define CORES 8
#define NODE_TIMEOUT_S 20
#define LEASE_S 10
#define MAX_STEPS 100000

static Machine *make_machine(Arena *arena)
{
    Machine *machine = NEW(arena, machine);
    Inventory *inventory = machine->inventory = NEW(arena, inventory);
    for (size_t i = 0; i < CORES; i++) {
        ADD(arena, inventory, cores, NEW(arena, core));
        inventory->cores[i]->threads = 1;
    }
    for (size_t i = 0; i < NODE_GPUS; i++) {
        ADD(arena, inventory, items, NEW(arena, item));
        inventory->items[i]->map = RESOURCE_GPU;
        inventory->items[i]->id = format(arena, "%zu", i);
    }
    return machine;
}

static bool make_store(World *world)
{
    Config config = CONFIG__INIT;
    config.node_timeout_s = NODE_TIMEOUT_S;
    config.job_lease_s = world->has_leases ? LEASE_S : 0;
    Rows rows = ROWS__INIT;
    rows.config = &config;
    world->store = store_open(":memory:", true, &world->breach);
    return world->store && store_commit(world->store, store_encode(&world->arena, &rows), &world->breach);
}

World *world_new(Genesis genesis)
{
    size_t nodes = genesis.nodes;
    World *world = allocate(sizeof *world);
    *world = (World){.random = genesis.seed,
                     .flaw = genesis.flaw,
                     .has_leases = genesis.has_leases,
                     .now = SECONDS(1),
                     .date_offset = SECONDS(365 * 86400),
                     .node_count = nodes};
    world->nodes = arena_allocate(&world->arena, nodes * sizeof(SimNode));
    for (size_t i = 0; i < nodes; i++) {
        world->nodes[i] =
            (SimNode){.world = world, .credentials.at_home = true, .machine = make_machine(&world->arena)};
        snprintf(world->nodes[i].credentials.node, MAX_NAME_LENGTH, "node%zu", i + 1);
    }
    /* A job is refused unless the nodes that it needs have joined. */
    Error error;
    world->broken = !make_store(world) || !world_advance(world, MAX_STEPS, &error);
    world->steps = 0;
    return world;
}

void world_free(World *world)
{
    controller_crash(world);
    for (size_t i = 0; i < world->node_count; i++)
        agent_crash(&world->nodes[i]);
    arena_clear(&world->old_leader.turn.arena);
    store_close(world->store);
    arena_clear(&world->arena);
    free(world);
}

size_t world_steps(const World *world)
{
    return world->steps;
}

/* Knuth's linear congruential generator; its high bits are good enough. */
uint32_t world_random(World *world, uint32_t below)
{
    if (world->random)
        world->random = world->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(world->random >> 33) % below;
}

void pipe_write(World *world, Pipe *pipe, Bytes frame)
{
    APPEND(&world->arena, pipe->frames, pipe->count,
           (Bytes){frame.len, arena_copy(&world->arena, frame.data, frame.len)});
}

bool has_come(World *world, Millis time)
{
    if (time > world->now)
        world->next_time = MIN(world->next_time, time);
    return time <= world->now;
}

/* Those who could take a step stand in a row. Scripts come last, so in the fixed order one ends only
 * when nothing else can happen. */
typedef struct {
    World *world;
    size_t place, first; /* nobody before `first` is asked */
} Row;

#define OFFER(row, step) ((row)->place++ >= (row)->first && (step))

static bool step_from(Row *row)
{
    World *world = row->world;
    for (size_t i = 0; i < world->wire_count; i++)
        if (OFFER(row, wire_step(world, world->wires[i])))
            return true;
    if (OFFER(row, controller_step(world)) || OFFER(row, old_leader_step(world)))
        return true;
    for (SimNode *node = world->nodes; node < world->nodes + world->node_count; node++) {
        for (size_t i = 0; i < node->run_count; i++)
            if (OFFER(row, shepherd_step(node, node->runs[i])))
                return true;
        if (OFFER(row, agent_step(node)))
            return true;
    }
    for (size_t i = 0; i < world->user_count; i++)
        if (OFFER(row, user_step(world, &world->users[i])))
            return true;
    for (SimNode *node = world->nodes; node < world->nodes + world->node_count; node++)
        for (size_t i = 0; i < node->run_count; i++)
            if (OFFER(row, script_step(world, node->runs[i])))
                return true;
    return false;
}

/* When nobody can, the clock skips to when someone can. Pulses never end, so that stops once the work has. */
static bool step(World *world)
{
    Row count = {world, 0, SIZE_MAX};
    step_from(&count);
    world->next_time = NEVER;
    if (step_from(&(Row){world, 0, world_random(world, (uint32_t)count.place)}) ||
        step_from(&(Row){world, 0, 0}))
        return true;
    if (is_finished(world) || world->next_time == NEVER)
        return false;
    world->now = world->next_time - 1;
    return true;
}

bool world_advance(World *world, size_t count, Error *error)
{
    for (; count && !world->broken && step(world); count--) {
        world->steps++;
        world->now++;
        check_rules(world);
    }
    return !world->broken || fail(error, "at step %zu: %s", world->steps, world->breach.message);
}

bool world_finish(World *world, Error *error)
{
    if (!world_advance(world, MAX_STEPS, error))
        return false;
    check_finished(world);
    return world_advance(world, 0, error);
}
