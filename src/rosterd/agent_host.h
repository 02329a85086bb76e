/* The agent's surroundings: its link to the controller, its users' commands and its shepherds. */
#pragma once

#include "agent/agent.h"
#include "net/loop.h"
#include "net/tls.h"
#include "rosterd/spool.h"

typedef struct {
    Tls *tls;
    Channel *channel; /* NULL between tries */
    struct event *redial, *tick;
    Arena arena;
    Strings controllers; /* as they have told it */
    size_t turn;         /* of the address that is being tried */
    unsigned tries;      /* since it was last welcomed */
    Millis dialled;
    Error last_trouble;
} Uplink;

typedef struct {
    Channel *channel; /* NULL between watchers */
    struct event *restart, *silence;
    Arena lasting, arena; /* the second holds `last` */
    GpuReadings *last;
    Millis rediscovered, gauged;
} Watcher;

typedef struct {
    struct event_base *loop;
    Agent *agent;
    const char *directory, *node;
    const Setup *setup;
    Spool spool;
    Assignment assignment; /* the fields that all runs share */
    Uplink uplink;
    Watcher watcher;
    Listener *listener;
    struct Client *clients;
    struct Customer *customers;
    size_t descriptors; /* that it may have */
    ClientId last_client;
    struct Watch *watches;
    struct Hand *idle_hands, *busy_hands;
} AgentHost;

/* Every callback that gives the agent an event ends with this. */
void host_carry_out_effects(AgentHost *host);

MUST_CHECK bool uplink_open(AgentHost *host, Error *error);
void uplink_send(AgentHost *host, Bytes report);
void uplink_drop(AgentHost *host, const char *why);
void uplink_heard(AgentHost *host, Millis time);

/* The address at which other nodes reach this machine. */
char *uplink_own_host(Arena *arena, const AgentHost *host);

/* Someone is waiting, so a pause between tries is cut short. */
void uplink_hurry(AgentHost *host);
void uplink_close(AgentHost *host);

MUST_CHECK bool clients_open(AgentHost *host, Error *error);
void clients_answer(AgentHost *host, ClientId client, Bytes reply);
void clients_close(AgentHost *host);

/* Tells the agent about each run in the spool. */
MUST_CHECK bool shepherds_recover(AgentHost *host, Error *error);
void shepherds_start(AgentHost *host, const RunId *run, Launch *launch);
void shepherds_relay(AgentHost *host, const RunId *run, const Order *order);
void shepherds_sweep(AgentHost *host, const RunId *run);

/* They and their jobs go on. */
void shepherds_leave(AgentHost *host);

/* Gives a run, and the socket that it is to listen on, to a shepherd's process. */
MUST_CHECK bool hands_assign(AgentHost *host, const Assignment *assignment, int socket, Error *error);
void hands_leave(AgentHost *host);

/* Starts watching the node's cards, if it has any that can be, and waits a little for the first news of them.
 */
void watcher_open(AgentHost *host);
void watcher_close(AgentHost *host);
