/* Control groups. They are only ever made beneath this process's own. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* The directory of this process's version 2 cgroup, or NULL. */
char *cgroup_own(Arena *arena);

MUST_CHECK bool cgroup_set(const char *cgroup, const char *file, const char *value, Error *error);

/* fork(), with the child born in the cgroup that `directory` is open on; moving it there afterwards
 * can take ten milliseconds. */
pid_t cgroup_fork(int directory);

/* Kills its processes and removes it, with any cgroups that they made. False while some still live. */
bool cgroup_destroy(const char *cgroup);
