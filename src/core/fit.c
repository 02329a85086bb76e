#include "core/fit.h"

#include "base/units.h"
#include "core/nearness.h"

uint64_t load_items(const ItemNeed *need, Load load)
{
    if (need->scope == SCOPE__PER_JOB)
        return load.job_items;
    if (need->scope == SCOPE__ON_FIRST_NODE)
        return load.is_first ? need->count : 0;
    return (uint64_t)need->count * (need->scope == SCOPE__PER_TASK ? load.tasks : 1);
}

uint64_t load_gpus(const Demand *demand, Load load)
{
    uint64_t gpus = 0;
    for (size_t i = 0; i < demand->need_count; i++)
        gpus += equal(demand->needs[i].map, RESOURCE_GPU) ? load_items(&demand->needs[i], load) : 0;
    return gpus;
}

uint64_t load_cpus(const Demand *demand, Load load)
{
    uint64_t for_gpus = demand->cpus_per_gpu ? demand->cpus_per_gpu * load_gpus(demand, load) : 0;
    return MAX((uint64_t)(demand->overcommit ? 1 : load.tasks) * demand->cpus_per_task,
               MAX(for_gpus, demand->cpus_per_node));
}

uint32_t usable_cpus(const Demand *demand, const Hardware *hardware, const Bitset *cores)
{
    return demand->one_thread_per_core ? bitset_count(cores) : hardware_cpus(hardware, cores);
}

uint64_t load_memory(const Demand *demand, const Hardware *hardware, Load load)
{
    const uint64_t times[] = {
        [SCOPE__PER_NODE] = 1,
        [SCOPE__PER_TASK] = load.tasks,
        [SCOPE__PER_CPU] = load_cpus(demand, load),
        [SCOPE__PER_GPU] = load_gpus(demand, load),
    };
    return demand->all_memory ? hardware->total.memory_mib : demand->memory_mib * times[demand->memory_scope];
}

Bitset items_matching(const Hardware *hardware, const Bitset *among, const ItemNeed *need)
{
    Bitset matching = {0};
    BITSET_FOREACH (i, among)
        if (item_matches(hardware->inventory->items[i], need->map, need->type))
            bitset_add(&matching, i);
    return matching;
}

Shortage fit_shortage(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load)
{
    Bitset left = room->items;
    for (const ItemNeed *need = demand->needs; need < demand->needs + demand->need_count; need++) {
        Bitset matching = items_matching(hardware, &left, need);
        uint64_t wanted = load_items(need, load);
        if (wanted > bitset_count(&matching))
            return (Shortage){SHORT_OF_ITEMS, need, wanted, bitset_count(&matching)};
        for (uint32_t i = 0; wanted--; i++)
            bitset_remove(&left, i = bitset_next(&matching, i));
    }
    uint32_t cpus = usable_cpus(demand, hardware, &room->cores);
    if (load_cpus(demand, load) > cpus)
        return (Shortage){SHORT_OF_CPUS, NULL, load_cpus(demand, load), cpus};
    uint64_t memory_mib = load_memory(demand, hardware, load);
    if (memory_mib > room->memory_mib)
        return (Shortage){SHORT_OF_MEMORY, NULL, memory_mib, room->memory_mib};
    if (nearness_is_enforced(demand, hardware))
        return nearness_search(demand, hardware, room, load, &(NearItems){0});
    bool whole_but_shared = demand->whole_nodes && !capacity_within(&hardware->total, room);
    return (Shortage){.lack = whole_but_shared ? SHORT_OF_WHOLE_NODE : SHORT_OF_NOTHING};
}

char *need_describe(Arena *arena, const ItemNeed *need, uint64_t count)
{
    const char *noun = equal(need->map, RESOURCE_GPU) ? format(arena, "GPU%s", plural(count)) : need->map;
    return format(arena, "%" PRIu64 " %s%s%s", count, noun, *need->type ? " of type " : "", need->type);
}

char *shortage_describe(Arena *arena, Shortage shortage, bool now)
{
    if (shortage.lack >= SHORT_OF_WHOLE_NODE)
        return copy_text(arena, "asks for a whole node; none is idle");
    if (shortage.lack == SHORT_OF_CORES_TO_REACH)
        return format(arena,
                      "enforces binding, so it needs %" PRIu64
                      " cores to have one next to each GPU%s; it asks for %" PRIu64,
                      shortage.wanted, now ? " that is free" : "", shortage.available);
    const char *wanted = format(arena, "%" PRIu64 " CPU%s", shortage.wanted, plural(shortage.wanted));
    const char *available = format(arena, "%" PRIu64, shortage.available);
    if (shortage.lack == SHORT_OF_ITEMS)
        wanted = need_describe(arena, shortage.need, shortage.wanted);
    if (shortage.lack == SHORT_OF_NEAR_CPUS)
        wanted = format(arena, "%s next to its GPUs (binding is enforced)", wanted);
    if (shortage.lack == SHORT_OF_MEMORY) {
        wanted = format(arena, "%s of memory", format_size(arena, shortage.wanted));
        available = format_size(arena, shortage.available);
    }
    return format(arena, "asks for %s on one node; the most %sis %s", wanted, now ? "free " : "", available);
}
