/* The nodes, and what is booked on each. */
#pragma once

#include "core/mix.h"
#include "core/pool.h"
#include "core/site.h"
#include "core/vacancy.h"

typedef struct Cluster Cluster;
typedef struct Node Node;
typedef struct LiveJob LiveJob;

/* A share that has not been released. Its job owns it. */
typedef struct Holding {
    LiveJob *job;
    Share *share;
    Node *node; /* NULL once released */
    Millis end; /* when it should come back, if that is known; otherwise NEVER */
    struct Holding *prev, *next;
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
    Capacity held;
} Holding;

struct Node {
    Cluster *cluster;
    size_t index;
    uint64_t peer;           /* the link to its agent, or 0 */
    size_t strays;           /* runs there that no job accounts for; they may be using anything */
    NodeRecord *record;      /* its machine is NULL until an agent has been heard from */
    Inventory *wiring;       /* see core/wiring.h */
    Holding *holdings;       /* by their ends */
    struct Claim *claims;    /* of the waiting jobs that have been promised some of it */
    const Capacity *claimed; /* by earlier parts of the request that is being placed; or NULL */
    const Reservation **reservations;
    size_t reservation_count;
    bool has_gained;
    Millis since; /* when its link came or went */
    char name[MAX_NAME_LENGTH + 1];
    Arena record_arena, hardware_arena;
    Hardware hardware;
    uint64_t descriptions; /* how often that has been worked out */
    Bitset queues;
    Capacity free;
};

/* What a node will have free from some time on, if its jobs end at their limits. */
typedef struct {
    Millis time;
    Vacancy vacancy;
} Opening;

/* All that a search needs to know to pass a node over. They lie side by side, so that it reads little memory.
 */
typedef struct {
    Vacancy vacancy;
    uint32_t kind : 31; /* nodes of a kind can run the same jobs when they are idle */
    uint32_t is_idle : 1;
} Glance;

/* The same of so many nodes in a row: the most that any has, and their kind if they have only one. */
#define BLOCK_NODES 32
#define MIXED_KINDS (UINT32_MAX >> 1)

typedef struct {
    Opening *items; /* owned */
    size_t count;
} Openings;

struct Cluster {
    Site *site;
    Node **nodes; /* in the order of their names; and the next two likewise */
    Glance *glances;
    Openings *openings;
    size_t node_count;
    Glance *blocks;
    struct Kind *kinds;
    uint32_t kind_count;
    bool has_gpus;
    bool has_personal_nodes; /* whose agents run without root */
    Node **gainers;          /* where something has been released since the scheduler last looked */
    size_t gainer_count;
    bool has_news;   /* of any such release */
    size_t releases; /* that it has yet to make up for */
    Mix mix;
    Pool wirings;
    Arena arena;
};

void cluster_init(Cluster *cluster);
void cluster_destroy(Cluster *cluster);

Node *cluster_node(const Cluster *cluster, const char *name);
/* Finds the node, or adds it with nothing discovered yet. */
Node *cluster_ensure_node(Cluster *cluster, const char *name);
void cluster_adopt_record(Cluster *cluster, Node *node, const NodeRecord *record);

/* Whether `site` describes nodes that exist, and leaves running jobs what they hold. */
MUST_CHECK bool cluster_check_site(const Cluster *cluster, const Site *site, Error *error);
/* Takes ownership of `site`. Nodes that it does not name are dropped if they are away and empty;
 * their names go in `dropped`. */
void cluster_set_site(Cluster *cluster, Site *site, Arena *arena, Strings *dropped);
void cluster_forget_gainers(Cluster *cluster);

void node_book(Node *node, Holding *holding);
void node_release(Holding *holding);
void holding_set_end(Holding *holding, Millis end);

/* NULL if nothing has been, or there is no node. */
const Inventory *node_discovered(const Node *node);
bool node_is_login(const Node *node);
bool node_takes_jobs(const Node *node);
/* Why the site gives that item to no job; or NULL. */
const Trouble *node_trouble(const Node *node, const Item *item);
