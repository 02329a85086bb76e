/* What running processes have used so far, read from /proc. */
#pragma once

#include <sys/types.h>

#include "base/usage.h"

/* A process and its descendants, as one task. */
Usage gauge_task(pid_t process);

/* Each child of a runner is a task. */
Usage gauge_runner(pid_t runner);
