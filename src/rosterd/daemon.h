/* The two daemons. Each wraps its state machine in sockets, files and processes, and returns when it
 * is told to stop. */
#pragma once

#include "base/error.h"

MUST_CHECK bool run_controller(const char *directory, const Setup *setup, Error *error);
MUST_CHECK bool run_agent(const char *directory, const Setup *setup, const char *node, Error *error);
