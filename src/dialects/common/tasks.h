/* Running a command on a job's nodes with this command's streams, as a remote shell would. */
#pragma once

#include "base/environment.h"
#include "base/error.h"

/* The reply has the job that this process is part of. */
MUST_CHECK const Reply *fetch_own_job(Arena *arena, Error *error);

typedef struct {
    Strings command;
    Strings hosts; /* the node of each task */
    const char *directory;
    Environment environment;
    bool reads_input;
    bool terminal; /* if this command has one */
    bool offers_mpi;
} Tasks;

/* They see all that the job has on their nodes, and book none of it. */
MUST_CHECK bool run_tasks(Arena *arena, const Reply *about_job, const Tasks *tasks, Ending *ending,
                          Error *error);
/* Has a shell run the words, joined, on one node of this process's job. Returns its status, or -1. */
MUST_CHECK int run_remote_shell(Arena *arena, const char *host, Strings words, bool reads_input,
                                Error *error);

/* Stays with an interactive job that has just been submitted. Returns once it can take tasks. With `only_now`
 * it fails with BUSY rather than wait. */
MUST_CHECK const Reply *await_session(Arena *arena, uint64_t id, bool only_now, Error *error);
/* Runs the one task on the job's first node, and ends the job as that ends. Returns its status, or -1. */
MUST_CHECK int run_session(Arena *arena, const Reply *about_job, Tasks tasks, Error *error);
/* The words that run `line` after the profiles of that shell, or with NULL that start it for the user. */
Strings login_command(Arena *arena, const char *shell, const char *line);
