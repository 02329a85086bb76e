/* PMI-1 and PMI-2, by which MPICH and Intel MPI find their peers. */
#pragma once

#include "runner/state.h"

/* Returns the task's end of its socket, or -1. */
MUST_CHECK int pmi_add_client(Task *task, Error *error);

void pmi_set_variables(Environment *environment, const Task *task, int socket);

/* Ends the barrier, if that is what the exchange was for. */
bool pmi_take_exchange(Runner *runner, const Exchange *exchange);

void pmi_close(Runner *runner);
