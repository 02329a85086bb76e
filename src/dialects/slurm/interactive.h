/* The job that salloc, or an srun outside any job, asks for and attends. */
#pragma once

#include "client/errand.h"
#include "dialects/slurm/wishes.h"

typedef struct {
    uint64_t id;
    const Reply *reply; /* with the job, once it is ready */
    Errand *attendance; /* answered when the job is stopped; NULL with --no-shell */
} Allocation;

/* Returns once it can take steps. `announce` adds the line that salloc prints when it has to wait. */
MUST_CHECK bool allocation_obtain(Arena *arena, const Wishes *wishes, Request *request, bool announce,
                                  Allocation *allocation, Error *error);

/* How long --immediate allows; NEVER without it. */
Millis immediate_patience(const Wishes *wishes);
