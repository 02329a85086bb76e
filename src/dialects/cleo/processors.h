/* What Cleo calls a processor is a GPU, or in a queue that has none a CPU. */
#pragma once

#include "base/error.h"

typedef struct {
    const QueueSettings *queue;
    uint32_t nodes;         /* that have so many GPUs */
    uint32_t gpus_per_node; /* 0 if there are none */
    uint32_t cpus_per_node; /* the least among those nodes */
    uint32_t total, free, blocked;
} Processors;

/* `name` is NULL for the user's usual queue. */
MUST_CHECK bool count_processors(const Reply *nodes, const char *name, Processors *processors, Error *error);
/* One rank for each processor, filling nodes in blocks; or with `single`, one for each whole node. */
MUST_CHECK bool shape_ranks(Arena *arena, const Processors *processors, uint32_t ranks, bool single,
                            Request *request, Error *error);
