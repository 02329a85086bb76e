/* The parts of submitting a job that are the same in every dialect. */
#pragma once

#include "base/environment.h"
#include "base/error.h"
#include "dialects/profile.h"

/* From a file, or with NULL from standard input, as it would be had it been saved cleanly. */
MUST_CHECK bool read_script(Arena *arena, const char *path, Bytes *script, Error *error);

/* Where and how this process runs. The job starts in `directory`, or with NULL in the current one. */
MUST_CHECK bool describe_submitter(Arena *arena, Program *program, const char *directory, Error *error);

/* Makes the directories for the job's output first, and takes them away again if it is refused. */
MUST_CHECK Reply *submit_job(Arena *arena, const Profile *profile, Request *request, Bytes script,
                             const Environment *environment, Error *error);
