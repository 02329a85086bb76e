/* Calls that are answered when a job ends. They last only as long as their link; commands ask again. */
#pragma once

#include "controller/state.h"

#define ALL_CALLS 0

void waiters_add(Controller *controller, Peer *peer, uint64_t call, uint64_t job);
void waiters_answer(Controller *controller, Job *job);
void waiters_drop(Controller *controller, Peer *peer, uint64_t call);
