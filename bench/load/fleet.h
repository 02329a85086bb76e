/* Thousands of the real agent, each with a TLS link of its own. Their jobs are no processes, and end when
 * told. */
#pragma once

#include "agent/agent.h"
#include "net/loop.h"
#include "net/tls.h"

typedef struct Fleet Fleet;

typedef struct {
    Fleet *fleet;
    Agent *agent;
    Tls *tls;
    Channel *channel;
    struct event *redial, *tick;
    unsigned tries;
    bool is_welcome;
} Member;

typedef struct {
    Member *member;
    RunId run;
    uint64_t gpu_thousandths;
} Running;

struct Fleet {
    Arena arena;
    struct event_base *loop;
    const char *directory;
    Member *members; /* the first is a login node */
    size_t count, welcome;
    Running *running; /* each job's first share */
    size_t running_count;
    uint64_t placements, held_thousandths;
    void (*answered)(ClientId client, const Reply *reply, void *context);
    void *context;
};

MUST_CHECK bool fleet_start(Fleet *fleet, size_t nodes, Error *error);
void fleet_call(Fleet *fleet, ClientId client, Identity *caller, const Call *call);
/* One that is chosen at random, if any runs. */
void fleet_end_job(Fleet *fleet);
