/* Deciding at submission whether a job can ever run. */
#pragma once

#include "core/cluster.h"
#include "core/parts.h"

/* Writes the site's defaults and the job's expected size into `job`, or refuses it with the numbers.
 * What is added to the job, and the warnings, live in `arena`. */
MUST_CHECK bool admit(Arena *arena, const Cluster *cluster, Job *job, Millis now, Strings *warnings,
                      Error *error);

/* The part of that which does not depend on the cluster. */
MUST_CHECK bool admit_terms(const Request *request, Error *error);
/* Whether it is within the queue's limits on one job. */
MUST_CHECK bool admit_size(const QueueSettings *queue, JobSize size, Error *error);
/* For a job that has been admitted, and since had those fields of its request changed. */
MUST_CHECK bool admit_again(Arena *arena, const Cluster *cluster, Job *job, Strings changed, Millis now,
                            Error *error);
