#include "client/nodes.h"

#include "base/text.h"

ItemCount node_items(const NodeView *node, const char *map)
{
    const Inventory *inventory = node->machine->inventory;
    ItemCount count = {0};
    for (size_t i = 0; i < inventory->n_items; i++)
        count.all += equal(inventory->items[i]->map, map) && !inventory->items[i]->off;
    for (size_t i = 0; i < node->n_used_items; i++)
        count.used += node->used_items[i] < inventory->n_items &&
                      equal(inventory->items[node->used_items[i]]->map, map);
    return count;
}

uint32_t node_cpus(const NodeView *node)
{
    uint32_t cpus = 0;
    for (size_t i = 0; i < node->machine->inventory->n_cores; i++)
        cpus += node->machine->inventory->cores[i]->threads;
    return cpus;
}
