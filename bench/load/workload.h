/* The machines and the jobs that the benchmarks make up. The same numbers always give the same ones. */
#pragma once

#include "base/message.h"
#include "call.pb-c.h"

#define USERS 1000

/* With 64 cores and 8 GPUs, each linked to the others. */
Machine *made_up_machine(Arena *arena, size_t number);
Identity *made_up_user(Arena *arena, uint64_t job);
/* Each user has four of 54 shapes, eight time limits, and a script and an environment. Every job has its own
 * arguments. */
Submission *made_up_submission(Arena *arena, uint64_t job);
