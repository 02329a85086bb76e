/* What a job's share of a node has left for another step, and which of it the step gets. */
#pragma once

#include "base/cpus.h"
#include "core/fit.h"
#include "core/workload.h"

typedef struct {
    const Holding *holding;
    uint32_t share;
    Cpus cpus;
    bool *booked; /* for each of `cpus` */
    uint32_t free_cpus;
    Bitset items;  /* all that the job has, if only in part */
    Capacity room; /* its cores are all of the share's */
    uint32_t busy_tasks;
} StepRoom;

/* With nothing booked. The share must not have been released. */
StepRoom step_room_of(Arena *arena, const LiveJob *job, uint32_t share);

void step_room_subtract(StepRoom *room, const Step *step, const StepShare *share);

/* The load's items and memory, and `cpus` of the CPUs, must be free. */
StepShare *step_room_pick(Arena *arena, const StepRoom *room, const Demand *demand, Load load, uint32_t cpus);
