/* A runner owns one step's tasks, streams, terminal, PMI and PMIx on one node. It runs as the job's owner,
 * and talks only to the step's console, so no daemon's restart can disturb it. */
#pragma once

#include "base/error.h"
#include "link.pb-c.h"

/* Returns the highest of its tasks' exit codes. If the step could not be run, `error` says why. */
int runner_run(const Commission *commission, Error *error);
