/* What the parts of the agent's state machine share. */
#pragma once

#include "agent/agent.h"
#include "base/protocol.h"

typedef struct {
    struct Relayed *by_client, *by_call;
    struct Caller *callers;
    uint64_t last_call;
} Relay;

struct Agent {
    Arena arena;
    const char *node;
    Machine *machine;
    Arena health_arena;
    Health *health; /* the latest, with any events that have yet to be reported */
    Arena hardware_arena;
    const Inventory *hardware; /* as the controller has last described it */
    struct Run *runs;
    Relay relay;
    enum {
        UNLINKED,
        GREETED,
        WELCOME
    } link;
    Error why_unlinked;
    uint64_t epoch, last_launch;
    uint32_t incarnation;
    Millis clock, asked, pulse;
    bool awaits_answer;
    unsigned unanswered; /* greetings in a row */
    Effects effects;
};

void emit(Agent *agent, Effect effect);
/* What is lost while there is no link is in the next Hello. */
void send_report(Agent *agent, const Report *message);

void relay_answer(Agent *agent, const Order *order);
/* Turns every call away, for the reason that there is no link. */
void relay_clear(Agent *agent);
