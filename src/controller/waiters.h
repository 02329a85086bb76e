/* Calls that cannot be answered until a job has changed. They last only as long as their link; commands ask
 * again. */
#pragma once

#include "controller/calls.h"

#define ALL_CALLS 0

/* Has the call served again at the job's next change. */
void waiters_add(Visit *visit, uint64_t job);
void waiters_wake(Controller *controller, uint64_t job);
void waiters_drop(Controller *controller, Peer *peer, uint64_t call);
