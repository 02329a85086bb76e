/* The parts of submitting a job that are the same in every dialect. */
#pragma once

#include "base/environment.h"
#include "base/error.h"
#include "dialects/profile.h"

/* From a file, or with NULL from standard input, as it would be had it been saved cleanly. */
MUST_CHECK bool read_script(Arena *arena, const char *path, Bytes *script, Error *error);

typedef struct {
    Strings words;         /* of the command line, after the command's name */
    const char *directory; /* where the job starts; NULL for the current one */
    unsigned limits; /* one more than a bit for each RLIMIT_ that is carried over; 0 for the usual ones */
} Submitter;

/* Where and how this process runs. */
MUST_CHECK bool describe_submitter(Arena *arena, Program *program, Submitter submitter, Error *error);

/* Asks when and where it would start. */
MUST_CHECK Reply *try_job(Arena *arena, Request *request, Error *error);

/* Makes the directories for the job's output first, and takes them away again if it is refused. */
MUST_CHECK Reply *submit_job(Arena *arena, const Profile *profile, Request *request, Bytes script,
                             const Environment *environment, Error *error);
