#include "dialects/cleo/processors.h"

#include <stdlib.h>

#include "base/bitset.h"
#include "base/bounds.h"
#include "base/request.h"
#include "client/nodes.h"
#include "dialects/common/queries.h"

static const QueueSettings *find_queue(const Reply *nodes, const char *name)
{
    const QueueSettings *found = NULL;
    for (size_t i = 0; i < nodes->n_queues; i++) {
        if (equal(nodes->queues[i]->name, name ?: "main"))
            return nodes->queues[i];
        found = !name && nodes->queues[i]->is_default ? nodes->queues[i] : found;
    }
    return found;
}

static bool serves(const NodeView *node, const QueueSettings *queue)
{
    return strings_contain(STRINGS_OF(node, queues), queue->name);
}

/* Programs count on every node having the same number. Where they differ, it is the one that uses the most
 * GPUs. */
static uint32_t block_size(const Reply *nodes, const QueueSettings *queue)
{
    uint32_t with_exactly[BITSET_SIZE + 1] = {0}, best = 0, most = 0;
    for (size_t i = 0; i < nodes->n_nodes; i++)
        with_exactly[MIN(node_items(nodes->nodes[i], RESOURCE_GPU).all, BITSET_SIZE)] +=
            serves(nodes->nodes[i], queue);
    for (uint32_t size = BITSET_SIZE, with_enough = 0; size; size--) {
        with_enough += with_exactly[size];
        best = with_enough * size > most ? size : best;
        most = MAX(most, with_enough * size);
    }
    return best;
}

bool count_processors(const Reply *nodes, const char *name, Processors *processors, Error *error)
{
    name = or_else(name, or_else(getenv("CLEO_QUEUE"), or_else(getenv("QS_QUEUE"), NULL)));
    const QueueSettings *queue = find_queue(nodes, name);
    if (!queue)
        return refuse(error, REFUSAL__NO_SUCH_QUEUE, "Queue %s does not exists", name ?: "main");
    *processors = (Processors){queue, .gpus_per_node = block_size(nodes, queue), .cpus_per_node = UINT32_MAX};
    for (size_t i = 0; i < nodes->n_nodes; i++) {
        const NodeView *node = nodes->nodes[i];
        ItemCount own = processors->gpus_per_node ? node_items(node, RESOURCE_GPU)
                                                  : (ItemCount){node_cpus(node), node->used_cpus};
        if (!serves(node, queue) || own.all < MAX(processors->gpus_per_node, 1))
            continue;
        uint32_t count = processors->gpus_per_node ?: own.all;
        processors->nodes++;
        processors->cpus_per_node = MIN(processors->cpus_per_node, node_cpus(node));
        processors->total += count;
        if (node->up && !node->drained)
            processors->free += MIN(own.all - own.used, count);
        else
            processors->blocked += count;
    }
    return true;
}

/* Each rank gets an equal part of a node's CPUs. */
static void add_blocks(Arena *arena, const Processors *processors, uint32_t nodes, uint32_t size,
                       Request *request)
{
    Part *part = NEW(arena, part);
    uint32_t each = processors->cpus_per_node / processors->gpus_per_node;
    part->min_nodes = part->max_nodes = nodes;
    part->tasks_per_node = size;
    part->apart = true;
    part->overcommit = !each;
    part_add_amount(arena, part, RESOURCE_GPU, SCOPE__PER_NODE, (uint64_t)size * WHOLE);
    part_add_amount(arena, part, RESOURCE_CPU, each ? SCOPE__PER_TASK : SCOPE__PER_NODE,
                    (uint64_t)(each ?: MIN(processors->cpus_per_node, size)) * WHOLE);
    ADD(arena, request, parts, part);
}

bool shape_ranks(Arena *arena, const Processors *processors, uint32_t ranks, bool single, Request *request,
                 Error *error)
{
    uint32_t most = single ? processors->nodes : processors->total, block = processors->gpus_per_node;
    if (ranks > most)
        return refuse(error, REFUSAL__NEVER_FITS,
                      "Illegal number of processes requested (%u). Maximum %u allowed", ranks, most);
    if (block && !single) {
        if (ranks / block)
            add_blocks(arena, processors, ranks / block, block, request);
        if (ranks % block)
            add_blocks(arena, processors, 1, ranks % block, request);
        return true;
    }
    Part *part = NEW(arena, part);
    ADD(arena, request, parts, part);
    part->tasks = single ? 0 : ranks;
    part->min_nodes = part->max_nodes = single ? ranks : 0;
    part->tasks_per_node = part->whole_nodes = single;
    if (block)
        part_add_amount(arena, part, RESOURCE_GPU, SCOPE__PER_NODE, (uint64_t)block * WHOLE);
    return true;
}
