/* OpenPMIx's server, by which Open MPI finds its peers. A runner starts it when a task first connects, and
 * it passes fences and fetches to that runner. */
#pragma once

#include "base/error.h"

#define PMIX_PROGRAM "roster-pmix"

/* It is started with its link to the runner here, and the socket that tasks were told to connect to. */
#define PMIX_RUNNER_SOCKET 0
#define PMIX_TASKS_SOCKET 3

/* What the server is called in the address that tasks are given. Its rank is 0. */
#define PMIX_SERVER_NAME "pmix-server"

/* Returns when the runner closes the link. */
MUST_CHECK bool pmix_serve(Error *error);
