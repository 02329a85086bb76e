/* What the parts of a console share. */
#pragma once

#include <signal.h>
#include <termios.h>

#include "base/text.h"
#include "console/console.h"
#include "console/sink.h"
#include "net/loop.h"
#include "net/tls_module.h"

typedef struct Remote {
    Console *console;
    Channel *channel; /* NULL once closed */
    bool is_known;    /* it has proved which node it is on */
    uint32_t node;
    uint32_t tasks_running, input_untaken;
    bool reads_input;
} Remote;

typedef struct {
    TaskEnd *unreported;
    size_t unreported_count;
    struct event *report, *give_up;
    size_t ended;
    bool uses_mpi, job_stopped, is_quiet;
    const TaskEnd *deserter; /* the first to end without leaving MPI */
    bool decided;            /* the step's status is the one in `ending`, whatever the others' are */
    Ending ending;
} Exits;

struct Console {
    Arena *arena;
    struct event_base *loop;
    Key key;
    const TlsModule *tls_module;
    Tls *tls; /* made when the first runner calls from another machine */
    Listener *listeners[2];
    const Watching *watching;

    Remote **callers; /* every connection */
    size_t caller_count;
    Remote **remotes; /* by node */
    size_t connected, finished;
    bool briefed, stopping, paused;
    struct event *check, *time_limit;
    Error *error; /* the first, if any */

    Sink *sink;
    Exits exits;
    struct Gathering *gatherings;

    struct event *signalled, *input_ready;
    sigset_t usual_signals;
    Millis interrupted;
    bool input_ended, is_raw;
    struct termios usual_modes;
};

const char *console_node_name(const Console *console, uint32_t node);
void console_tell(const Remote *remote, const Note *note);
void console_tell_all(const Console *console, const Note *note);

/* Has the tasks sent that signal, and killed if they outstay it. */
void console_stop(Console *console, int signal);

/* Records the first failure, and stops the step. */
void console_fail(Console *console, const char *message);

/* A line after the command's name, in its place among the tasks' errors. */
PRINTF_LIKE(2) void console_say(Console *console, const char *pattern, ...);

/* A Remote's channel has these for its events. */
void console_hear(void *remote, Bytes frame);
void console_lose(void *remote, const char *why);
void console_admit(Remote *remote, const char *identity);

MUST_CHECK Rendezvous *door_open(Console *console, const char *host, Error *error);
void door_close(Console *console);

void exits_open(Console *console);
void exits_hear(Remote *remote, const Note *note);
void exits_close(Console *console);

void exchange_hear(Remote *remote, const Note *note);
void exchange_close(Console *console);

/* The user's side: signals from the start, and input and the terminal once the tasks are briefed. */
MUST_CHECK bool keyboard_open(Console *console, Error *error);
MUST_CHECK bool keyboard_start_input(Console *console, Error *error);

/* Reads more input if every runner has room for it. */
void keyboard_pace(Console *console);
void keyboard_close(Console *console);
void keyboard_restore_terminal(const Console *console);
