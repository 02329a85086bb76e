#include "core/step_room.h"

#include "core/pick.h"

/* Where the node has no booking for the job, a step's memory has nothing to be counted against. */
#define UNCOUNTED_MEMORY (MAX_MEMORY_MIB * MAX_NODE_TASKS)

StepRoom step_room_of(Arena *arena, const LiveJob *job, uint32_t share)
{
    const Holding *holding = &job->holdings[share];
    const Inventory *inventory = holding->node->hardware.inventory;
    Capacity held = capacity_rounded_up(&holding->held);
    StepRoom room = {
        .holding = holding,
        .items = held.items,
        .share = share,
        .cpus = cpus_of_cores(arena, inventory->cores, inventory->n_cores, &held.cores,
                              job->record->request->parts[0]->one_thread_per_core),
        .room = held,
    };
    room.booked = arena_allocate(arena, room.cpus.count * sizeof(bool));
    room.free_cpus = (uint32_t)room.cpus.count;
    room.room.memory_mib = room.room.memory_mib ?: UNCOUNTED_MEMORY;
    return room;
}

void step_room_subtract(StepRoom *room, const Step *step, const StepShare *share)
{
    if (share->done || step->overlaps)
        return;
    room->busy_tasks += share->tasks;
    room->room.memory_mib = minus_or_zero(room->room.memory_mib, share->memory_mib);
    for (size_t i = 0; i < share->n_cpus; i++) {
        if (share->cpus[i] < room->cpus.count && !room->booked[share->cpus[i]]) {
            room->booked[share->cpus[i]] = true;
            room->free_cpus--;
        }
    }
    uint32_t position = 0;
    BITSET_FOREACH (item, &room->items) {
        for (size_t i = 0; !step->sees_items && i < share->n_items; i++)
            if (share->items[i] == position)
                bitset_remove(&room->room.items, item);
        position++;
    }
}

/* Next to `near` if it can be. A core's second thread comes after every first, unless whole cores are wanted.
 */
static size_t best_cpu(const StepRoom *room, const bool *taken, const Bitset *near, bool whole_cores)
{
    size_t best = 0;
    uint32_t lowest = UINT32_MAX;
    for (size_t i = 0; i < room->cpus.count; i++) {
        const Cpu *cpu = &room->cpus.items[i];
        uint32_t cost = (near && !bitset_has(near, cpu->core) ? MAX_THREADS_PER_CORE : 0) +
                        (whole_cores ? 0 : cpu->thread);
        if (!taken[i] && cost < lowest) {
            lowest = cost;
            best = i;
        }
    }
    return best;
}

/* Each of the items in turn gets an equal run of the CPUs. */
static void pick_cpus(Arena *arena, const StepRoom *room, const Demand *demand, const Bitset *items,
                      uint32_t count, StepShare *share)
{
    SCRATCH(scratch);
    const Hardware *hardware = &room->holding->node->hardware;
    bool *taken = arena_copy(&scratch, room->booked, room->cpus.count * sizeof(bool));
    uint32_t turns = bitset_count(items), item = bitset_next(items, 0);
    for (uint32_t picked = 0, turn = 0; picked < count; picked++) {
        for (; turns && (uint64_t)picked * turns / count > turn; turn++)
            item = bitset_next(items, item + 1);
        taken[best_cpu(room, taken, turns ? &hardware->near[item] : NULL, demand->one_thread_per_core)] =
            true;
    }
    for (uint32_t i = 0; i < room->cpus.count; i++)
        if (taken[i] && !room->booked[i])
            ADD(arena, share, cpus, i);
}

StepShare *step_room_pick(Arena *arena, const StepRoom *room, const Demand *demand, Load load, uint32_t cpus)
{
    const Hardware *hardware = &room->holding->node->hardware;
    StepShare *share = NEW(arena, step_share);
    share->share = room->share;
    share->tasks = load.tasks;
    share->memory_mib = load_memory(demand, hardware, load);

    Capacity free = {.items = room->room.items};
    for (size_t i = 0; i < room->cpus.count; i++)
        if (!room->booked[i])
            bitset_add(&free.cores, room->cpus.items[i].core);
    Bitset items = pick_items(demand, hardware, &free, load);
    uint32_t position = 0;
    BITSET_FOREACH (item, &room->items) {
        if (bitset_has(&items, item))
            ADD(arena, share, items, position);
        position++;
    }
    pick_cpus(arena, room, demand, &items, cpus, share);
    return share;
}
