#include "core/parts.h"

#include "base/hostlist.h"
#include "core/pick.h"

/* A part that finds no room goes first in the next try. Trying every order would take too long. */
#define MAX_ORDERS 6

static void claim(Arena *arena, Seat *seat, const View *view)
{
    Node *node = seat->node;
    Capacity room = node_room(node, view),
             picked = pick(&node->cluster->mix, seat->demand, &node->hardware, &room, seat->load);
    seat->picked = arena_copy(arena, &picked, sizeof picked);
    if (node->claimed)
        capacity_add(&picked, node->claimed);
    node->claimed = arena_copy(arena, &picked, sizeof picked);
}

static Placement join(Arena *arena, const Placement *by_part, size_t count)
{
    Placement whole = {0};
    for (size_t part = 0; part < count; part++)
        for (size_t i = 0; i < by_part[part].count; i++)
            APPEND(arena, whole.seats, whole.count, by_part[part].seats[i]);
    return whole;
}

/* Returns how many of them found room. */
static size_t place_in_order(Arena *arena, const Cluster *cluster, const Queue *queue, const Demand **order,
                             size_t count, const View *view, Placement *placement, Error *why)
{
    Placement by_part[MAX_PARTS] = {0};
    size_t placed = 0;
    for (; placed < count; placed++) {
        Placement *own = &by_part[order[placed]->part];
        if (!place_part(arena, cluster, queue, order[placed], view, own, why))
            break;
        for (size_t i = 0; i < own->count; i++)
            claim(arena, &own->seats[i], view);
    }
    Placement whole = join(arena, by_part, count);
    for (size_t i = 0; i < whole.count; i++)
        whole.seats[i].node->claimed = NULL;
    if (placed == count)
        *placement = whole;
    return placed;
}

bool place(Arena *arena, const Cluster *cluster, const Queue *queue, const Demand *demand, const View *view,
           Placement *placement, Error *why)
{
    if (!demand->next)
        return place_part(arena, cluster, queue, demand, view, placement, why);
    const Demand *order[MAX_PARTS];
    size_t count = 0;
    for (; demand && count < MAX_PARTS; demand = demand->next)
        order[count++] = demand;
    for (size_t tries = 1;; tries++) {
        size_t placed = place_in_order(arena, cluster, queue, order, count, view, placement, why);
        if (placed == count)
            return true;
        const Demand *stuck = order[placed];
        if (!placed || tries == MAX_ORDERS)
            return why && fail_within(why, "part %u of the request%s", stuck->part + 1,
                                      placed ? ", beside the others" : "");
        memmove(order + 1, order, placed * sizeof *order);
        order[0] = stuck;
    }
}

bool seat_follows_another(Placement placement, const Seat *seat)
{
    for (const Seat *earlier = placement.seats; earlier->demand != seat->demand; earlier++)
        if (earlier->node == seat->node)
            return true;
    return false;
}

uint32_t seat_gpu_share(const Seat *seat)
{
    const Inventory *inventory = seat->node->hardware.inventory;
    const ItemNeed *need = demand_split_need(seat->demand);
    uint32_t most = need ? 1 : WHOLE;
    for (size_t i = 0; need && i < inventory->n_items; i++)
        most = MAX(most, need_share(need, inventory->items[i]));
    return most;
}

JobSize placement_size(Placement placement)
{
    JobSize size = {0};
    for (const Seat *seat = placement.seats; seat < placement.seats + placement.count; seat++) {
        const Demand *demand = seat->demand;
        const Hardware *hardware = &seat->node->hardware;
        bool is_new = !seat_follows_another(placement, seat);
        Bitset all_gpus = bitset_common(&hardware->gpus, &hardware->total.items);
        size.nodes += is_new;
        size.cpus += (uint32_t)load_cpus(demand, seat->load) + (demand->core_thousandths > 0);
        bool takes_all = demand->whole_nodes || demand->shares_whole_nodes;
        uint32_t gpus =
            takes_all ? is_new * bitset_count(&all_gpus) : (uint32_t)load_gpus(demand, seat->load);
        size.gpus += gpus;
        size.gpu_thousandths += (uint64_t)gpus * (takes_all ? WHOLE : seat_gpu_share(seat));
        size.memory_mib += load_memory(demand, hardware, seat->load);
    }
    return size;
}

char *placement_nodes(Arena *arena, Placement placement)
{
    Strings names = {0};
    for (size_t i = 0; i < placement.count; i++)
        APPEND(arena, names.items, names.count, placement.seats[i].node->name);
    hostlist_sort(&names);
    return hostlist_format(arena, names);
}
