/* What the parts of the simulation share. */
#pragma once

#include "agent/agent.h"
#include "controller/controller.h"
#include "sim/world.h"
#include "store/store.h"

#define NODE_GPUS 4

typedef struct {
    Bytes *frames;
    size_t count, next;
} Pipe;

/* One connection. An end notices that the other has closed once it has read all that was sent. */
typedef struct {
    PeerId peer;
    Pipe reports, orders;
    bool open_at_controller, open_at_agent, is_cut;
    bool is_old_leaders;
    Millis held_until; /* nothing gets through before that, not even its closing */
} Wire;

/* A run on a node: its spool directory, its shepherd and its processes. */
typedef struct {
    Launch *launch;
    bool in_spool, marked;
    Ending *ending;
    enum {
        SPAWNED,
        MARKED,
        WATCHING,
        GONE
    } shepherd;
    bool has_started, has_processes;
    Outcome told_to_stop;
    Millis script_end;
    enum {
        UNWATCHED,
        WATCHED,
        TO_BE_SWEPT
    } by_agent;
} SimRun;

typedef struct {
    World *world;
    Credentials credentials;
    Machine *machine;
    Agent *agent; /* NULL while it is down */
    Effects effects;
    size_t next_effect;
    Wire *wire;
    SimRun **runs;
    size_t run_count;
    Millis next_tick, heard, dials_at;
} SimNode;

typedef struct {
    Submission *submission;
    Wish wish;
    Millis calls_at;
    enum {
        SUBMITTING,
        CANCELLING,
        WAITING,
        DONE
    } stage;
    bool is_calling, has_called;
    uint64_t job;
    uint32_t scripts_started[MOST_TASKS];
} User;

/* Where a controller's host has got to. */
typedef struct {
    uint64_t epoch;
    Turn turn;
    Changes changes;
    enum {
        IDLE,
        TO_COMMIT,
        TO_SEND
    } phase;
    size_t next_outgoing;
    bool wants_turn;
} Leader;

struct World {
    Arena arena;
    uint64_t random;
    Flaw flaw;
    bool has_leases;
    Millis now;       /* by the steady clock */
    Millis next_time; /* the soonest at which someone has been found to have a step to take */
    size_t steps;
    bool struck[FAULTS];
    bool broken;
    Error breach;

    Store *store;
    Controller *controller; /* NULL while it is down */
    Leader leader, old_leader;
    Millis date_offset, starts_at, wake_at, old_leader_wakes_at;
    bool must_fail_commit;
    Millis disk_mends_at; /* 0 while it is good */

    Wire **wires;
    size_t wire_count;
    SimNode *nodes;
    size_t node_count;
    User *users; /* all on the first node; a ClientId counts them from 1 */
    size_t user_count;
};

#define breach(world, ...)                                                                                   \
    ((world)->broken = true, error_set(&(world)->breach, REFUSAL__INVALID, __VA_ARGS__))

void pipe_write(World *world, Pipe *pipe, Bytes frame);
/* If it has not, the clock may skip to then. */
bool has_come(World *world, Millis time);

/* Each takes one step if it can, and says whether it did. */
bool controller_step(World *world);
bool wire_step(World *world, Wire *wire);
bool agent_step(SimNode *node);
bool shepherd_step(SimNode *node, SimRun *run);
bool script_step(World *world, SimRun *run);
bool old_leader_step(World *world);
bool user_step(World *world, User *user);

void controller_crash(World *world);
void controller_stop(World *world);
void agent_crash(SimNode *node);
void user_answered(World *world, ClientId client, Bytes packed);

/* The design's rules, against what is really running. */
void check_rules(World *world);
void check_start(World *world, const SimRun *run);
void check_acknowledged(World *world, const User *user);
/* The answer to their wait, and what the store has. */
void check_told(World *world, const User *user, const Job *job);
bool is_finished(const World *world);
void check_finished(World *world);
