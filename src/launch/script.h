/* Starting a job's batch script. All that touches the owner's files happens in a child, as the owner. */
#pragma once

#include "launch/account.h"
#include "launch/confinement.h"

typedef struct {
    pid_t pid;
    int complaints; /* a pipe that holds the reason, if the script could not be started */
} Script;

MUST_CHECK bool script_start(const Confinement *confinement, Script *script, Error *error);

/* Has a child add the dialect's line about `outcome` to the job's error file. Returns its id, or -1. */
pid_t script_say_farewell(const Job *job, const Account *account, Outcome outcome);
