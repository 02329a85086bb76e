/* The SLURM_ variables. */
#pragma once

#include "dialects/profile.h"

/* Those that describe the whole job. Any left over from the job that submitted it are dropped. */
void set_job_variables(Environment *environment, const Job *job, const char *cluster);

/* Those, and the ones that only a batch script has. */
void set_script_variables(Environment *environment, const JobOnNode *place);

/* The job's, and the ones that only a task has. */
void set_task_variables(Environment *environment, const TaskView *task);
