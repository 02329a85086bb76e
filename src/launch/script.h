/* Starting a job's batch script. All that touches the owner's files happens in a child, as the owner. */
#pragma once

#include "base/environment.h"
#include "launch/account.h"
#include "launch/confinement.h"

typedef struct {
    pid_t pid;
    int complaints; /* a pipe that holds the reason, if the script could not be started */
} Script;

MUST_CHECK bool script_start(const Confinement *confinement, Script *script, Error *error);

Environment script_environment(Arena *arena, const Assignment *assignment);

/* Each of these has a child do it, and returns its id, or -1 if there is none. */
pid_t script_add_output(const Assignment *assignment, int stream, Bytes text);
/* Adds the dialect's line about `outcome` to the job's error file. */
pid_t script_say_farewell(const Assignment *assignment, Outcome outcome);
/* Whatever the dialect does after a script. */
pid_t script_conclude(const Assignment *assignment, const Ending *ending);
