/* The options and operands with which the commands choose jobs. */
#pragma once

#include "base/options.h"

/* "12", "12_3", "12_[3-5,9]" or "12_*", and then perhaps ".0" or ".batch". */
typedef struct {
    uint64_t id;
    const char *tasks; /* NULL for all */
    const char *step;  /* NULL for the job itself */
} JobRef;

typedef struct {
    JobRef *items;
    size_t count;
} JobRefs;

OptionSetter set_job_refs; /* JobRefs, from a list with commas or spaces; repeats add up */

typedef struct {
    JobRefs ids;
    Strings users, names, queues, accounts, states, qos, licences, reservations, labels;
    const char *nodes;
    bool only_mine;
} JobChoice;

MUST_CHECK JobFilter *filter_from(Arena *arena, const JobChoice *choice, Error *error);

/* Whether those that name this job mean that step of it, given as it is shown. With none, every step is
 * meant. */
bool refs_mean_step(JobRefs refs, const Job *job, const char *step);
