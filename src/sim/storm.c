#include <inttypes.h>

#include "base/bounds.h"
#include "sim/world.h"

#define NODES 3
#define USERS 10
#define STRIKES 12

static Wish make_wish(World *world)
{
    Wish wish = {.nodes = 1 + world_random(world, 2)};
    wish.gpu_thousandths = world_random(world, 5) * WHOLE ?: WHOLE / 2;
    wish.run_ms = world_random(world, 2) ? world_random(world, 30000) : 0;
    wish.cancels = world_random(world, 4) == 0;
    wish.tasks = world_random(world, 5) ? 0 : MOST_TASKS;
    return wish;
}

bool weather_storm(uint64_t seed, Flaw flaw, size_t *steps, Error *error)
{
    World *world = world_new((Genesis){NODES, seed, seed % 2, flaw});
    for (int i = 0; i < USERS / 2; i++)
        world_add_user(world, make_wish(world));
    bool sound = true;
    for (int i = 0; sound && i < STRIKES; i++) {
        if (i < USERS / 2)
            world_add_user(world, make_wish(world));
        sound = world_advance(world, world_random(world, 100), error);
        Fault fault = world_random(world, FAULTS);
        world_strike(world, fault, world_random(world, NODES));
    }
    sound = sound && world_finish(world, error);
    *steps += world_steps(world);
    world_free(world);
    return sound || fail_within(error, "seed %" PRIu64, seed);
}
