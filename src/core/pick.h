/* Which of a node's items and cores a job gets: the best-linked GPUs, then the cores next to them. */
#pragma once

#include "core/fit.h"
#include "core/mix.h"

/* The load must fit. */
Capacity pick(const Mix *mix, const Demand *demand, const Hardware *hardware, const Capacity *room,
              Load load);

/* Only the items, however many cores there are. */
Bitset pick_items(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load);
