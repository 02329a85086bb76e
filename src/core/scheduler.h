/* The queue policy: in the order of job_order, and a later job only on what those ahead will not need. */
#pragma once

#include "core/workload.h"

/* Starts what can start. It does a bounded amount of work, and returns true if there is more. */
bool schedule(Workload *workload, Millis now);

/* Why a pending job has not started. Unless `why` is NULL, it gets the reason in words. */
WaitReason explain_wait(const Workload *workload, const LiveJob *job, Millis now, Error *why);

/* When a pending job should start if jobs end at their limits; 0 if that is not known. */
Millis expected_start(const LiveJob *job, Millis now);
