/* Making room for a job by stopping the fewest of those that it may pre-empt. */
#pragma once

#include "core/plan.h"

bool may_preempt_any(Terms terms);
/* Does nothing if that would not let it start, or if it can once the jobs that are ending have gone. Returns
 * whether it now only has to wait for those. */
bool preempt_for(Workload *workload, const Ticket *ticket, Millis now);
