/* The variables of a fresh login, for jobs that are not to get the submitter's. */
#pragma once

#include "base/environment.h"

/* Just enough to find programs and the home directory. */
Environment bare_environment(Arena *arena);

/* What the user's shell makes of that after its profiles. If it fails or hangs, there is a warning, and
 * the result is the bare one. */
Environment login_environment(Arena *arena);
