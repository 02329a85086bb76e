/* Placing a whole request. Its parts are placed one after another, each in what the others have left. */
#pragma once

#include "core/placement.h"

/* As place_part, for the chain that `demand` starts. */
MUST_CHECK bool place(Arena *arena, const Cluster *cluster, const Queue *queue, const Demand *demand,
                      const View *view, Placement *placement, Error *why);

typedef struct {
    uint32_t nodes, cpus, gpus;
    uint64_t memory_mib, gpu_thousandths;
} JobSize;

/* What it asks for, and with whole nodes all of their GPUs. */
JobSize placement_size(Placement placement);
/* Whether an earlier seat is on the same node. */
bool seat_follows_another(Placement placement, const Seat *seat);
/* The most thousandths that it could get of each of its GPUs. */
uint32_t seat_gpu_share(const Seat *seat);
/* A host list. */
char *placement_nodes(Arena *arena, Placement placement);
