/* A node's room in a few numbers, so that thousands of nodes can be passed over without a closer look. */
#pragma once

#include "core/fit.h"

/* It may flatter the room, but never understates it. */
typedef struct {
    uint32_t memory_mib;
    uint32_t cpus; /* these two in thousandths */
    uint32_t gpus; /* the whole ones or, if there are none, the largest part of one */
} Vacancy;

Vacancy vacancy_of(const Hardware *hardware, const Capacity *room);
/* No room with less can take that load. */
Vacancy vacancy_needed(const Demand *demand, Load load);

static inline bool vacancy_covers(Vacancy has, Vacancy needed)
{
    return (has.gpus >= needed.gpus) & (has.cpus >= needed.cpus) & (has.memory_mib >= needed.memory_mib);
}
