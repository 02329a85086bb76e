/* Whether some of a job fits in some of a node, and if not, what is short. */
#pragma once

#include "core/demand.h"
#include "core/hardware.h"

/* What one node is given of the things that are divided among a job's nodes. */
typedef struct {
    uint32_t tasks;
    uint32_t job_items;
    bool is_first; /* the node is the job's first */
} Load;

/* In the order in which they are tested. */
typedef enum {
    SHORT_OF_ITEMS,
    SHORT_OF_CPUS,
    SHORT_OF_MEMORY,
    SHORT_OF_NEAR_CPUS,
    SHORT_OF_CORES_TO_REACH, /* too few are asked for to have one beside each GPU */
    SHORT_OF_WHOLE_NODE,
    SHORT_OF_NOTHING
} Lack;

typedef struct {
    Lack lack;
    const ItemNeed *need;
    uint64_t wanted, available;
    bool in_thousandths;
} Shortage;

Shortage fit_shortage(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load);

static inline bool fits(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load)
{
    return fit_shortage(demand, hardware, room, load).lack == SHORT_OF_NOTHING;
}

/* "asks for 5 GPUs on one node; the most is 4" */
char *shortage_describe(Arena *arena, Shortage shortage, bool now);

/* An amount of what is short, bare and with its noun: "4G", "4G of memory". */
const char *shortage_amount(Arena *arena, Shortage shortage, uint64_t amount);
const char *shortage_phrase(Arena *arena, Shortage shortage, uint64_t amount);
/* "5 GPUs", "1 GPU of type a100" */
char *need_describe(Arena *arena, const ItemNeed *need, uint64_t count);

uint64_t load_items(const ItemNeed *need, Load load);
uint64_t load_gpus(const Demand *demand, Load load);
uint64_t load_cpus(const Demand *demand, Load load);
uint64_t load_memory(const Demand *demand, const Hardware *hardware, Load load);
uint32_t usable_cpus(const Demand *demand, const Hardware *hardware, const Bitset *cores);
/* The thousandths of that item that the need comes to; 0 if the item will not do. */
uint32_t need_share(const ItemNeed *need, const Item *item);
Bitset items_matching(const Hardware *hardware, const Bitset *among, const ItemNeed *need);
/* Those of which the room has enough for the need, be it only a part. */
Bitset items_for(const Hardware *hardware, const Capacity *room, const ItemNeed *need);
/* Among the cores of which only a part is left, the one with the least that is enough; or BITSET_SIZE. */
uint32_t split_core_for(const Capacity *room, uint32_t thousandths);
