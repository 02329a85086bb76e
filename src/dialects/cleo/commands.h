/* Cleo's commands. They say everything, errors too, on standard output. */
#pragma once

#include "client/command.h"

Command cleo_submit_main, cleo_mpirun_main, tasks_main, ranks_main;

/* Returns Cleo's exit code for it. */
int cleo_complain(const Error *error);

/* Higher goes first. */
#define CLEO_USUAL_PRIORITY 10

/* The words of that variable, and then the command line's. */
Strings with_default_options(Arena *arena, const char *variable, Strings words);
