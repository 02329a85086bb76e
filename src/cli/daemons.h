/* Starting and stopping the daemons of one directory. A NULL node stands for the controller. */
#pragma once

#include "base/error.h"
#include "base/text.h"

bool daemon_is_running(const char *directory, const char *node);

/* Starts the controller, if it belongs here, and the agents of `nodes`, unless they are running. It
 * returns once each agent has reached the controller. */
MUST_CHECK bool daemons_start(const char *directory, const Setup *setup, Strings nodes, Error *error);

/* Jobs go on without them. */
MUST_CHECK bool daemon_stop(const char *directory, const char *node, Error *error);
MUST_CHECK bool daemons_stop(const char *directory, const Setup *setup, Error *error);

/* Keeps other `roster up` and `roster down` commands out until the returned descriptor is closed.
 * Fails, with -1, unless the directory is this user's alone to write in. */
MUST_CHECK int lock_directory(const char *directory, Error *error);
