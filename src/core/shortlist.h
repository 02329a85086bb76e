/* Finding the nodes that cost a job least, where the true cost is dear to work out for thousands. */
#pragma once

#include "core/placement.h"

#define UNUSABLE INT64_MAX

/* A job, and the view in which it is to be placed. */
typedef struct {
    const Cluster *cluster;
    const Queue *queue;
    const Demand *demand;
    View view;
    Millis span; /* its time limit, or NEVER */
} Quest;

/* `guess` is no more than the result. */
typedef int64_t Costing(const Quest *quest, const Node *node, int64_t guess);

/* `costs` has a guess for each node. The promising ones are replaced by the truth, and the view is narrowed
 * to the cheapest that could be enough. */
void shortlist(Quest *quest, int64_t *costs, Costing *cost);
/* Moves the view to that start. */
void quest_start_at(Quest *quest, Millis start);
MUST_CHECK bool quest_place(Arena *arena, const Quest *quest, Placement *placement);
