#include "core/fit.h"

#include "base/config.h"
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
        gpus += demand->needs[i].is_gpu ? load_items(&demand->needs[i], load) : 0;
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
    uint64_t for_split_core =
        demand->memory_scope == SCOPE__PER_CPU ? demand->memory_mib * demand->core_thousandths / WHOLE : 0;
    return demand->all_memory ? hardware->total.memory_mib
                              : demand->memory_mib * times[demand->memory_scope] + for_split_core;
}

uint32_t need_share(const ItemNeed *need, const Item *item)
{
    if (!item_matches(item, need->map, need->type) || item->memory_mib < need->item_memory_mib)
        return 0;
    if (need->thousandths == WHOLE)
        return WHOLE;
    /* A quarter of a slice, or of one of a map's copies, is not a quarter of a GPU. */
    if (item->copy || (item->slice && !*need->type && !need->item_memory_mib))
        return 0;
    uint64_t by_shards = (uint64_t)need->shards * WHOLE / (item->shards ?: DEFAULT_SHARDS),
             by_memory =
                 need->item_memory_mib ? divide_up(need->item_memory_mib * WHOLE, item->memory_mib) : 0,
             share = MAX(need->thousandths, MAX(by_shards, by_memory));
    return share <= WHOLE ? (uint32_t)share : 0;
}

Bitset items_matching(const Hardware *hardware, const Bitset *among, const ItemNeed *need)
{
    if (need->is_gpu && !*need->type && !need->item_memory_mib && need->thousandths == WHOLE)
        return bitset_common(among, &hardware->gpus);
    Bitset matching = {0};
    BITSET_FOREACH (i, among)
        if (need_share(need, hardware->inventory->items[i]))
            bitset_add(&matching, i);
    return matching;
}

Bitset items_for(const Hardware *hardware, const Capacity *room, const ItemNeed *need)
{
    Bitset items = items_matching(hardware, &room->items, need);
    SPLITS_FOREACH (split, room) {
        uint32_t share =
            split->slot < CORE_SLOT(0) ? need_share(need, hardware->inventory->items[split->slot]) : 0;
        if (share && share <= split->thousandths)
            bitset_add(&items, split->slot);
    }
    return items;
}

uint32_t split_core_for(const Capacity *room, uint32_t thousandths)
{
    Split best = {CORE_SLOT(BITSET_SIZE), WHOLE};
    SPLITS_FOREACH (split, room)
        if (split->slot >= CORE_SLOT(0) && split->thousandths >= thousandths &&
            split->thousandths < best.thousandths)
            best = *split;
    return best.slot - CORE_SLOT(0);
}

/* By the card that has the most left. */
static Shortage short_of_part(const Hardware *hardware, const Capacity *room, const ItemNeed *need)
{
    Shortage shortage = {SHORT_OF_ITEMS, need, 1, 0};
    Bitset cards = items_matching(hardware, &hardware->total.items, need);
    BITSET_FOREACH (card, &cards)
        if (capacity_amount(room, card) >= shortage.available)
            shortage = (Shortage){SHORT_OF_ITEMS, need, need_share(need, hardware->inventory->items[card]),
                                  capacity_amount(room, card), true};
    return shortage;
}

static Shortage cpu_shortage(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load)
{
    uint64_t cpus = usable_cpus(demand, hardware, &room->cores), wanted = load_cpus(demand, load);
    if (!demand->core_thousandths)
        return (Shortage){wanted > cpus ? SHORT_OF_CPUS : SHORT_OF_NOTHING, NULL, wanted, cpus};
    uint64_t to_split = split_core_for(room, demand->core_thousandths) < BITSET_SIZE ? 0 : demand->one_thread_per_core ? 1 : hardware->threads ?: MAX_THREADS_PER_CORE;
    return (Shortage){wanted + to_split > cpus ? SHORT_OF_CPUS : SHORT_OF_NOTHING, NULL,
                      wanted * WHOLE + demand->core_thousandths, cpus * WHOLE, true};
}

Shortage fit_shortage(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load)
{
    Bitset taken = {0};
    for (const ItemNeed *need = demand->needs; need < demand->needs + demand->need_count; need++) {
        Bitset matching = items_for(hardware, room, need);
        matching = bitset_without(&matching, &taken);
        uint64_t wanted = load_items(need, load), found = bitset_count(&matching);
        if (wanted > found)
            return need->thousandths < WHOLE ? short_of_part(hardware, room, need)
                                             : (Shortage){SHORT_OF_ITEMS, need, wanted, found};
        for (uint32_t i = 0; need + 1 < demand->needs + demand->need_count && wanted--; i++)
            bitset_add(&taken, i = bitset_next(&matching, i));
    }
    Shortage cpus = cpu_shortage(demand, hardware, room, load);
    if (cpus.lack != SHORT_OF_NOTHING)
        return cpus;
    uint64_t memory_mib = load_memory(demand, hardware, load);
    if (memory_mib > room->memory_mib)
        return (Shortage){SHORT_OF_MEMORY, NULL, memory_mib, room->memory_mib};
    if (nearness_is_enforced(demand, hardware))
        return nearness_search(demand, hardware, room, load, &(NearItems){0});
    bool whole_but_shared = demand->whole_nodes && !capacity_within(&hardware->total, room);
    return (Shortage){.lack = whole_but_shared ? SHORT_OF_WHOLE_NODE : SHORT_OF_NOTHING};
}

static char *noun_phrase(Arena *arena, const ItemNeed *need, const char *count, bool is_one)
{
    const char *memory =
        need->item_memory_mib ? format(arena, " with %s", format_size(arena, need->item_memory_mib)) : "";
    return format(arena, "%s %s%s%s%s", count,
                  !need->is_gpu ? need->map
                  : is_one      ? "GPU"
                                : "GPUs",
                  *need->type ? " of type " : "", need->type, memory);
}

char *need_describe(Arena *arena, const ItemNeed *need, uint64_t count)
{
    if (need->shards)
        return noun_phrase(arena, need,
                           format(arena, "%u shard%s of one", need->shards, plural(need->shards)), true);
    return noun_phrase(arena, need, format(arena, "%" PRIu64, count), count == 1);
}

const char *shortage_amount(Arena *arena, Shortage shortage, uint64_t amount)
{
    return shortage.lack == SHORT_OF_MEMORY
               ? format_size(arena, amount)
               : format_thousandths(arena, shortage.in_thousandths ? amount : amount * WHOLE);
}

const char *shortage_phrase(Arena *arena, Shortage shortage, uint64_t amount)
{
    const char *number = shortage_amount(arena, shortage, amount);
    if (shortage.lack == SHORT_OF_ITEMS)
        return shortage.in_thousandths
                   ? noun_phrase(arena, shortage.need, format(arena, "%s of a", number), true)
                   : need_describe(arena, shortage.need, amount);
    if (shortage.lack == SHORT_OF_MEMORY)
        return format(arena, "%s of memory", number);
    return format(arena, "%s CPU%s%s", number, plural(amount),
                  shortage.lack == SHORT_OF_NEAR_CPUS ? " next to its GPUs (binding is enforced)" : "");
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
    return format(arena, "asks for %s on one node; the most %sis %s",
                  shortage_phrase(arena, shortage, shortage.wanted), now ? "free " : "",
                  shortage_amount(arena, shortage, shortage.available));
}
