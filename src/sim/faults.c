/* What each fault does to the world. */
#include "sim/state.h"

#define HOUR 3600000

static void crash_controller(SimNode *node)
{
    controller_crash(node->world);
}

static void cut_link(SimNode *node)
{
    if (!node->wire)
        return;
    node->wire->reports.next = node->wire->reports.count;
    node->wire->orders.next = node->wire->orders.count;
    node->wire->is_cut = true;
}

static void kill_shepherds(SimNode *node)
{
    for (size_t i = 0; i < node->run_count; i++)
        node->runs[i]->shepherd = GONE;
}

static void reboot(SimNode *node)
{
    World *world = node->world;
    agent_crash(node);
    kill_shepherds(node);
    node->machine->boot_id = format(&world->arena, "%s+", node->machine->boot_id);
    for (size_t i = 0; i < node->run_count; i++) {
        SimRun *run = node->runs[i];
        run->has_processes = false;
        run->marked &= world_random(world, 4) != 1;
        run->ending = world_random(world, 4) == 1 ? NULL : run->ending;
        run->in_spool |= i + 1 == node->run_count && world_random(world, 4) == 1; /* its removal is lost */
    }
}

static void fail_disk(SimNode *node)
{
    node->world->must_fail_commit = true;
}

static void repeat_messages(SimNode *node)
{
    if (!node->wire || node->wire->is_cut)
        return;
    Pipe *const pipes[] = {&node->wire->reports, &node->wire->orders};
    for (size_t i = 0; i < LENGTH(pipes); i++)
        pipes[i]->next -= pipes[i]->next > 0;
}

static void delay_link(SimNode *node)
{
    if (node->wire)
        node->wire->held_until = node->world->now + 1 + world_random(node->world, 8000);
}

static void partition(SimNode *node)
{
    node->dials_at = node->world->now + SECONDS(5) + world_random(node->world, 40000);
    if (node->wire)
        node->wire->held_until = node->dials_at + world_random(node->world, 2000);
}

static void move_date(SimNode *node)
{
    World *world = node->world;
    Millis by = HOUR - (Millis)world_random(world, 2 * HOUR);
    world->date_offset += by;
    if (world->controller && world->flaw != DATE_GOES_UNNOTICED)
        controller_date_moved(world->controller, by);
}

static void stop_leader(SimNode *node)
{
    controller_stop(node->world);
}

void world_strike(World *world, Fault fault, size_t node)
{
    static void (*const strikes[FAULTS])(SimNode *) = {
        [CRASH_CONTROLLER] = crash_controller,
        [CRASH_AGENT] = agent_crash,
        [CUT_LINK] = cut_link,
        [KILL_SHEPHERD] = kill_shepherds,
        [REBOOT_NODE] = reboot,
        [FAIL_DISK] = fail_disk,
        [REPEAT_MESSAGES] = repeat_messages,
        [DELAY_LINK] = delay_link,
        [PARTITION] = partition,
        [MOVE_DATE] = move_date,
        [STOP_LEADER] = stop_leader,
    };
    world->struck[fault] = true;
    strikes[fault](&world->nodes[node]);
}
