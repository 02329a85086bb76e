#include "core/nearness.h"

#include "base/units.h"

/* Every choice among this many groups is tried; any further ones are added in order. */
#define COMBINED_GROUPS 8

bool nearness_is_enforced(const Demand *demand, const Hardware *hardware)
{
    if (!demand->need_count || demand->whole_nodes || demand->nearness == NEARNESS__IGNORED)
        return false;
    BITSET_FOREACH (item, &hardware->masked)
        for (size_t i = 0; i < demand->need_count; i++)
            if (item_matches(hardware->inventory->items[item], demand->needs[i].map, demand->needs[i].type))
                return true;
    return demand->nearness == NEARNESS__ENFORCED;
}

Bitset items_that_attract(const Hardware *hardware, const Bitset *items)
{
    Bitset attracting = bitset_union(&hardware->gpus, &hardware->masked);
    return bitset_overlap(&attracting, items) ? bitset_common(&attracting, items) : *items;
}

Bitset cores_near(const Hardware *hardware, const Bitset *items)
{
    Bitset near = {0}, attracting = items_that_attract(hardware, items);
    BITSET_FOREACH (item, &attracting)
        near = bitset_union(&near, &hardware->near[item]);
    return bitset_count(items) ? near : hardware->total.cores;
}

void reach_items(const Hardware *hardware, const Bitset *items, const Bitset *spare, Bitset *cores)
{
    BITSET_FOREACH (item, items) {
        if (bitset_overlap(&hardware->near[item], cores))
            continue;
        Bitset choice = bitset_common(&hardware->near[item], spare);
        uint32_t best = 0, most = 0;
        BITSET_FOREACH (core, &choice) {
            uint32_t reached = 0;
            BITSET_FOREACH (other, items)
                reached += bitset_has(&hardware->near[other], core);
            best = reached > most ? core : best;
            most = MAX(most, reached);
        }
        if (most)
            bitset_add(cores, best);
    }
}

/* Counted at the most tasks that a node can get, so that more tasks never fit where fewer do not. */
static uint64_t cores_asked_for(const Demand *demand, const Hardware *hardware, Load load)
{
    uint32_t most =
        demand->tasks ? MIN(demand->most_tasks, demand->tasks - demand->min_nodes + 1) : demand->most_tasks;
    load.tasks = MAX(load.tasks, most);
    return divide_up(load_cpus(demand, load),
                     demand->one_thread_per_core ? 1 : hardware->inventory->cores[0]->threads);
}

Shortage nearness_shortage(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load,
                           const Bitset *items)
{
    Bitset near = cores_near(hardware, items), reaching = {0};
    near = bitset_common(&near, &room->cores);
    uint32_t cpus = usable_cpus(demand, hardware, &near);
    BITSET_FOREACH (item, items)
        cpus = bitset_overlap(&hardware->near[item], &near) ? cpus : 0;
    if (cpus < load_cpus(demand, load))
        return (Shortage){SHORT_OF_NEAR_CPUS, NULL, load_cpus(demand, load), cpus};
    reach_items(hardware, items, &near, &reaching);
    uint64_t asked = cores_asked_for(demand, hardware, load);
    if (demand->nearness == NEARNESS__ENFORCED && bitset_count(&reaching) > asked)
        return (Shortage){SHORT_OF_CORES_TO_REACH, NULL, bitset_count(&reaching), asked};
    return (Shortage){.lack = SHORT_OF_NOTHING};
}

/* Free items that lie beside the same cores. */
typedef struct {
    Bitset *items;
    size_t count;
} Groups;

static Groups group_items(Arena *arena, const Demand *demand, const Hardware *hardware, const Capacity *room)
{
    Bitset left = {0};
    for (size_t i = 0; i < demand->need_count; i++) {
        Bitset matching = items_for(hardware, room, &demand->needs[i]);
        left = bitset_union(&left, &matching);
    }
    Groups groups = {0};
    BITSET_FOREACH (first, &left) {
        Bitset group = {0};
        BITSET_FOREACH (item, &left)
            if (memcmp(&hardware->near[item], &hardware->near[first], sizeof(Bitset)) == 0)
                bitset_add(&group, item);
        left = bitset_without(&left, &group);
        if (bitset_overlap(&hardware->near[first], &room->cores))
            APPEND(arena, groups.items, groups.count, group);
    }
    return groups;
}

/* Takes what the load needs out of `found->among`, first one item from each group that has none taken. */
static bool take_example(const Demand *demand, const Hardware *hardware, Groups groups, Load load,
                         NearItems *found)
{
    for (const ItemNeed *need = demand->needs; need < demand->needs + demand->need_count; need++) {
        Bitset left = bitset_without(&found->among, &found->example);
        left = items_matching(hardware, &left, need);
        if (load_items(need, load) > bitset_count(&left))
            return false;
        for (uint64_t wanted = load_items(need, load); wanted; wanted--) {
            Bitset choice = left;
            for (size_t i = groups.count; i--;)
                if (bitset_overlap(&groups.items[i], &left) &&
                    !bitset_overlap(&groups.items[i], &found->example))
                    choice = bitset_common(&groups.items[i], &left);
            uint32_t item = bitset_next(&choice, 0);
            bitset_add(&found->example, item);
            bitset_remove(&left, item);
        }
    }
    return true;
}

bool nearness_is_possible(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load)
{
    if (hardware->all_near)
        return true;
    if (demand->need_count == 1) { /* nearly always, the items beside one set of cores will do */
        Bitset items = items_for(hardware, room, demand->needs);
        BITSET_FOREACH (first, &items) {
            uint64_t alike = 0;
            BITSET_FOREACH (item, &items)
                alike += memcmp(&hardware->near[item], &hardware->near[first], sizeof(Bitset)) == 0;
            Bitset cores = bitset_common(&hardware->near[first], &room->cores);
            if (alike >= load_items(demand->needs, load) &&
                usable_cpus(demand, hardware, &cores) >= MAX(load_cpus(demand, load), 1))
                return true;
        }
        if (load_items(demand->needs, load) == 1)
            return false;
    }
    return nearness_search(demand, hardware, room, load, &(NearItems){0}).lack != SHORT_OF_NEAR_CPUS;
}

static bool is_closer(Shortage a, Shortage b)
{
    return (COMPARE(a.lack, b.lack) ?: COMPARE(a.available, b.available) ?: COMPARE(b.wanted, a.wanted)) > 0;
}

Shortage nearness_search(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load,
                         NearItems *found)
{
    SCRATCH(scratch);
    Groups groups = group_items(&scratch, demand, hardware, room);
    size_t combined = MIN(groups.count, COMBINED_GROUPS);
    Shortage closest = {SHORT_OF_NEAR_CPUS, NULL, load_cpus(demand, load), 0};
    for (size_t size = 1; size <= groups.count; size++) {
        for (unsigned choice = 0; choice < 1U << combined; choice++) {
            size_t chosen = (size_t)__builtin_popcount(choice);
            if (chosen > size || combined + size - chosen > groups.count)
                continue;
            *found = (NearItems){0};
            for (size_t i = 0; i < combined + size - chosen; i++)
                if (i >= combined || choice >> i & 1)
                    found->among = bitset_union(&found->among, &groups.items[i]);
            if (!take_example(demand, hardware, groups, load, found))
                continue;
            Shortage shortage = nearness_shortage(demand, hardware, room, load, &found->example);
            if (shortage.lack == SHORT_OF_NOTHING)
                return shortage;
            closest = is_closer(shortage, closest) ? shortage : closest;
        }
    }
    return closest;
}
