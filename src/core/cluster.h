/* The nodes, and what is booked on each. */
#pragma once

#include "base/bounds.h"
#include "base/units.h"
#include "core/hardware.h"
#include "core/site.h"

typedef struct Node Node;
typedef struct LiveJob LiveJob;

/* A share that has not been released. Its job owns it. */
typedef struct Holding {
    LiveJob *job;
    Share *share;
    Node *node; /* NULL once released */
    Capacity held;
    enum {
        TOLD_NOTHING,
        TOLD_TO_RUN,
        TOLD_TO_STOP,
        TOLD_TO_KILL
    } told; /* over the node's present link */
    enum {
        PACE_UNKNOWN,
        PACE_HELD,
        PACE_RUNNING,
        PACE_SUSPENDED
    } told_pace;
    uint32_t told_limit_s;
    bool owes_measures;
    struct Holding *prev, *next;
} Holding;

/* What the scheduler is saving on a node for jobs that wait. */
typedef struct {
    uint64_t oldest_job;      /* 0 if there is none */
    Capacity promised;        /* free now or not */
    uint64_t idle_memory_mib; /* how much of the promised memory has to come from what is free now */
    Capacity returning;       /* what running jobs will have given back at the time being considered */
} Reservations;

struct Node {
    char name[MAX_NAME_LENGTH + 1];
    Arena record_arena;
    NodeRecord *record; /* its machine is NULL until an agent has been heard from */
    Arena hardware_arena;
    Hardware hardware;
    Bitset queues;

    Holding *holdings;
    Capacity free;
    Reservations reservations;
    const Capacity *claimed; /* by earlier parts of the request that is being placed; or NULL */

    uint64_t peer; /* the link to its agent, or 0 */
    Millis since;  /* when that came or went */
    size_t strays; /* runs there that no job accounts for; they may be using anything */
};

typedef struct {
    Site *site;
    Node **nodes; /* in the order of their names */
    size_t node_count;
    Arena arena;
} Cluster;

void cluster_init(Cluster *cluster);
void cluster_destroy(Cluster *cluster);

Node *cluster_node(const Cluster *cluster, const char *name);

/* Finds the node, or adds it with nothing discovered yet. */
Node *cluster_ensure_node(Cluster *cluster, const char *name);

void cluster_adopt_record(const Cluster *cluster, Node *node, const NodeRecord *record);

/* Whether `site` describes nodes that exist, and leaves running jobs what they hold. */
MUST_CHECK bool cluster_check_site(const Cluster *cluster, const Site *site, Error *error);

/* Takes ownership of `site`. Nodes that it does not name are dropped if they are away and empty;
 * their names go in `dropped`. */
void cluster_set_site(Cluster *cluster, Site *site, Arena *arena, Strings *dropped);

void node_book(Node *node, Holding *holding);
void node_release(Holding *holding);

bool node_is_login(const Node *node);
bool node_takes_jobs(const Node *node);
