/* The real controller, agents and store, with clock, disk, network, shepherds and users simulated.
 * Everything happens in single steps, and a fault can come between any two. */
#pragma once

#include "base/error.h"

typedef struct World World;

typedef enum {
    CRASH_CONTROLLER, /* a commit that has not been synced is lost */
    CRASH_AGENT,
    CUT_LINK,      /* what is on its way is lost */
    KILL_SHEPHERD, /* its job's processes live on */
    REBOOT_NODE,   /* its spool may lose what was not synced */
    FAIL_DISK,     /* the next commit fails, whether or not it was made, and the disk stays bad for a while */
    REPEAT_MESSAGES,
    DELAY_LINK,
    PARTITION,   /* neither side learns of it, and no new link can be made */
    MOVE_DATE,   /* of the controller's machine, by up to an hour either way */
    STOP_LEADER, /* a standby takes over, and later the old one goes on where it was */
    FAULTS,
} Fault;

/* Bugs that can be planted in the surroundings, to show that the rules notice. */
typedef enum {
    NO_FLAW,
    SENDS_BEFORE_COMMIT,
    SHEPHERD_SKIPS_MARK,
    SWEEP_KILLS_NOTHING,
    SHEPHERD_IGNORES_LEASE,
    DATE_GOES_UNNOTICED,
    OLD_LEADER_UNFENCED,
    FLAWS,
} Flaw;

typedef struct {
    size_t nodes;  /* each with eight cores and four GPUs */
    uint64_t seed; /* decides the order of steps; with 0 it is a fixed one */
    bool has_leases;
    Flaw flaw;
} Genesis;

World *world_new(Genesis genesis);
void world_free(World *world);

/* A user who submits a job, perhaps cancels it, and waits for its end, retrying as commands do. */
typedef struct {
    uint32_t nodes, gpu_thousandths; /* on each */
    uint32_t run_ms;
    bool cancels;
    uint32_t tasks; /* if it is an array */
} Wish;

#define MOST_TASKS 3

void world_add_user(World *world, Wish wish);
void world_strike(World *world, Fault fault, size_t node);
/* Takes up to `count` steps, and checks the rules after each. */
MUST_CHECK bool world_advance(World *world, size_t count, Error *error);
/* Runs until nothing is left to do, and checks that every job has ended as it should. */
MUST_CHECK bool world_finish(World *world, Error *error);

size_t world_steps(const World *world);
uint32_t world_random(World *world, uint32_t below);

/* A whole life of a busy cluster under a dozen faults, all as the seed decides. It adds its steps. */
MUST_CHECK bool weather_storm(uint64_t seed, Flaw flaw, size_t *steps, Error *error);
