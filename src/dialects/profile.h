/* A dialect's launch profile: what its jobs find when they start. A job gets only its own dialect's,
 * since mixed variables mislead MPI launchers. */
#pragma once

#include "base/environment.h"
#include "base/units.h"
#include "link.pb-c.h"

/* Full paths. `output` and `error` may be equal. */
typedef struct {
    const char *input, *output, *error;
} Streams;

/* A job, or one of its steps, that was stopped on one node. */
typedef struct {
    const Job *job;
    const Step *step; /* or NULL */
    const Share *share;
    Outcome outcome;
    Millis time;
} Casualty;

/* One task of a step. */
typedef struct {
    const Job *job;
    const Step *step;
    const char *cluster;
    uint32_t node; /* which of the step's shares it is in */
    uint32_t rank, local_rank;
    const char *local_ranks; /* all on its node, with commas */
    Strings gpu_ids;         /* its own */
    uint32_t step_gpus;      /* on its node */
} TaskView;

typedef struct {
    const char *subject, *body;
} LetterText;

typedef struct {
    const char *dialect;

    /* These are called in the script's or the task's own process. */
    void (*set_variables)(Environment *environment, const Launch *launch);
    void (*set_task_variables)(Environment *environment, const TaskView *task);

    /* Before the job has started, whatever depends on its node is left as a pattern. */
    Streams (*streams)(Arena *arena, const Job *job);

    /* The file that a pattern names for one task. */
    char *(*task_file)(Arena *arena, const char *pattern, const TaskView *task);

    /* The line that tells a job's reader why it was stopped. */
    char *(*farewell)(Arena *arena, const Casualty *casualty);

    /* What its owner is told by mail. */
    LetterText (*letter)(Arena *arena, const Job *job, MailEvent event, bool for_array);
} Profile;

/* NULL if there is no such dialect. */
const Profile *profile_named(const char *dialect);

static inline const Profile *profile_of(const Job *job)
{
    return profile_named(job->request->program->dialect);
}
