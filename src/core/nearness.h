/* Finding GPUs and cores such that every core is near one of the GPUs, and every GPU near one of the cores.
 */
#pragma once

#include "core/fit.h"

/* By the job, or by the masks of the items that it asks for. */
bool nearness_is_enforced(const Demand *demand, const Hardware *hardware);

typedef struct {
    Bitset example; /* items that would do */
    Bitset among;   /* the free ones that lie beside the same cores */
} NearItems;

/* `room` must have enough items and CPUs, nearness aside. */
Shortage nearness_search(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load,
                         NearItems *found);

/* Whether that search would find cores enough. */
bool nearness_is_possible(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load);
/* What `items` lack of it. */
Shortage nearness_shortage(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load,
                           const Bitset *items);

/* Those that have a say in which cores a job gets: GPUs and masked items, if there are any. */
Bitset items_that_attract(const Hardware *hardware, const Bitset *items);
Bitset cores_near(const Hardware *hardware, const Bitset *items);

/* Adds to `cores`, from `spare`, until each item that can have a core next to it has one. */
void reach_items(const Hardware *hardware, const Bitset *items, const Bitset *spare, Bitset *cores);
