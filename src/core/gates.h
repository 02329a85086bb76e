/* What keeps a pending job out of the lines: a hold, its dependencies, and its time to begin. */
#pragma once

#include "core/workload.h"

/* Looks at every job that has changed or whose alarm has come. It lets in those that are ready, and ends
 * those that can never be. */
void gates_review(Workload *workload, Millis now);

/* When the next alarm is. */
Millis gates_next_alarm(const Workload *workload);

/* NOT_WAITING if nothing keeps it out. Unless `why` is NULL, it gets the reason in words. */
WaitReason gate_of(const Job *job, Millis now, Error *why);

/* The last moment at which it can start and still meet its deadline; NEVER without one. */
Millis latest_start(const Request *request);

/* For a function that returns a WaitReason and has a `why` that may be NULL. */
#define BECAUSE(reason, ...)                                                                                 \
    (why ? error_set(why, REFUSAL__ACCEPTED, __VA_ARGS__) : (void)0, WAIT_REASON__##reason)
