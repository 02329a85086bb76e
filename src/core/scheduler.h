/* The queue policy. Jobs are tried in the order of their ranks. The foremost that cannot start are promised a
 * time and a place, and a later one starts only if it delays none of those. */
#pragma once

#include "core/workload.h"

/* Starts what can start. It does a bounded amount of work, and returns when it has more to do. */
Millis schedule(Workload *workload, Millis now);
/* The same with fair shares and the plan brought up to date, as any change to a job would bring them. */
void schedule_afresh(Workload *workload, Millis now);
