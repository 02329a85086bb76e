/* A job's own temporary directory. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "link.pb-c.h"

/* It has the same path on every node if it can, since MPI launchers carry TMPDIR from one to the others. */
MUST_CHECK char *private_tmp_make(Arena *arena, const Assignment *assignment, Error *error);

/* Unless it is empty, a child removes it as its owner. Returns that child's id, or 0. */
pid_t private_tmp_remove(const char *path);
