/* Keeping a job's processes together, on their own cores, within their memory and away from other jobs' GPUs.
 */
#pragma once

#include <sys/types.h>

#include "base/cpus.h"
#include "base/text.h"
#include "link.pb-c.h"

/* Each is kept by cgroup version 2 if it can be, and otherwise by a version 1 controller. */
typedef enum {
    CONTROL_PROCESSES, /* version 2 only */
    CONTROL_DEVICES,
    CONTROL_MEMORY,
    CONTROL_CORES,
    CONTROLS
} Control;

/* Tries out what this process can do to a job. */
Means *confinement_probe(Arena *arena);

static inline bool means_include(const Means *means, Control control)
{
    return control < means->n_homes && *means->homes[control];
}

typedef struct {
    Strings fenced_files;
    uint64_t memory_mib;
    Cpus cpus;
} Bounds;

typedef struct {
    const Assignment *assignment;
    Bounds bounds;
    const char *cgroups[CONTROLS]; /* NULL where it cannot or need not be kept */
    Mark *mark;
    int cgroup; /* open on the version 2 one, or -1 */
} Confinement;

/* Makes nothing yet, so that the mark can be written first. */
Confinement confinement_plan(Arena *arena, const Assignment *assignment);
MUST_CHECK bool confinement_build(Confinement *confinement, Error *error);

/* For a child of cgroup_fork. */
MUST_CHECK bool confinement_enter(const Confinement *confinement, Error *error);

/* Without a cgroup to freeze, the caller's descendants are stopped by signal. */
void confinement_freeze(const Confinement *confinement, bool frozen);

bool confinement_ran_out_of_memory(const Confinement *confinement);

/* Kills whatever is in the mark's cgroups and removes them. False while something still lives there. */
bool confinement_destroy(const Mark *mark);
