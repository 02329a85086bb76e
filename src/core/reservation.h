/* Saving resources for a job that has to wait, so that younger jobs cannot starve it. */
#pragma once

#include "core/workload.h"

/* Finds where the line's first job will fit soonest, if jobs end at their limits, and promises it
 * those resources. It takes busy ones where it can, leaving the free ones to other jobs. False if it
 * would not fit even with all of them gone. */
bool reserve(Workload *workload, const Queue *queue, const Line *line);

void reservations_clear(const Cluster *cluster);
