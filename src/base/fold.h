/* The form in which the controller and its store keep a job. What sets one job of a sweep apart from the
 * next, and is not needed to schedule it, is packed away, so that the rest of the request can be shared. Its
 * name is in `folded_name`, and of its program only the dialect, lifetime and label can be read. */
#pragma once

#include "base/message.h"
#include "job.pb-c.h"

/* Both results point into the job, and both leave one that is in that form already as it is. */
Job *job_fold(Arena *arena, const Job *job);
Job *job_unfold(Arena *arena, const Job *job);

/* For a record from the store. False if it is damaged. */
MUST_CHECK bool job_unpack_shared(Arena *arena, Job *job);

static inline const char *job_name(const Job *job)
{
    return job->folded.len ? job->folded_name : job->request->name;
}
