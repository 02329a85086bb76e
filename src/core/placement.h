/* Which nodes one part of a job gets, and how its tasks are divided among them. The same code admits a job,
 * starts it, reserves for it and explains its wait; only the view of the cluster differs. */
#pragma once

#include "core/cluster.h"
#include "core/fit.h"

typedef enum {
    VIEW_IDLE,       /* every node, with nothing running */
    VIEW_IDLE_UP,    /* the same, without the nodes that are down */
    VIEW_FREE,       /* what is free now */
    VIEW_UNRESERVED, /* the same, without what is being saved for older jobs */
    VIEW_LATER,      /* what will be unreserved once each node's `returning` has come back */
} View;

Capacity node_room(const Node *node, View view);

/* One part's place on one node. */
typedef struct {
    Node *node;
    Load load;
    const Demand *demand;
    const Capacity *picked; /* if there are several parts, since each is placed in what the others leave */
} Seat;

typedef struct {
    Seat *seats; /* part by part; in each, the job's first node and then the others by name */
    size_t count;
} Placement;

/* On failure, `why` (which may be NULL) says what is short, with the numbers. */
MUST_CHECK bool place_part(Arena *arena, const Cluster *cluster, const Queue *queue, const Demand *demand,
                           View view, Placement *placement, Error *why);

/* Whether the job could ever use this node. */
bool node_could_serve(const Node *node, const Queue *queue, const Demand *demand);
