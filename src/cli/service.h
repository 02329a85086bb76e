/* `roster up --foreground`: the main process of a service. Since it stays, the daemons can be started again
 * without a new process entering the unit's cgroup, which the kernel refuses while jobs run beneath it. */
#pragma once

#include "base/error.h"

/* Stands for it among the daemons. No node can have this name. */
#define SERVICE "@service"

/* For a directory that is set up. It starts the daemons anew as its own, and again whenever one ends or it
 * gets SIGHUP. SIGTERM and SIGINT stop them all. */
MUST_CHECK bool service_run(const char *directory, Error *error);
