/* A step's console: the end, in the command that started it, that its runners dial. It carries the streams
 * and signals, joins the nodes' MPI exchanges, and decides when the step must be ended. */
#pragma once

#include "base/error.h"
#include "base/protocol.h"
#include "base/units.h"

typedef struct Console Console;

/* `host` is this machine's, as the controller's reply has it. The rendezvous goes in the step's request. */
MUST_CHECK Console *console_open(Arena *arena, const char *host, Rendezvous **rendezvous, Error *error);

typedef struct {
    const Job *job;
    const Step *step;
    Brief *brief;
    int input, output, errors;
    bool kill_on_bad_exit;
    bool stop_at_first_interrupt;
    bool is_terse;     /* it stands in for a remote shell, and leaves it to the tasks to say how they end */
    Millis time_limit; /* 0 for none */
    Millis wait_after_first; /* task has ended, before the rest are stopped; 0 for no limit */
} Watching;

/* Returns when the step has ended, with the status of the task that decided how. */
MUST_CHECK bool console_run(Console *console, const Watching *watching, Ending *ending, Error *error);

/* Waits for the last of the output to be taken. Fails if any could not be written. */
MUST_CHECK bool console_close(Console *console, Error *error);

/* The size of the terminal on standard input; NULL if there is none. */
Window *terminal_window(Arena *arena);
