/* What the two kinds of qsub, and Cleo's commands, do alike when they submit a job. */
#pragma once

#include "base/options.h"
#include "dialects/common/resources.h"
#include "dialects/profile.h"

/* Says the error after the command's name, and returns `status`. */
int complain(const Error *error, int status);

/* An empty request in that dialect. */
Translation translation_new(Arena *arena, const Config *config, const Profile *profile);

/* One line of a script at a time, with typographic marks made plain. */
typedef struct {
    const char *rest;
    size_t number;
} LineWalk;

/* NULL at the end. */
char *next_line(Arena *arena, LineWalk *walk);
/* `start`, joined to the next lines for as long as each ends in a backslash. */
char *with_continuations(Arena *arena, const char *start, LineWalk *walk);

OptionSetter set_truth;     /* const char *: "y" or "n" */
OptionSetter set_exports;   /* Strings of NAME=value, from "A,B=2"; A has its present value */
OptionSetter set_stamp;     /* Millis */
OptionSetter set_host_path; /* const char *, without the "HOST:" before it */

/* For a setter of a const char *. */
MUST_CHECK bool set_from_letters(const char *allowed, void *field, const char *value, Error *error);

static inline bool is_yes(const char *truth)
{
    return truth && *truth == 'y';
}

/* The options that both kinds of qsub and qalter have, with the same meaning. NULL and 0 mean "not given". */
typedef struct {
    const char *name, *account, *rerunnable, *priority, *mail_points, *mail_users;
    Millis begin_time;
} Basics;

void apply_basics(Translation *translation, const Basics *basics);

/* What a login gives, or with `all` this process's variables; and then those named. */
Environment job_environment(Arena *arena, bool all, Strings exports);
/* Records where it was submitted as variables such as PBS_O_HOME, for the prefix "PBS_O_". */
void note_origin(Arena *arena, Program *program, const char *prefix);
const char *home_directory(Arena *arena);
const char *own_shell(Arena *arena);
/* `shell` if it can run profiles and then a Bourne shell's command; otherwise /bin/sh. */
const char *login_shell_for(const char *shell);

/* The script of a job whose arguments are the program to run, as they are. */
#define RUN_ARGUMENTS "#!/bin/sh\nexec \"$@\"\n"
