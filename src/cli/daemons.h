/* Starting and stopping the daemons of one directory. A NULL node stands for the controller. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* Stands for the process that holds a host cluster's srun. No node can have this name. */
#define KEEPER "@allocation"

bool daemon_is_running(const char *directory, const char *node);

MUST_CHECK bool setup_save(Arena *arena, const char *directory, const Setup *setup, Error *error);

/* Starts one of Roster's programs, which writes to that daemon's log. Returns its id, or -1. It uses up
 * `arguments`. */
MUST_CHECK pid_t daemon_spawn(const char *directory, const char *node, const char **arguments, Error *error);

/* Starts the controller, if it belongs here, and the agents of `nodes`, unless they are running. It
 * returns once each agent has reached the controller. */
MUST_CHECK bool daemons_start(const char *directory, const Setup *setup, Strings nodes, Error *error);

/* Jobs go on without them, except in an allocation. */
MUST_CHECK bool daemon_stop(const char *directory, const char *node, Error *error);
MUST_CHECK bool daemons_stop(const char *directory, const Setup *setup, Error *error);

/* Keeps other `roster up` and `roster down` commands out until the returned descriptor is closed.
 * Fails, with -1, unless the directory is this user's alone to write in. */
MUST_CHECK int lock_directory(const char *directory, Error *error);
