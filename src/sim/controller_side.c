/* What rosterd/controller_host.c does, one step at a time. */
#include "sim/state.h"

void controller_crash(World *world)
{
    controller_free(world->controller);
    world->controller = NULL;
    arena_clear(&world->turn.arena);
    for (size_t i = 0; i < world->wire_count; i++)
        world->wires[i]->open_at_controller = false;
}

static bool restore_rows(void *controller, const Rows *rows, Error *error)
{
    return controller_restore(controller, rows, error);
}

static bool start(World *world)
{
    Tenure tenure;
    if (!store_take_over(world->store, &world->breach) ||
        !store_tenure(world->store, &tenure, &world->breach))
        return false;
    world->controller = controller_new(&tenure, 0, world->now);
    world->phase = TURN_DUE;
    return store_load(world->store, restore_rows, world->controller, &world->breach);
}

static void hang_up(World *world, Wire *wire)
{
    wire->open_at_controller = false;
    controller_disconnected(world->controller, wire->peer, world->now);
}

static void send(World *world, const Outgoing *outgoing)
{
    Wire *wire = world->wires[outgoing->peer - 1];
    if (wire->open_at_controller && !wire->is_cut)
        pipe_write(world, &wire->orders, outgoing->order);
    if (wire->open_at_controller && outgoing->then_close)
        hang_up(world, wire);
}

static void close_turn(World *world)
{
    Turn *turn = &world->turn;
    bool more = turn->wake_at <= world->now || turn->recall_count;
    for (const Recall *recall = turn->recalls; recall && recall < turn->recalls + turn->recall_count;
         recall++) {
        const Rows *found = store_search(world->store, &turn->arena, recall->search, &world->breach);
        world->broken |= !found;
        if (found)
            controller_recalled(world->controller, recall, found, world->now);
    }
    arena_clear(&turn->arena);
    world->phase = more ? TURN_DUE : IDLE;
}

bool controller_step(World *world)
{
    Turn *turn = &world->turn;
    if (!world->controller) {
        world->broken |= !start(world);
    } else if (world->phase == IDLE) {
        return false;
    } else if (world->phase == TURN_DUE) {
        *turn = controller_end_turn(world->controller, world->now);
        world->next_outgoing = 0;
        world->phase = turn->has_rows ? TO_COMMIT : TO_SEND;
    } else if (world->next_outgoing < turn->outgoing_count &&
               (world->phase == TO_SEND || world->flaw == SENDS_BEFORE_COMMIT)) {
        send(world, &turn->outgoing[world->next_outgoing++]);
    } else if (world->phase == TO_COMMIT) {
        world->broken |= !store_commit(world->store, &turn->rows, &world->breach);
        world->phase = TO_SEND;
    } else {
        close_turn(world);
    }
    return true;
}

bool wire_step(World *world, Wire *wire)
{
    SCRATCH(scratch);
    Pipe *reports = &wire->reports;
    if (!wire->open_at_controller || world->phase > TURN_DUE)
        return false;
    if (reports->next < reports->count)
        controller_received(world->controller, wire->peer,
                            UNPACK(&scratch, report, reports->frames[reports->next++]), world->now);
    else if (!wire->open_at_agent || wire->is_cut)
        hang_up(world, wire);
    else
        return false;
    world->phase = TURN_DUE;
    return true;
}
