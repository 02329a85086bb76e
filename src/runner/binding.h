/* Which of a step's CPUs and GPUs on this node each of its tasks gets. */
#pragma once

#include "base/cpus.h"
#include "base/protocol.h"

typedef struct {
    Cpus cpus;
    Bitset gpus; /* positions among the job's items */
} TaskBinding;

/* One for each of the share's tasks. `cpus` are the job's. */
MUST_CHECK TaskBinding *bind_tasks(Arena *arena, const Launch *launch, Cpus cpus, const Step *step,
                                   const StepShare *share, const Binding *rules, Error *error);
