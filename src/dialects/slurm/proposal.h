/* What sbatch, salloc and srun all do before they submit. */
#pragma once

#include "dialects/slurm/wishes.h"

/* The request, with what it needs to know of this process. It says the warnings. `words` are the command
 * line. */
MUST_CHECK Request *proposal_make(Arena *arena, const Wishes *wishes, Strings words, Strings warnings,
                                  Error *error);

/* --test-only. Returns the exit status. */
int proposal_try(Arena *arena, Request *request, Error *error);

/* A lone ":" would start another part of a heterogeneous job. */
MUST_CHECK bool check_one_shape(Strings operands, Error *error);
