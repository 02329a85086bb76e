#include "core/capacity.h"

#include "base/units.h"

static Bitset *wholes_for(const Capacity *capacity, uint32_t slot)
{
    return (Bitset *)(slot < BITSET_SIZE ? &capacity->items : &capacity->cores);
}

uint32_t capacity_amount(const Capacity *capacity, uint32_t slot)
{
    SPLITS_FOREACH (split, capacity)
        if (split->slot == slot)
            return split->thousandths;
    return bitset_has(wholes_for(capacity, slot), slot % BITSET_SIZE) ? WHOLE : 0;
}

void capacity_set(Capacity *capacity, uint32_t slot, uint32_t thousandths)
{
    (thousandths >= WHOLE ? bitset_add : bitset_remove)(wholes_for(capacity, slot), slot % BITSET_SIZE);
    for (size_t i = 0; i < capacity->split_count; i++)
        if (capacity->splits[i].slot == slot)
            capacity->splits[i] = capacity->splits[--capacity->split_count];
    if (thousandths && thousandths < WHOLE && capacity->split_count < MAX_SPLITS)
        capacity->splits[capacity->split_count++] = (Split){(uint16_t)slot, (uint16_t)thousandths};
}

typedef uint64_t Arithmetic(uint64_t a, uint64_t b);
typedef Bitset SetOperation(const Bitset *a, const Bitset *b);

static uint64_t sum(uint64_t a, uint64_t b)
{
    return a + b;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return MIN(a, b);
}

static inline void combine(Capacity *own, const Capacity *other, SetOperation *on_wholes,
                           Arithmetic *on_amounts)
{
    Split results[2 * MAX_SPLITS];
    size_t count = 0;
    for (; count < own->split_count + other->split_count; count++) {
        uint16_t slot =
            count < own->split_count ? own->splits[count].slot : other->splits[count - own->split_count].slot;
        results[count] =
            (Split){slot, (uint16_t)on_amounts(capacity_amount(own, slot), capacity_amount(other, slot))};
    }
    own->cores = on_wholes(&own->cores, &other->cores);
    own->items = on_wholes(&own->items, &other->items);
    own->memory_mib = on_amounts(own->memory_mib, other->memory_mib);
    own->split_count = 0;
    for (size_t i = 0; i < count; i++)
        capacity_set(own, results[i].slot, results[i].thousandths);
}

void capacity_add(Capacity *capacity, const Capacity *more)
{
    combine(capacity, more, bitset_union, sum);
}

void capacity_subtract(Capacity *capacity, const Capacity *less)
{
    combine(capacity, less, bitset_without, minus_or_zero);
}

void capacity_limit(Capacity *capacity, const Capacity *bound)
{
    combine(capacity, bound, bitset_common, least);
}

bool capacity_within(const Capacity *part, const Capacity *whole)
{
    SPLITS_FOREACH (split, part)
        if (split->thousandths > capacity_amount(whole, split->slot))
            return false;
    return bitset_within(&part->cores, &whole->cores) && bitset_within(&part->items, &whole->items) &&
           part->memory_mib <= whole->memory_mib;
}

Capacity capacity_rounded_up(const Capacity *capacity)
{
    Capacity rounded = {capacity->cores, capacity->items, capacity->memory_mib};
    SPLITS_FOREACH (split, capacity)
        capacity_set(&rounded, split->slot, WHOLE);
    return rounded;
}
