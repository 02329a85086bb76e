#include "core/pick.h"

#include "base/bounds.h"
#include "core/nearness.h"

#include <string.h>

typedef struct {
    const Demand *demand;
    const Hardware *hardware;
    const Capacity *room;
    uint64_t cpus;
} Picking;

/* How good a set of items is: earlier entries count for more, and more is better. */
enum {
    BANDWIDTH,
    NEIGHBOURS,
    NEAR_CPUS,
    TIGHTNESS,
    MERITS
};
typedef struct {
    int64_t of[MERITS];
} Merit;

static bool is_better(Merit a, Merit b)
{
    for (size_t i = 0; i < MERITS; i++)
        if (a.of[i] != b.of[i])
            return a.of[i] > b.of[i];
    return false;
}

static bool are_neighbours(const Hardware *hardware, uint32_t a, uint32_t b)
{
    return bitset_overlap(&hardware->near[a], &hardware->near[b]);
}

/* Adds what the ties between `item` and the members of `set` are worth. */
static void add_ties(const Hardware *hardware, const Bitset *set, uint32_t item, Merit *merit)
{
    BITSET_FOREACH (member, set) {
        merit->of[BANDWIDTH] +=
            hardware->bandwidths ? hardware->bandwidths[member * hardware->inventory->n_items + item] : 0;
        merit->of[NEIGHBOURS] += are_neighbours(hardware, member, item);
    }
}

/* Grows a set from `seed`, always by the item with the best ties to it. */
static Bitset grow_set(const Picking *picking, Bitset left, uint32_t seed, uint64_t count, Merit *merit)
{
    const Hardware *hardware = picking->hardware;
    Bitset set = {0};
    *merit = (Merit){0};
    for (uint32_t next = seed; count--;) {
        add_ties(hardware, &set, next, merit);
        bitset_add(&set, next);
        bitset_remove(&left, next);
        Merit best = {{-1}};
        BITSET_FOREACH (item, &left) {
            Merit ties = {0};
            add_ties(hardware, &set, item, &ties);
            if (is_better(ties, best)) {
                best = ties;
                next = item;
            }
        }
    }
    Bitset near = cores_near(hardware, &set);
    Bitset free_and_near = bitset_common(&near, &picking->room->cores);
    merit->of[NEAR_CPUS] =
        (int64_t)MIN(usable_cpus(picking->demand, hardware, &free_and_near), picking->cpus);

    /* The fewer ties to free items it cuts, the better the sets that are left. */
    Merit cut = {0};
    BITSET_FOREACH (item, &left)
        add_ties(hardware, &set, item, &cut);
    merit->of[TIGHTNESS] = -cut.of[BANDWIDTH] - cut.of[NEIGHBOURS];
    return set;
}

/* Trying every seed is for machines with tens of items, not hundreds. */
#define MAX_SEEDS 32

static Bitset best_items(const Picking *picking, const Bitset *matching, uint64_t count)
{
    Bitset best_set = {0};
    Merit best = {{-1}};
    size_t seeds = 0;
    BITSET_FOREACH (seed, matching) {
        Merit merit;
        Bitset set = grow_set(picking, *matching, seed, count, &merit);
        if (is_better(merit, best)) {
            best = merit;
            best_set = set;
        }
        if (++seeds == MAX_SEEDS)
            break;
    }
    return best_set;
}

/* For each core, how many free items could have used it. The least wanted go first, so that those keep
 * theirs. */
static void count_suitors(const Hardware *hardware, const Bitset *cores, const Bitset *free_items,
                          uint16_t *suitors)
{
    memset(suitors, 0, hardware->inventory->n_cores * sizeof *suitors);
    BITSET_FOREACH (item, free_items) {
        Bitset wanted = bitset_common(&hardware->near[item], cores);
        BITSET_FOREACH (core, &wanted)
            suitors[core]++;
    }
}

static uint32_t least_wanted_core(const Hardware *hardware, const Bitset *cores, const uint16_t *suitors)
{
    uint32_t best = bitset_next(cores, 0);
    if (hardware->all_near)
        return best;
    BITSET_FOREACH (core, cores)
        best = suitors[core] < suitors[best] ? core : best;
    return best;
}

/* The items take turns to get a core next to them; far cores come last. */
static Bitset pick_cores(const Picking *picking, const Bitset *items, const Bitset *free_items)
{
    const Hardware *hardware = picking->hardware;
    Bitset picked = {0}, left = picking->room->cores, near_any = cores_near(hardware, items);
    uint32_t served[BITSET_SIZE];
    uint16_t suitors[BITSET_SIZE];
    memset(served, 0, hardware->inventory->n_items * sizeof *served);
    count_suitors(hardware, &left, free_items, suitors);
    for (uint64_t cpus = 0; cpus < picking->cpus;) {
        Bitset choice = left;
        if (bitset_count(items) && bitset_overlap(&near_any, &left)) {
            uint32_t neediest = BITSET_SIZE;
            BITSET_FOREACH (item, items)
                if (bitset_overlap(&hardware->near[item], &left) &&
                    (neediest == BITSET_SIZE || served[item] < served[neediest]))
                    neediest = item;
            choice = bitset_common(&hardware->near[neediest], &left);
        }
        uint32_t core = least_wanted_core(hardware, &choice, suitors);
        bitset_add(&picked, core);
        bitset_remove(&left, core);
        cpus += picking->demand->one_thread_per_core ? 1 : hardware->inventory->cores[core]->threads;

        /* A core that several items share is worth less to each. */
        uint32_t sharers = 0;
        BITSET_FOREACH (item, items)
            sharers += bitset_has(&hardware->near[item], core);
        BITSET_FOREACH (item, items)
            served[item] += bitset_has(&hardware->near[item], core) ? WHOLE / MAX(sharers, 1) : 0;
    }
    return picked;
}

