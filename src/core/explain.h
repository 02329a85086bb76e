/* Why a pending job has not started, by the same tests that would start it. */
#pragma once

#include "core/workload.h"

/* Unless `why` is NULL, it gets the reason in words. */
WaitReason explain_wait(const Workload *workload, const LiveJob *job, Millis now, Error *why);
/* The job must be ready to start. This is as of now, whereas a long queue's order may lag behind fair shares.
 */
Priority explain_priority(const Workload *workload, const LiveJob *job, Millis now);
/* Adds what each node lacks, and who is ahead there. */
void explain_nodes(Arena *arena, const Workload *workload, const LiveJob *job, Millis now,
                   Diagnosis *diagnosis);
/* What of the node is given to no job although the rest is, and why; or "". */
const char *explain_withheld(Arena *arena, const Node *node);
