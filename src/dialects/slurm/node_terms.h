/* Nodes in Slurm's words. */
#pragma once

#include "dialects/slurm/terms.h"

typedef struct {
    uint32_t sockets, cores_per_socket, threads_per_core, cpus, gpus;
} Shape;

Shape node_shape(const NodeView *node);

/* "mixed", "mix" */
StateName node_state_name(const NodeView *node);

/* "mixed", and apart from it "DRAIN"; or as one, "MIXED+DRAIN", through toupper or tolower. */
const char *node_base_state(const NodeView *node);
Strings node_state_flags(Arena *arena, const NodeView *node);
char *node_whole_state(Arena *arena, const NodeView *node, int (*change_case)(int));

/* "UP", "DOWN", "DRAIN" or "INACTIVE" */
const char *queue_state(const QueueSettings *queue);

/* "cpu=8,mem=32G,billing=8,gres/gpu=4" */
char *node_tres(Arena *arena, const NodeView *node);
const char *node_tres_used(Arena *arena, const NodeView *node);

/* "gpu:new:4(S:0-1)" */
char *node_gres(Arena *arena, const NodeView *node);

/* "gpu:new:2(IDX:0-1)" */
char *node_gres_used(Arena *arena, const NodeView *node);
char *share_gres(Arena *arena, const Share *share);

/* "gpu:new:4" */
char *job_gres(Arena *arena, const Job *job);
