/* PMI-1 and PMI-2, by which MPICH and Intel MPI find their peers. */
#pragma once

#include "runner/state.h"

/* `its_end` is set if the task is to inherit a socket. */
MUST_CHECK bool pmi_attach(Task *task, int *its_end, Error *error);

/* In the task's own process. */
void pmi_set_variables(Environment *environment, const Task *task, int its_end);

/* Ends the barrier, if that is what the exchange was for. */
bool pmi_take_exchange(Runner *runner, const Exchange *exchange);

void pmi_close(Runner *runner);
