/* Control groups. They are only ever made beneath this process's own. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* The directory of this process's cgroup for a version 1 controller, or with NULL for version 2. NULL if
 * there is no such hierarchy. */
char *cgroup_own(Arena *arena, const char *controller);

/* Lets the children of a version 2 cgroup have the controller. The kernel allows that only once no process
 * is in the cgroup itself, so Roster's own are moved to a child; anyone else's make it fail. */
MUST_CHECK bool cgroup_share_controller(const char *cgroup, const char *controller, Error *error);

MUST_CHECK bool cgroup_set(const char *cgroup, const char *file, const char *value, Error *error);

/* Makes it, and returns a descriptor on its directory or -1. */
MUST_CHECK int cgroup_make(const char *cgroup, Error *error);

/* fork(), with the child born in the version 2 cgroup that `directory` is open on, unless that is -1.
 * Moving it there afterwards can take ten milliseconds. */
pid_t cgroup_fork(int directory);

/* How many of its processes were killed at its memory limit. */
uint64_t cgroup_memory_kills(const char *cgroup);

/* Kills its processes and removes it, with any cgroups that they made. False while some still live. */
bool cgroup_destroy(const char *cgroup);
