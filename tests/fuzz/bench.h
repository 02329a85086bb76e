/* The real controller, store and two agents, joined in memory, with a configuration and some jobs. The books
 * are checked after every turn, and each job that starts or is mailed about goes through its dialect's
 * profile.
 */
#pragma once

#include "agent/agent.h"
#include "controller/controller.h"
#include "store/store.h"

#define BENCH_NODES 2

typedef struct {
    Arena *arena;
    Store *store;
    Controller *controller;
    Agent *agents[BENCH_NODES];
    PeerId peers[BENCH_NODES], last_peer;
    Millis now;
    Bytes answer;   /* the last that a command was sent */
    bool is_forged; /* an agent has had an order that is not the controller's */
} Bench;

void bench_open(Bench *bench, Arena *arena);
void bench_close(Bench *bench);

/* Passes messages on until there are no more. */
void bench_settle(Bench *bench);

/* From a command on the first node. NULL if it would have to wait. */
Reply *bench_call(Bench *bench, Arena *arena, uint32_t uid, const Call *call);

/* Replaces a node's link. Its agent greets the controller when the bench next settles. */
void bench_relink(Bench *bench, size_t node);

/* Replaces the controller with one from the store, which must have the same jobs. */
void bench_restart(Bench *bench);
