/* What a job's dialect gives it on each node before anything runs: files in its spool, and a group of its
 * own. */
#pragma once

#include "base/error.h"
#include "link.pb-c.h"

MUST_CHECK bool job_files_write(Arena *arena, Assignment *assignment, Error *error);
/* Adds to the assignment what prologs have left in the job's file of variables. */
void job_files_take_variables(Arena *arena, Assignment *assignment);
