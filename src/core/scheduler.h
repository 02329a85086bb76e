/* The queue policy: oldest first, and a younger job only on what the older ones will not need. */
#pragma once

#include "core/workload.h"

/* Starts what can start. It does a bounded amount of work, and returns true if there is more. */
bool schedule(Workload *workload, Millis now);

/* Why a pending job has not started. Unless `why` is NULL, it gets the reason in words. */
WaitReason explain_wait(const Workload *workload, const LiveJob *job, Error *why);
