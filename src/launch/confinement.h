/* Keeping a job's processes together, on their own cores and away from other jobs' GPUs. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"
#include "link.pb-c.h"

/* Tries out what this process can do to a job. */
Means *confinement_probe(Arena *arena);

typedef struct {
    const Assignment *assignment;
    Mark *mark;
    int cgroup; /* open on its directory, or -1 */
} Confinement;

/* Makes nothing yet, so that the mark can be written first. */
Confinement confinement_plan(Arena *arena, const Assignment *assignment);
MUST_CHECK bool confinement_build(Confinement *confinement, Error *error);

/* fork(); the child must go on to confinement_enter. */
pid_t confinement_fork(const Confinement *confinement);
MUST_CHECK bool confinement_enter(const Confinement *confinement, Error *error);

/* Kills whatever is in the mark's cgroups and removes them. False while something still lives there. */
bool confinement_destroy(const Mark *mark);
