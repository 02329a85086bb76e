/* Settling whether the jobs that a job waits for have done what it asks. */
#pragma once

#include "core/workload.h"

/* Refuses a request that names a job or task that never existed, or would make `job` (which may be NULL) wait
 * for itself. `history` has the jobs that it names and that have left memory, by id. */
MUST_CHECK bool dependencies_admit(const Workload *workload, Request *request, const LiveJob *job,
                                   Job *const *history, size_t history_count, Error *error);

/* Settles those on such jobs. It may split an array. */
void dependencies_judge_history(Workload *workload, LiveJob *job, Job *const *history, size_t history_count);

/* Settles what it can of a pending job's, and watches for the rest. */
void dependencies_judge(Workload *workload, LiveJob *job);

/* Settles those that are on a job that has started or ended. */
void dependencies_notify(Workload *workload, const LiveJob *job);

/* All of them together. If they are met, `time` is from when. */
Verdict dependencies_verdict(const Request *request, Millis *time);

void dependencies_destroy(Workload *workload);
