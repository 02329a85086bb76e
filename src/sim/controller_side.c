/* What the controller's host in rosterd/ does, one step at a time. */
#include "sim/state.h"

#define TAKE_OVER_TIME SECONDS(4)

static Millis date(const World *world)
{
    return world->now + world->date_offset;
}

static void close_wires(World *world, bool old_leaders)
{
    for (size_t i = 0; i < world->wire_count; i++)
        world->wires[i]->open_at_controller &= world->wires[i]->is_old_leaders != old_leaders;
}

void controller_crash(World *world)
{
    controller_free(world->controller);
    world->controller = NULL;
    arena_clear(&world->leader.turn.arena);
    world->leader = (Leader){0};
    close_wires(world, false);
}

void controller_stop(World *world)
{
    if (!world->controller || world->old_leader.epoch)
        return;
    world->old_leader = world->leader;
    world->leader = (Leader){0};
    for (size_t i = 0; i < world->wire_count; i++)
        world->wires[i]->is_old_leaders = true;
    controller_crash(world);
    world->starts_at = world->now + TAKE_OVER_TIME;
    world->old_leader_wakes_at = world->starts_at + 1 + world_random(world, 20000);
}

static bool start(World *world)
{
    Tenure tenure;
    if (!store_claim(world->store, 0, &world->leader.epoch, &world->breach) ||
        !store_tenure(world->store, world->leader.epoch, &tenure, &world->breach))
        return false;
    world->controller = controller_new(&tenure, 0, date(world));
    controller_has_standbys(world->controller);
    if (world->disk_mends_at)
        controller_freeze(world->controller, "has a bad disk");
    world->leader.wants_turn = true;
    return store_load(world->store, controller_restore, world->controller, &world->breach);
}

static void hang_up(World *world, Wire *wire)
{
    wire->open_at_controller = false;
    if (wire->is_old_leaders)
        return;
    controller_disconnected(world->controller, wire->peer, date(world));
    world->leader.wants_turn = true;
}

static void send_next(World *world, Leader *leader)
{
    const Outgoing *outgoing = &leader->turn.outgoing[leader->next_outgoing++];
    Wire *wire = world->wires[outgoing->peer - 1];
    if (wire->open_at_controller && !wire->is_cut)
        pipe_write(world, &wire->orders, outgoing->order);
    if (wire->open_at_controller && outgoing->then_close)
        hang_up(world, wire);
}

static void close_turn(World *world)
{
    Leader *leader = &world->leader;
    for (size_t i = 0; i < leader->turn.recall_count; i++) {
        const Recall *recall = &leader->turn.recalls[i];
        const Rows *found = store_search(world->store, &leader->turn.arena, recall->search, &world->breach);
        world->broken |= !found;
        if (found)
            controller_recalled(world->controller, recall, found, date(world));
        leader->wants_turn = true;
    }
    arena_clear(&leader->turn.arena);
    leader->phase = IDLE;
}

static void commit(World *world)
{
    if (world->disk_mends_at)
        breach(world, "a frozen controller changed something");
    if (!world->must_fail_commit || world_random(world, 2))
        world->broken |= !store_commit(world->store, world->leader.changes, &world->breach);
    world->leader.phase = TO_SEND;
    if (world->must_fail_commit) {
        world->must_fail_commit = false;
        world->disk_mends_at = world->now + 1 + world_random(world, 5000);
        controller_crash(world);
    }
}

static void end_turn(World *world)
{
    Leader *leader = &world->leader;
    Turn *turn = &leader->turn;
    *turn = controller_end_turn(world->controller, date(world));
    world->wake_at =
        turn->wake_at == NEVER ? NEVER : MIN(turn->wake_at - world->date_offset, world->now + SECONDS(60));
    leader->changes = store_encode(&turn->arena, &turn->rows);
    leader->next_outgoing = 0;
    leader->wants_turn = false;
    leader->phase = turn->has_rows ? TO_COMMIT : TO_SEND;
}

bool controller_step(World *world)
{
    Leader *leader = &world->leader;
    if (world->disk_mends_at && has_come(world, world->disk_mends_at)) {
        world->disk_mends_at = 0;
        controller_crash(world);
    } else if (!world->controller) {
        if (!has_come(world, world->starts_at))
            return false;
        world->broken |= !start(world);
    } else if (leader->phase == IDLE) {
        if (!leader->wants_turn && !has_come(world, world->wake_at))
            return false;
        end_turn(world);
    } else if (leader->next_outgoing < leader->turn.outgoing_count &&
               (leader->phase == TO_SEND || world->flaw == SENDS_BEFORE_COMMIT)) {
        send_next(world, leader);
    } else if (leader->phase == TO_COMMIT) {
        commit(world);
    } else {
        close_turn(world);
    }
    return true;
}

/* It has not noticed that its lease has ended, so only the epoch stands in its way. */
bool old_leader_step(World *world)
{
    Leader *old = &world->old_leader;
    if (!old->epoch || !has_come(world, world->old_leader_wakes_at) || !world->controller)
        return false;
    Error refused;
    if (old->phase == TO_COMMIT) {
        uint64_t epoch = world->flaw == OLD_LEADER_UNFENCED ? world->leader.epoch : old->epoch;
        bool is_current = store_tenure(world->store, epoch, &(Tenure){0}, &refused);
        old->phase = store_commit(world->store, old->changes, &refused) || is_current ? TO_SEND : IDLE;
        world->broken |= !store_tenure(world->store, world->leader.epoch, &(Tenure){0}, &world->breach);
    }
    while (old->phase == TO_SEND && old->next_outgoing < old->turn.outgoing_count)
        send_next(world, old);
    close_wires(world, true);
    arena_clear(&old->turn.arena);
    *old = (Leader){0};
    return true;
}

/* Events go on while a commit is under way. */
bool wire_step(World *world, Wire *wire)
{
    SCRATCH(scratch);
    Pipe *reports = &wire->reports;
    if (!wire->open_at_controller || wire->is_old_leaders || !has_come(world, wire->held_until))
        return false;
    if (reports->next < reports->count)
        controller_received(world->controller, wire->peer,
                            UNPACK(&scratch, report, reports->frames[reports->next++]), date(world));
    else if (!wire->open_at_agent || wire->is_cut)
        hang_up(world, wire);
    else
        return false;
    world->leader.wants_turn = true;
    return true;
}
