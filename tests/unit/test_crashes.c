/* The controller and the agents, crashed between every two steps of a job's life. */
#include "sim/world.h"
#include "testing.h"

typedef struct {
    uint32_t nodes;
    bool cancels;
    Flaw flaw;
} Life;

typedef struct {
    Fault fault;
    size_t node, after_steps;
} Strike;

/* `steps` is how many it took. */
static bool live(Life life, const Strike *strikes, size_t count, size_t *steps, Error *error)
{
    World *world = world_new(life.nodes, 0, life.flaw);
    world_add_user(world, life.nodes, 3, life.cancels);
    bool sound = true;
    for (size_t i = 0; sound && i < count; i++) {
        sound = world_advance(world, strikes[i].after_steps - world_steps(world), error);
        world_strike(world, strikes[i].fault, strikes[i].node);
    }
    sound = sound && world_finish(world, error);
    *steps = world_steps(world);
    world_free(world);
    for (size_t i = 0; !sound && i < count; i++)
        error_set(error, error->kind, "%s; fault %d on node %zu after step %zu", error->message,
                  strikes[i].fault, strikes[i].node, strikes[i].after_steps);
    return sound;
}

static bool strike_at_every_step(Life life, Fault fault, size_t node, Error *error)
{
    size_t length, steps;
    if (!live(life, NULL, 0, &length, error))
        return false;
    assert_in_range(length, 20, 200);
    for (size_t at = 0; at <= length; at++)
        if (!live(life, &(Strike){fault, node, at}, 1, &steps, error))
            return false;
    return true;
}

TEST(one_fault_at_any_step_does_no_harm)
{
    Error error;
    for (uint32_t nodes = 1; nodes <= 2; nodes++)
        for (int cancels = 0; cancels <= 1; cancels++)
            for (Fault fault = 0; fault < FAULTS; fault++)
                for (size_t node = 0; node < nodes; node++)
                    assert_works(strike_at_every_step((Life){nodes, cancels, NO_FLAW}, fault, node, &error));
}

/* The second crash may also come during the recovery from the first. */
TEST(two_crashes_at_any_steps_do_no_harm)
{
    Error error;
    const Life life = {.nodes = 1};
    size_t length, recovered, steps;
    assert_works(live(life, NULL, 0, &length, &error));
    for (unsigned pair = 0; pair < 4; pair++) {
        Strike strikes[] = {{pair & 1 ? CRASH_AGENT : CRASH_CONTROLLER, 0, 0},
                            {pair & 2 ? CRASH_AGENT : CRASH_CONTROLLER, 0, 0}};
        for (; strikes[0].after_steps <= length; strikes[0].after_steps++) {
            assert_works(live(life, strikes, 1, &recovered, &error));
            for (strikes[1].after_steps = strikes[0].after_steps; strikes[1].after_steps <= recovered;
                 strikes[1].after_steps++)
                assert_works(live(life, strikes, 2, &steps, &error));
        }
    }
}

static bool busy_cluster(uint64_t seed, Flaw flaw, Error *error)
{
    World *world = world_new(3, seed, flaw);
    for (int i = 0; i < 8; i++) {
        uint32_t nodes = 1 + world_random(world, 2), gpus = 1 + world_random(world, 4);
        world_add_user(world, nodes, gpus, world_random(world, 4) == 0);
    }
    bool sound = true;
    for (int i = 0; sound && i < 6; i++) {
        sound = world_advance(world, world_random(world, 80), error);
        Fault fault = world_random(world, FAULTS);
        world_strike(world, fault, world_random(world, 3));
    }
    sound = sound && world_finish(world, error);
    world_free(world);
    return sound || fail_within(error, "seed %zu", (size_t)seed);
}

TEST(many_jobs_survive_faults_in_any_order)
{
    Error error;
    for (uint64_t seed = 1; seed <= 400; seed++)
        assert_works(busy_cluster(seed, NO_FLAW, &error));
}

TEST(planted_bugs_are_caught)
{
    Error error;
    for (Flaw flaw = SENDS_BEFORE_COMMIT; flaw <= SWEEP_KILLS_NOTHING; flaw++) {
        uint64_t seed = 1;
        while (seed <= 100 && busy_cluster(seed, flaw, &error))
            seed++;
        assert_in_range(seed, 1, 100);
    }
}

RUN_TESTS(T(one_fault_at_any_step_does_no_harm), T(two_crashes_at_any_steps_do_no_harm),
          T(many_jobs_survive_faults_in_any_order), T(planted_bugs_are_caught))
