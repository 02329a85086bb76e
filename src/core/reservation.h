/* Saving resources for a job that has to wait, so that younger jobs cannot starve it. */
#pragma once

#include "core/placement.h"
#include "core/workload.h"

/* Finds where and when a job will fit soonest, if jobs end at their limits, and promises it those resources.
 * It takes busy ones where it can, leaving the free ones to other jobs. False if it would not fit even with
 * all of them gone. `start` is NEVER if that depends on a job with no limit. */
bool reserve(Workload *workload, const Queue *queue, const Demand *demand, uint64_t job, Millis *start);

/* The same, with no promise. `start` is 0 if it fits now, and the placement is empty if none can be foreseen.
 */
Placement foresee(Arena *arena, const Workload *workload, const Queue *queue, const Demand *demand,
                  Millis *start);

void reservations_clear(const Cluster *cluster);
