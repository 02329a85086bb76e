/* Offering PMIx for the price of one socket. The server, a program of its own, starts at the first
 * connection. */
#pragma once

#include "runner/state.h"

MUST_CHECK bool pmix_link_open(Runner *runner, Error *error);
void pmix_link_set_variables(Environment *environment, const Task *task);

/* The rest do nothing unless it is open. */
void pmix_link_pass(Runner *runner, const Note *note);

/* Hears all that the server has said so far. */
void pmix_link_catch_up(Runner *runner);

/* The server then clears up after its clients and exits. */
void pmix_link_close(Runner *runner);
