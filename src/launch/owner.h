/* Setting up a process that is about to run a script or a task, as the job's owner. */
#pragma once

#include "base/cpus.h"
#include "base/environment.h"
#include "dialects/profile.h"
#include "link.pb-c.h"

/* The job's, on this node. */
Cpus launch_cpus(Arena *arena, const Launch *launch);
/* The same, with those that a mask adds. */
Cpus launch_allowed_cpus(Arena *arena, const Launch *launch);
JobOnNode *job_on_node(Arena *arena, const Assignment *assignment);
/* Whether they were taken from a process of that run. */
bool is_from_job(const Environment *environment, const RunId *run);

/* Does nothing unless they are hardware. */
MUST_CHECK bool bind_to(Cpus cpus, Error *error);

/* The submitter's umask and limits, as far as the node's own allow. */
MUST_CHECK bool adopt_limits(const Program *program, Error *error);

/* Those that are the same in every dialect. `gpus` is as for gpus_set_variables. */
void set_common_variables(Environment *environment, const Assignment *assignment, const Bitset *gpus);

void unblock_signals(void);
