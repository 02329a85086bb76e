/* Starting a program that is to outlive this one. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* It gets a session of its own, default signal handling, and only `descriptors`, as its 0, 1, 2...
 * Returns its id, or -1. */
MUST_CHECK pid_t spawn_detached(char *const *arguments, char *const *variables, const int *descriptors,
                                size_t count, Error *error);
