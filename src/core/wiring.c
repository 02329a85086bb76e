#include "core/wiring.h"

/* Both have as many items. */
static void set_wiring(Inventory *inventory, const Inventory *source)
{
    inventory->cores = source->cores;
    inventory->n_cores = source->n_cores;
    for (size_t i = 0; i < inventory->n_items; i++) {
        inventory->items[i]->links = source->items[i]->links;
        inventory->items[i]->n_links = source->items[i]->n_links;
    }
}

static Inventory *blank_inventory(Arena *arena, size_t items)
{
    Inventory *blank = NEW(arena, inventory);
    while (blank->n_items < items)
        ADD(arena, blank, items, NEW(arena, item));
    return blank;
}

void node_keep_record(Node *node, const NodeRecord *record)
{
    SCRATCH(scratch);
    NodeRecord *rest = message_copy(&scratch, &record->base);
    Inventory *inventory = rest->machine ? rest->machine->inventory : NULL;
    node_drop_record(node);
    if (inventory) {
        Inventory *wiring = blank_inventory(&scratch, inventory->n_items);
        set_wiring(wiring, inventory);
        set_wiring(inventory, blank_inventory(&scratch, inventory->n_items));
        node->wiring = pool_hold(&node->cluster->wirings, &wiring->base);
    }
    node->record = message_keep(&node->record_arena, &rest->base);
    if (inventory)
        set_wiring(node->record->machine->inventory, node->wiring);
}

void node_drop_record(Node *node)
{
    if (node->wiring)
        pool_release(&node->cluster->wirings, node->wiring);
    node->wiring = NULL;
    arena_clear(&node->record_arena);
}
