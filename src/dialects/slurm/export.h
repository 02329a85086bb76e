/* --export and its kin: which variables a job is given. */
#pragma once

#include "base/environment.h"
#include "dialects/slurm/wishes.h"

/* Without ALL, a script starts from a fresh login's variables and a task from the bare ones. */
MUST_CHECK bool exported_environment(Arena *arena, const Wishes *wishes, bool for_script,
                                     Environment *environment, Error *error);
