/* A daemon holds a lock on its pid file for as long as it lives, so a stale file misleads nobody. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

MUST_CHECK bool pid_file_claim(const char *path, Error *error);

/* 0 if no process holds it. */
pid_t pid_file_holder(const char *path);
