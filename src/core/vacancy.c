#include "core/vacancy.h"

static uint32_t capped(uint64_t amount)
{
    return (uint32_t)MIN(amount, UINT32_MAX);
}

Vacancy vacancy_of(const Hardware *hardware, const Capacity *room)
{
    Bitset gpus = bitset_common(&room->items, &hardware->gpus);
    Vacancy vacancy = {capped(room->memory_mib), hardware_cpus(hardware, &room->cores) * WHOLE,
                       bitset_count(&gpus) * WHOLE};
    uint32_t largest_core = 0;
    SPLITS_FOREACH (split, room) {
        uint32_t *largest = split->slot < CORE_SLOT(0) ? &vacancy.gpus : &largest_core;
        *largest = MAX(*largest, split->thousandths);
    }
    vacancy.cpus += largest_core;
    return vacancy;
}

Vacancy vacancy_needed(const Demand *demand, Load load)
{
    static const Hardware smallest = {0};
    const ItemNeed *split = demand_split_need(demand);
    return (Vacancy){capped(load_memory(demand, &smallest, load)),
                     capped(load_cpus(demand, load) * WHOLE + demand->core_thousandths),
                     capped(load_gpus(demand, load) * (split ? split->thousandths : WHOLE))};
}
