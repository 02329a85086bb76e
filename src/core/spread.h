/* Choosing among the nodes that could take part of a job, and dividing the job among them. */
#pragma once

#include "core/cluster.h"
#include "core/fit.h"

typedef struct {
    Node *node;
    Capacity room;
    uint32_t free_items, free_cpus;
    Load most;   /* of each, with the least of the other */
    Load useful; /* `most`, capped at what the node would be given */
    Load load;
    int64_t loss; /* to other jobs, if it is taken */
    bool near;    /* it has cores next to the GPUs */
    bool pinned;  /* the job must have this node */
    bool counted; /* towards a count in the constraint */
} Candidate;

typedef struct {
    Candidate *items;
    size_t count;
} Candidates;

/* Perhaps 0. What is counted over the whole job is left aside. */
uint32_t most_tasks_in(const Demand *demand, const Hardware *hardware, const Capacity *room);
/* `least` must fit. */
Candidate candidate_new(const Demand *demand, Node *node, const Capacity *room, Load least);

/* Moves the chosen nodes to the front, with their loads. Returns how many, or 0 if it cannot be done. */
size_t spread(const Demand *demand, Candidates candidates);

/* Raises `given` towards `most` until it sums to `total`: in turns, or filling one node after another. */
bool deal(uint32_t *given, const uint32_t *most, size_t count, uint32_t total, bool fill_in_order);

char *spread_explain(Arena *arena, const Demand *demand, Candidates candidates, bool now);
