/* The SLURM_ variables. */
#pragma once

#include "base/environment.h"
#include "link.pb-c.h"

/* Those that describe the whole job. Any left over from the job that submitted it are dropped. */
void set_job_variables(Environment *environment, const Job *job, const char *cluster);

/* Those, and the ones that only a batch script has. */
void set_script_variables(Environment *environment, const Launch *launch);
