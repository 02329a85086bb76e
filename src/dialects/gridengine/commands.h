/* Grid Engine's commands. Each says what went wrong itself. */
#pragma once

#include <stdio.h>

#include "client/command.h"
#include "client/flags.h"

Command ge_qsub_main, ge_qstat_main, ge_qdel_main, ge_qhold_main, ge_qrls_main, ge_qalter_main, qmod_main,
    qacct_main, qhost_main, qconf_main, qrsh_main, qlogin_main;

extern const FlagTable ge_qstat_flags, ge_qdel_flags, ge_hold_flags;

/* The help starts with the release, which tools look for. Returns 0. */
int ge_print_help(const char *usage, const FlagTable *table);
/* Returns the exit code for an option that could not be read. */
int ge_complain_of_usage(const FlagsRead *read, const Error *error);
/* One line, with no command's name before it. */
PRINTF_LIKE(2) void ge_say(FILE *stream, const char *pattern, ...);
/* "alice@node1" */
char *ge_caller(Arena *arena);
/* For qmod. Returns the exit code. */
int ge_modify_jobs(Arena *arena, Strings names, Action action, Error *error);
