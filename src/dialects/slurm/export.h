/* --export: which of the caller's variables a job is given. */
#pragma once

#include "base/environment.h"

/* `list` is the option's value, or NULL for all of them. */
Environment exported_environment(Arena *arena, const char *list);
