/* How a job lies in memory. A million may wait, so its record is folded (see base/fold.h) and shares its
 * owner and its request with others. */
#pragma once

#include "core/workload.h"

/* With a copy of the record, and in none of the workload's lists. */
LiveJob *job_new(Workload *workload, const Job *record);
void job_free(Workload *workload, LiveJob *job);
/* Takes over the request of that record, in either form. */
void job_replace_request(Workload *workload, LiveJob *job, const Job *source);
/* The request, with its own fields ready to be changed. Its dependencies and array are always its own. */
Request *job_own_request(LiveJob *job);

/* It points into the job. */
Job *job_as_stored(Arena *arena, const LiveJob *job);
/* Fills in the owner and request of a record that has them packed, with NULL for one that is damaged. The
 * record then goes to job_new, or else to job_disown. */
void job_recognise(Workload *workload, Job *record);
void job_disown(Workload *workload, const Job *record);
