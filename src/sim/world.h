/* The real controller, agents and store, with clock, network, spool, shepherds and users simulated.
 * Everything happens in single steps, and a fault can come between any two. */
#pragma once

#include "base/error.h"

typedef struct World World;

typedef enum {
    CRASH_CONTROLLER,
    CRASH_AGENT,
    CUT_LINK,      /* what is on its way is lost */
    KILL_SHEPHERD, /* its job's processes live on */
    REBOOT_NODE,
    FAULTS,
} Fault;

/* Bugs that can be planted in the surroundings, to show that the rules notice. */
typedef enum {
    NO_FLAW,
    SENDS_BEFORE_COMMIT,
    SHEPHERD_SKIPS_MARK,
    SWEEP_KILLS_NOTHING
} Flaw;

/* Each node has eight cores and four GPUs. With seed 0 steps come in a fixed order; with any other,
 * in an order that the seed decides. */
World *world_new(size_t nodes, uint64_t seed, Flaw flaw);
void world_free(World *world);

/* A user who submits a job, perhaps cancels it, and waits for its end, retrying as commands do. */
void world_add_user(World *world, uint32_t nodes, uint32_t gpus_per_node, bool cancels);

void world_strike(World *world, Fault fault, size_t node);

/* Takes up to `count` steps, and checks the rules after each. */
MUST_CHECK bool world_advance(World *world, size_t count, Error *error);

/* Runs until nothing is left to do, and checks that every job has ended as it should. */
MUST_CHECK bool world_finish(World *world, Error *error);

size_t world_steps(const World *world);
uint32_t world_random(World *world, uint32_t below);
