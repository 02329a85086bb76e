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

typedef struct {
    const char *dialect;

    /* Called in the script's own process. */
    void (*set_variables)(Environment *environment, const Launch *launch);

    /* Before the job has started, whatever depends on its node is left as a pattern. */
    Streams (*streams)(Arena *arena, const Job *job);

    /* The line that tells a job's reader why it was stopped. */
    char *(*farewell)(Arena *arena, const Job *job, Outcome outcome, Millis now);
} Profile;

/* NULL if there is no such dialect. */
const Profile *profile_of(const Job *job);
