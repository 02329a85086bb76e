#include "core/grant.h"

#include "base/cpus.h"
#include "base/message.h"
#include "core/pick.h"

static GrantedItem *record_item(Arena *arena, const Item *item, uint32_t thousandths)
{
    GrantedItem *granted = NEW(arena, granted_item);
    granted->map = copy_text(arena, item->map);
    granted->id = copy_text(arena, item->id);
    granted->type = copy_text(arena, item->type);
    granted->uuid = copy_text(arena, item->uuid);
    granted->label = copy_text(arena, item->label);
    granted->copy = item->copy;
    granted->thousandths = thousandths;
    return granted;
}

static Bitset allowed_cores(const Hardware *hardware, const Capacity *picked)
{
    Bitset masked = bitset_common(&hardware->masked, &picked->items), masks = {0};
    BITSET_FOREACH (item, &masked)
        masks = bitset_union(&masks, &hardware->near[item]);
    return bitset_within(&picked->cores, &masks) ? masks : picked->cores;
}

static void record_capacity(Arena *arena, const Seat *seat, const Capacity *exact, Share *share)
{
    SCRATCH(scratch);
    const Capacity rounded = capacity_rounded_up(exact), *picked = &rounded;
    const Hardware *hardware = &seat->node->hardware;
    const Inventory *inventory = hardware->inventory;
    Bitset allowed = allowed_cores(hardware, picked);
    bool one_thread = seat->demand->one_thread_per_core;
    share->cores = bitset_format(arena, &picked->cores);
    if (!bitset_within(&allowed, &picked->cores))
        share->allowed_cores = bitset_format(arena, &allowed);
    share->cpu_ids =
        cpus_ids(arena, cpus_of_cores(&scratch, inventory->cores, inventory->n_cores, &allowed, one_thread));
    share->cpus = usable_cpus(seat->demand, hardware, &picked->cores);
    share->memory_mib = picked->memory_mib;
    BITSET_FOREACH (i, &picked->items)
        ADD(arena, share, items, record_item(arena, inventory->items[i], capacity_amount(exact, i)));
    SPLITS_FOREACH (split, exact) {
        if (split->slot >= CORE_SLOT(0)) {
            share->split_core = split->slot - CORE_SLOT(0);
            share->split_thousandths = split->thousandths;
        }
    }
}

/* Adds up the seats of all parts on the node of `first`. */
static Capacity merge_seats(Arena *arena, Placement placement, const Seat *first, size_t parts, Share *share)
{
    Capacity picked = {0};
    share->part_tasks = arena_allocate(arena, parts * sizeof *share->part_tasks);
    share->n_part_tasks = parts;
    for (const Seat *seat = first; seat < placement.seats + placement.count; seat++) {
        if (seat->node != first->node)
            continue;
        capacity_add(&picked, seat->picked);
        share->tasks += share->part_tasks[seat->demand->part] = seat->load.tasks;
    }
    return first->demand->shares_whole_nodes ? first->node->hardware.total : picked;
}

static Capacity pick_for(const Seat *seat, const View *view, Share *share)
{
    Capacity room = node_room(seat->node, view);
    share->tasks = seat->load.tasks;
    return pick(&seat->node->cluster->mix, seat->demand, &seat->node->hardware, &room, seat->load);
}

Share **grant(Arena *arena, const View *view, Placement placement, size_t parts, size_t *count)
{
    Share **shares = arena_allocate(arena, placement.count * sizeof *shares);
    *count = 0;
    for (const Seat *seat = placement.seats; seat < placement.seats + placement.count; seat++) {
        if (seat_follows_another(placement, seat))
            continue;
        Share *share = shares[(*count)++] = NEW(arena, share);
        share->node = copy_text(arena, seat->node->name);
        Capacity picked =
            parts > 1 ? merge_seats(arena, placement, seat, parts, share) : pick_for(seat, view, share);
        record_capacity(arena, seat, &picked, share);
    }
    return shares;
}
