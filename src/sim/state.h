/* What the parts of the simulation share. */
#pragma once

#include "agent/agent.h"
#include "controller/controller.h"
#include "sim/world.h"
#include "store/store.h"

typedef struct {
    Bytes *frames;
    size_t count, next;
} Pipe;

/* One connection. An end notices that the other has closed once it has read all that was sent. */
typedef struct {
    PeerId peer;
    Pipe reports, orders;
    bool open_at_controller, open_at_agent, is_cut;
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
} SimNode;

typedef struct {
    Submission *submission;
    bool cancels;
    enum {
        SUBMITTING,
        CANCELLING,
        WAITING,
        DONE
    } stage;
    bool is_calling, has_called;
    uint64_t job;
    Job *result;
    uint32_t scripts_started;
} User;

struct World {
    Arena arena;
    uint64_t random;
    Flaw flaw;
    Millis now;
    size_t steps;
    bool struck[FAULTS];
    bool broken;
    Error breach;

    Store *store;
    Controller *controller; /* NULL while it is down */
    Turn turn;
    enum {
        IDLE,
        TURN_DUE,
        TO_COMMIT,
        TO_SEND
    } phase;
    size_t next_outgoing;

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

/* Each takes one step if it can, and says whether it did. */
bool controller_step(World *world);
bool wire_step(World *world, Wire *wire);
bool agent_step(SimNode *node);
bool shepherd_step(SimNode *node, SimRun *run);
bool script_step(SimRun *run);
bool user_step(World *world, User *user);

void controller_crash(World *world);
void agent_crash(SimNode *node);
void user_answered(World *world, ClientId client, Bytes packed);

/* The design's rules, against what is really running. */
void check_rules(World *world);
void check_start(World *world, const SimRun *run);
void check_acknowledged(World *world, const User *user);
void check_finished(World *world);
