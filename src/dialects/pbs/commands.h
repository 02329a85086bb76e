/* PBS's commands. Each says what went wrong itself. */
#pragma once

#include "client/command.h"
#include "client/flags.h"

#define PBS_EXIT_USAGE 2

Command pbs_qsub_main, pbs_qstat_main, pbs_qdel_main, pbs_qhold_main, pbs_qrls_main, pbs_qalter_main,
    qsig_main, qselect_main, qmgr_main, pbsnodes_main, pbsdsh_main, rsh_main;

extern const FlagTable pbs_qstat_flags, pbs_qdel_flags, pbs_hold_flags;

/* Says it in PBS's words and then with the cause, and returns PBS's exit code for it. `job` may be NULL. */
int pbs_complain(const Error *error, const char *job);
int pbs_error_number(Refusal refusal);
int pbs_print_version(void);
/* The name that ids end in. */
MUST_CHECK const char *pbs_server(Arena *arena, Error *error);
/* The id as it was typed, with the server's name if it had none. */
char *pbs_full_name(Arena *arena, const char *typed, const char *server);
