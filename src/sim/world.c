#include "sim/world.h"

#include <stdio.h>
#include <stdlib.h>

#include "sim/state.h"

#define CORES 8
#define GPUS 4
#define MAX_STEPS 100000

static Machine *make_machine(Arena *arena)
{
    Machine *machine = NEW(arena, machine);
    Inventory *inventory = machine->inventory = NEW(arena, inventory);
    for (size_t i = 0; i < CORES; i++) {
        ADD(arena, inventory, cores, NEW(arena, core));
        inventory->cores[i]->threads = 1;
    }
    for (size_t i = 0; i < GPUS; i++) {
        ADD(arena, inventory, items, NEW(arena, item));
        inventory->items[i]->map = RESOURCE_GPU;
        inventory->items[i]->id = format(arena, "%zu", i);
    }
    return machine;
}

World *world_new(size_t nodes, uint64_t seed, Flaw flaw)
{
    World *world = allocate(sizeof *world);
    *world = (World){.random = seed, .flaw = flaw, .now = SECONDS(1), .node_count = nodes};
    world->store = store_open(":memory:", &world->breach);
    world->nodes = arena_allocate(&world->arena, nodes * sizeof(SimNode));
    for (size_t i = 0; i < nodes; i++) {
        world->nodes[i] =
            (SimNode){.world = world, .credentials.at_home = true, .machine = make_machine(&world->arena)};
        snprintf(world->nodes[i].credentials.node, MAX_NAME_LENGTH, "node%zu", i + 1);
    }
    /* A job is refused unless the nodes that it needs have joined. */
    Error error;
    world->broken = !world->store || !world_advance(world, MAX_STEPS, &error);
    world->steps = 0;
    return world;
}

void world_free(World *world)
{
    controller_crash(world);
    for (size_t i = 0; i < world->node_count; i++)
        agent_crash(&world->nodes[i]);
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

void world_strike(World *world, Fault fault, size_t index)
{
    SimNode *node = &world->nodes[index];
    world->struck[fault] = true;
    if (fault == CRASH_CONTROLLER)
        controller_crash(world);
    if (fault == CUT_LINK && node->wire) {
        node->wire->reports.next = node->wire->reports.count;
        node->wire->orders.next = node->wire->orders.count;
        node->wire->is_cut = true;
    }
    if (fault == CRASH_AGENT || fault == REBOOT_NODE)
        agent_crash(node);
    if (fault == REBOOT_NODE)
        node->machine->boot_id = format(&world->arena, "%s+", node->machine->boot_id);
    for (size_t i = 0; (fault == KILL_SHEPHERD || fault == REBOOT_NODE) && i < node->run_count; i++) {
        node->runs[i]->shepherd = GONE;
        node->runs[i]->has_processes &= fault != REBOOT_NODE;
    }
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
    if (OFFER(row, controller_step(world)))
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
            if (OFFER(row, script_step(node->runs[i])))
                return true;
    return false;
}

static bool step(World *world)
{
    Row count = {world, 0, SIZE_MAX};
    step_from(&count);
    return step_from(&(Row){world, 0, world_random(world, (uint32_t)count.place)}) ||
           step_from(&(Row){world, 0, 0});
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
