/* The order of waiting jobs. All of them age alike, so a job's place can be kept as the time at which a job
 * with nothing for or against it would have had to come. */
#pragma once

#include "base/units.h"

#define POINT SECONDS(60)

typedef struct {
    uint16_t tier;   /* those that can be pre-empted come after those that can pre-empt them */
    uint16_t choice; /* of the job's queues */
    uint32_t task;
    Millis time;
    uint64_t job;
} Rank;

static inline bool rank_precedes(Rank a, Rank b)
{
    return (COMPARE(a.tier, b.tier) ?: COMPARE(a.time, b.time) ?: COMPARE(a.job, b.job) ?: COMPARE(a.task, b.task) ?: COMPARE(a.choice, b.choice)) < 0;
}
