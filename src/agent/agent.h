/* The agent as a state machine: events go in, and effects come out in the order in which the host
 * must carry them out. It touches no clock, disk, socket or process.
 *
 * It keeps nothing that a restart cannot rebuild from the spool, where each run has
 *   a socket, which takes connections for exactly as long as its shepherd lives;
 *   a mark, which the shepherd makes before it starts anything;
 *   an ending, which the shepherd leaves once every process is gone.
 * So a run with no shepherd and no mark never started, and may be started afresh. */
#pragma once

#include "base/error.h"
#include "base/message.h"
#include "base/protocol.h"
#include "base/units.h"

typedef struct Agent Agent;

/* The host's name for one command's connection; never 0. */
typedef uint64_t ClientId;

typedef enum {
    EFFECT_REPORT, /* send `bytes` to the controller */
    EFFECT_UNLINK, /* drop the link to the controller, for the reason in `bytes` */
    EFFECT_ANSWER, /* send `bytes` to `client` */
    EFFECT_START,  /* start a shepherd for the Launch in `message` */
    EFFECT_RELAY,  /* pass the Order in `message` to the shepherd */
    EFFECT_SWEEP,  /* kill what a dead shepherd left, then call agent_swept */
    EFFECT_ERASE,  /* remove the run from the spool */
    EFFECT_HEARD,  /* note `time` where the shepherds look for it; their leases run from then */
} EffectKind;

typedef struct {
    EffectKind kind;
    RunId *run;
    ClientId client;
    Bytes bytes;
    void *message;
    Millis time;
} Effect;

typedef struct {
    Arena arena;
    Effect *items;
    size_t count;
} Effects;

/* What a run's spool holds once its shepherd is gone. */
typedef struct {
    bool marked;
    const Ending *ending; /* or NULL */
} Remains;

Agent *agent_new(const char *node, const Machine *machine);
void agent_free(Agent *agent);

/* For each run in the spool at start-up. `remains` is NULL if its shepherd is alive. */
void agent_recover(Agent *agent, const RunId *run, const Remains *remains);

/* Tells it the steady clock: before agent_linked, after an EFFECT_HEARD, and at the time that this returns.
 */
Millis agent_tick(Agent *agent, Millis clock);
void agent_linked(Agent *agent);
void agent_unlinked(Agent *agent, const Error *why);
void agent_ordered(Agent *agent, const Order *order);

/* `caller` is who the kernel says the client is. */
void agent_called(Agent *agent, ClientId client, Identity *caller, const Call *call);
void agent_client_left(Agent *agent, ClientId client);

void agent_heard(Agent *agent, News *news);
void agent_shepherd_gone(Agent *agent, const RunId *run, const Remains *remains);
void agent_swept(Agent *agent, const RunId *run);

/* Only what has changed is reported. */
void agent_examined(Agent *agent, const Health *health);
void agent_gauged(Agent *agent, CardUses *uses);
void agent_refitted(Agent *agent, const Inventory *inventory);
const Inventory *agent_inventory(const Agent *agent);
bool agent_has_runs(const Agent *agent);

/* The caller owns them, and ends them with arena_clear. */
Effects agent_take_effects(Agent *agent);

bool agent_is_welcome(const Agent *agent);
