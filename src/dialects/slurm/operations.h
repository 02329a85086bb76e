/* What scontrol does to jobs. */
#pragma once

#include "dialects/slurm/filters.h"

/* Says what could not be done to each job, and then fails with no more to say. */
MUST_CHECK bool amend_jobs(Arena *arena, const Amendment *amendment, Error *error);

/* `subjects` are ids, or JobName=NAME. */
MUST_CHECK bool act_on_jobs(Arena *arena, Action action, Strings subjects, Error *error);

/* To a file, or with "-" to standard output. */
MUST_CHECK bool write_script(Arena *arena, uint64_t id, const char *path, Error *error);
