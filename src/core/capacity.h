/* Some of one node: cores, items and memory. A core or an item may be there only in part. */
#pragma once

#include "base/bitset.h"
#include "base/bounds.h"

/* Items and cores are numbered together as slots, the items first. */
#define CORE_SLOT(core) (BITSET_SIZE + (core))
/* The rest of any further one is not given out. */
#define MAX_SPLITS 24

typedef struct {
    uint16_t slot, thousandths;
} Split;

typedef struct {
    Bitset cores, items; /* the whole ones, as indexes into the inventory */
    uint64_t memory_mib;
    size_t split_count;
    Split splits[MAX_SPLITS];
} Capacity;

#define SPLITS_FOREACH(split, capacity)                                                                      \
    for (const Split *(split) = (capacity)->splits; (split) < (capacity)->splits + (capacity)->split_count;  \
         (split)++)

/* In thousandths. */
uint32_t capacity_amount(const Capacity *capacity, uint32_t slot);
void capacity_set(Capacity *capacity, uint32_t slot, uint32_t thousandths);

/* It leaves out the parts that it has no place for, so what is in use is subtracted from the whole, not
 * summed. */
void capacity_add(Capacity *capacity, const Capacity *more);
void capacity_subtract(Capacity *capacity, const Capacity *less);
/* Leaves only what `bound` has too. */
void capacity_limit(Capacity *capacity, const Capacity *bound);
bool capacity_within(const Capacity *part, const Capacity *whole);
/* With the whole of everything that it has a part of. */
Capacity capacity_rounded_up(const Capacity *capacity);
