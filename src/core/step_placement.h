/* Where in its job a step runs. It books the CPUs of its tasks, and only the GPUs and memory that it names.
 */
#pragma once

#include "core/workload.h"

/* Fills in the step's shares and amounts. Fails with BUSY if it has to wait for other steps, saying for
 * what. The job must be running. */
MUST_CHECK bool step_place(Arena *arena, const LiveJob *job, const StepRequest *request, Step *step,
                           Strings *warnings, Error *error);
