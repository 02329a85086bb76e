/* Finding the jobs that a filter means. */
#pragma once

#include "controller/calls.h"

typedef struct {
    const JobFilter *filter;
    Strings nodes;
    JobName **names; /* the filter's, by id and each once */
    size_t name_count;
} Selection;

MUST_CHECK bool selection_init(Visit *visit, const JobFilter *filter, Selection *selection, Error *error);

/* NULL if that id is not named. */
const JobName *selection_name(const Selection *selection, uint64_t id);

/* Those of the job's tasks that are meant, or for a job that is no array an empty set. NULL if it is not
 * meant. */
const Indexes *selection_meant(Arena *arena, const Selection *selection, const Job *job);

/* One job, or some tasks of a record that stands for several. */
typedef struct {
    LiveJob *job;
    const Indexes *tasks;
} Target;

/* Gives those tasks a record of their own if need be. It is for when nothing can fail any more. */
LiveJob *target_take(Visit *visit, Target target);

typedef bool JobAction(Visit *visit, Target target, Error *error);

/* Acts on each job that is meant and that the caller may manage. Jobs that have ended count only if they are
 * named. What cannot be done to a named one is put in the reply as an objection. */
MUST_CHECK bool selection_act(Visit *visit, const JobFilter *filter, JobAction *act, Error *error);