/* Types can overlap ("a100" and "80gb"), and then only the order that fit_shortage tried is sure to work. */
static Bitset first_items(const Bitset *matching, uint64_t count)
{
    Bitset set = {0};
    BITSET_FOREACH (item, matching)
        if (bitset_count(&set) < count)
            bitset_add(&set, item);
    return set;
}

/* Other maps are granted in the site's order. */
static bool has_free_choice(const Demand *demand, size_t need)
{
    for (size_t later = need + 1; later < demand->need_count; later++)
        if (equal(demand->needs[later].map, RESOURCE_GPU))
            return false;
    return equal(demand->needs[need].map, RESOURCE_GPU);
}

Bitset pick_items(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load)
{
    Picking picking = {demand, hardware, room, load_cpus(demand, load)};
    Bitset picked = {0};
    for (size_t i = 0; i < demand->need_count; i++) {
        Bitset matching = items_for(hardware, room, &demand->needs[i]);
        matching = bitset_without(&matching, &picked);
        uint64_t count = load_items(&demand->needs[i], load);
        Bitset items = has_free_choice(demand, i) ? best_items(&picking, &matching, count)
                                                  : first_items(&matching, count);
        picked = bitset_union(&picked, &items);
    }
    return picked;
}

/* The best of all if those will do, else the best beside some cores that will, else any that will. */
static Bitset pick_near_items(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load)
{
    NearItems near;
    nearness_search(demand, hardware, room, load, &near);
    const Capacity rooms[] = {*room, {.cores = room->cores, .items = near.among}};
    for (size_t i = 0; i < LENGTH(rooms); i++) {
        Bitset items = pick_items(demand, hardware, &rooms[i], load);
        if (nearness_shortage(demand, hardware, room, load, &items).lack == SHORT_OF_NOTHING)
            return items;
    }
    return near.example;
}

/* The room with no other GPU than the one that is best to take a part of: by the mix, among those with near
 * cores. */
static Capacity with_best_card(const Mix *mix, const Demand *demand, const Hardware *hardware,
                               const Capacity *room, Load load)
{
    Bitset cards = items_for(hardware, room, demand_split_need(demand));
    Capacity bare = *room;
    BITSET_FOREACH (gpu, &hardware->gpus)
        capacity_set(&bare, gpu, 0);
    Capacity near = bare;
    BITSET_FOREACH (card, &cards) {
        Bitset cores = bitset_common(&hardware->near[card], &room->cores);
        if (demand->nearness == NEARNESS__IGNORED ||
            usable_cpus(demand, hardware, &cores) >= load_cpus(demand, load))
            capacity_set(&near, card, capacity_amount(room, card));
    }
    uint32_t card = 0;
    mix_loss(mix, demand, hardware, fits(demand, hardware, &near, load) ? &near : room, load, &card);
    capacity_set(&bare, card, WHOLE);
    return fits(demand, hardware, &bare, load) ? bare : *room;
}

static void split_up(const Demand *demand, const Hardware *hardware, const Capacity *room, Capacity *picked)
{
    const ItemNeed *need = demand_split_need(demand);
    if (need) {
        Bitset gpus = bitset_common(&picked->items, &hardware->gpus);
        BITSET_FOREACH (card, &gpus)
            capacity_set(picked, card, need_share(need, hardware->inventory->items[card]));
    }
    if (!demand->core_thousandths)
        return;
    Bitset left = bitset_without(&room->cores, &picked->cores);
    uint32_t core = split_core_for(room, demand->core_thousandths);
    core = core < BITSET_SIZE ? core : bitset_next(&left, 0);
    if (core < BITSET_SIZE)
        capacity_set(picked, CORE_SLOT(core), demand->core_thousandths);
}

Capacity pick(const Mix *mix, const Demand *demand, const Hardware *hardware, const Capacity *room, Load load)
{
    if (demand->whole_nodes)
        return hardware->total;
    bool enforced = nearness_is_enforced(demand, hardware);
    Capacity choice = demand_split_need(demand) && load_gpus(demand, load)
                          ? with_best_card(mix, demand, hardware, room, load)
                          : *room;
    Capacity picked = {.items = (enforced ? pick_near_items : pick_items)(demand, hardware, &choice, load),
                       .memory_mib = load_memory(demand, hardware, load)};
    Bitset left = bitset_without(&room->items, &picked.items),
           attracting = items_that_attract(hardware, &picked.items);
    picked.cores =
        pick_cores(&(Picking){demand, hardware, room, load_cpus(demand, load)}, &attracting, &left);
    if (enforced && demand->nearness == NEARNESS__ENFORCED)
        reach_items(hardware, &picked.items, &room->cores, &picked.cores);
    split_up(demand, hardware, room, &picked);
    return picked;
}
