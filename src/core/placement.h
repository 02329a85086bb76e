/* Which nodes one part of a job gets, and how its tasks are divided among them. */
#pragma once

#include "core/cluster.h"
#include "core/fit.h"
#include "core/room.h"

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
                           const View *view, Placement *placement, Error *why);

/* Whether the job could ever use this node. */
bool node_could_serve(const Node *node, const Queue *queue, const Demand *demand, const View *view);
/* The least that any node of the job must take. */
Load least_load(const Demand *demand);
