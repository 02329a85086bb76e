#include "core/mix.h"

#include <math.h>
#include <string.h>

/* A request counts for half after some 3,500 others. */
#define FADING 0.9998F
/* How much the GPUs that a whole run of one kind would leave count, beside those that the next could not use.
 */
#define STRANDED_WEIGHT 0.2F
/* As if this many requests for one GPU had been seen, and as many for all of a node's, so that a few early
 * ones do not break up whole cards and idle nodes. */
#define PRESUMED 4

/* A room, as far as the kinds can tell. */
typedef struct {
    uint64_t cpus, memory_mib;
    uint32_t gpus, all_gpus;
    uint32_t parts[MAX_SPLITS + 1];
    size_t part_count;
} Leftover;

static Bite bite_of(const Demand *demand, const Hardware *hardware, Load load, uint32_t each)
{
    return (Bite){(uint32_t)MIN(load_cpus(demand, load) * WHOLE + demand->core_thousandths, UINT32_MAX),
                  (uint32_t)MIN(load_memory(demand, hardware, load), UINT32_MAX),
                  (uint32_t)load_gpus(demand, load), each};
}

void mix_note(Mix *mix, const Demand *demand, const Job *job)
{
    static const Hardware any = {0};
    if (!job->expected_gpus || demand->whole_nodes)
        return;
    uint32_t nodes = MAX(job->expected_nodes, 1);
    Load even = {MAX((uint32_t)divide_up(demand->tasks, nodes), demand->least_tasks),
                 demand->job_need ? (uint32_t)divide_up(demand->job_need->count, nodes) : 0, true};
    Bite bite =
        bite_of(demand, &any, even, (uint32_t)MAX(job->expected_gpu_thousandths / job->expected_gpus, 1));
    if (!bite.gpus)
        return;
    size_t place = 0;
    bool known = false;
    for (size_t i = 0; i < mix->count; i++) {
        mix->weights[i] *= FADING;
        if (known)
            continue;
        known = memcmp(&mix->kinds[i], &bite, sizeof bite) == 0;
        place = known || mix->weights[i] < mix->weights[place] ? i : place;
    }
    place = known || mix->count == MIX_KINDS ? place : mix->count++;
    mix->kinds[place] = bite;
    mix->weights[place] = known ? mix->weights[place] + 1 : 1;
}

static float waste(const Mix *mix, const Leftover *left)
{
    float in_parts = 0, weights = 2 * PRESUMED;
    for (size_t i = 0; i < left->part_count; i++)
        in_parts += (float)left->parts[i];
    float free = (float)left->gpus * WHOLE + in_parts,
          sum = PRESUMED * (in_parts + (left->gpus == left->all_gpus ? 0 : free));
    for (size_t k = 0; free > 0 && k < mix->count; k++) {
        const Bite *kind = &mix->kinds[k];
        uint32_t usable = left->gpus >= kind->gpus ? left->gpus * WHOLE : 0,
                 by_gpus = left->gpus / MAX(kind->gpus, 1) * (WHOLE / kind->each);
        for (size_t i = 0; kind->each < WHOLE && i < left->part_count; i++) {
            usable += left->parts[i] >= kind->each ? left->parts[i] : 0;
            by_gpus += left->parts[i] / kind->each;
        }
        uint32_t by_rest = MIN((uint32_t)left->cpus / MAX(kind->cpus, 1),
                               (uint32_t)left->memory_mib / MAX(kind->memory_mib, 1));
        float for_one = by_rest ? (float)usable : 0,
              for_many = (float)MIN(by_gpus, by_rest) * (float)(kind->gpus * kind->each);
        sum += mix->weights[k] * (free - (1 - STRANDED_WEIGHT) * for_one - STRANDED_WEIGHT * for_many);
        weights += mix->weights[k];
    }
    return sum / weights;
}

static Leftover leftover_of(const Hardware *hardware, const Capacity *room)
{
    Bitset gpus = bitset_common(&room->items, &hardware->gpus),
           all = bitset_common(&hardware->total.items, &hardware->gpus);
    Leftover left = {(uint64_t)hardware_cpus(hardware, &room->cores) * WHOLE,
                     MIN(room->memory_mib, UINT32_MAX), bitset_count(&gpus), bitset_count(&all)};
    SPLITS_FOREACH (split, room) {
        if (split->slot < CORE_SLOT(0))
            left.parts[left.part_count++] = split->thousandths;
        else
            left.cpus += split->thousandths;
    }
    return left;
}

/* `from` is how much is left of the card that a part is taken of. */
static float waste_after(const Mix *mix, Leftover left, Bite bite, uint32_t from)
{
    left.cpus = minus_or_zero(left.cpus, bite.cpus);
    left.memory_mib = minus_or_zero(left.memory_mib, bite.memory_mib);
    left.gpus -= from == WHOLE ? MIN(bite.gpus, left.gpus) : 0;
    size_t at = 0;
    while (at < left.part_count && left.parts[at] != from)
        at++;
    left.part_count += at == left.part_count;
    left.parts[at] = from - bite.each;
    return waste(mix, &left);
}

int64_t mix_loss(const Mix *mix, const Demand *demand, const Hardware *hardware, const Capacity *room,
                 Load load, uint32_t *card)
{
    Leftover left = leftover_of(hardware, room);
    float before = waste(mix, &left), least = INFINITY;
    const ItemNeed *need = demand_split_need(demand);
    if (!need)
        return demand->whole_nodes
                   ? 0
                   : lroundf(waste_after(mix, left, bite_of(demand, hardware, load, WHOLE), WHOLE) - before);
    Bitset cards = items_for(hardware, room, need);
    uint32_t best = WHOLE + 1, last_share = 0, last_from = 0;
    BITSET_FOREACH (i, &cards) {
        uint32_t share = need_share(need, hardware->inventory->items[i]), from = capacity_amount(room, i);
        if (share == last_share && from == last_from)
            continue;
        float after = roundf(
            waste_after(mix, left, bite_of(demand, hardware, load, last_share = share), last_from = from));
        if (after < least || (after == least && from < best)) {
            least = after;
            best = from;
            *card = i;
        }
    }
    return lroundf(least - before);
}
