/* What a job or a step has come to, as sacct and sstat put it. */
#pragma once

#include "dialects/slurm/step_terms.h"

/* Unlike squeue, the accounts show how a job ends as soon as that is known. */
const char *recorded_state(const Job *job);

/* The times are 0 if they are not known. */
Millis row_start_time(const StepRow *row);
Millis row_end_time(const StepRow *row);
uint64_t row_elapsed_s(const StepRow *row);

/* With the exit code and signal that are shown. */
Ending row_exit(const StepRow *row);

/* Times and bytes are summed over the nodes; memory is the largest. */
Usage row_usage(const StepRow *row);
