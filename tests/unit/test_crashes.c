/* The controller and the agents, crashed between every two steps of a job's life. */
#include "base/config.h"
#include "base/units.h"
#include "sim/world.h"
#include "testing.h"

typedef struct {
    uint32_t nodes;
    bool cancels, has_leases;
} Life;

typedef struct {
    Fault fault;
    size_t node, after_steps;
} Strike;

/* `steps` is how many it took. */
static bool live(Life life, const Strike *strikes, size_t count, size_t *steps, Error *error)
{
    World *world = world_new((Genesis){life.nodes, 0, life.has_leases});
    world_add_user(world, (Wish){life.nodes, 3000, 0, life.cancels});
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
        for (unsigned kind = 0; kind < 3; kind++)
            for (Fault fault = 0; fault < FAULTS; fault++)
                for (size_t node = 0; node < nodes; node++)
                    assert_works(
                        strike_at_every_step((Life){nodes, kind == 1, kind == 2}, fault, node, &error));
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

TEST(a_launch_that_is_repeated_after_its_run_is_forgotten_starts_nothing)
{
    Error error;
    const Life life = {.nodes = 1};
    size_t length, steps;
    assert_works(live(life, NULL, 0, &length, &error));
    Strike rewinds[8];
    for (size_t count = 1; count <= LENGTH(rewinds); count++) {
        rewinds[count - 1] = (Strike){REPEAT_MESSAGES, 0, length};
        assert_works(live(life, rewinds, count, &steps, &error));
    }
}

TEST(a_submission_that_is_repeated_after_its_job_has_left_memory_makes_no_other)
{
    Error error;
    World *world = world_new((Genesis){1});
    world_add_user(world, (Wish){1, 1000});
    world_add_user(world, (Wish){1, 1000, 2 * SECONDS(KEEP_FINISHED_S)});
    assert_works(world_finish(world, &error));
    for (size_t steps = world_steps(world); steps; steps--)
        world_strike(world, REPEAT_MESSAGES, 0);
    assert_works(world_finish(world, &error));
    world_free(world);
}

TEST(a_seed_repeats_itself)
{
    Error error;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        size_t first = 0, second = 0;
        assert_works(weather_storm(seed, NO_FLAW, &first, &error));
        assert_works(weather_storm(seed, NO_FLAW, &second, &error));
        assert_int_equal(first, second);
    }
}

TEST(planted_bugs_are_caught)
{
    Error error;
    for (Flaw flaw = NO_FLAW + 1; flaw < FLAWS; flaw++) {
        uint64_t seed = 1;
        while (seed <= 500 && weather_storm(seed, flaw, &(size_t){0}, &error))
            seed++;
        assert_in_range(seed, 1, 500);
        print_message("bug %d: %s\n", flaw, error.message);
        assert_works(weather_storm(seed, NO_FLAW, &(size_t){0}, &error));
    }
}

RUN_TESTS(T(one_fault_at_any_step_does_no_harm), T(two_crashes_at_any_steps_do_no_harm),
          T(a_launch_that_is_repeated_after_its_run_is_forgotten_starts_nothing),
          T(a_submission_that_is_repeated_after_its_job_has_left_memory_makes_no_other),
          T(a_seed_repeats_itself), T(planted_bugs_are_caught))
