/* The smallest change to a waiting job's request that would start it now. */
#pragma once

#include "core/workload.h"

/* Adds it in words and as an amendment without a filter, if there is one. */
void advise(Arena *arena, const Workload *workload, const LiveJob *job, Millis now, Diagnosis *diagnosis);
