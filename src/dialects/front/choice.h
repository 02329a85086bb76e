/* Which of PBS and Grid Engine a call of a command that both have is meant for. */
#pragma once

#include "client/command.h"
#include "client/flags.h"

typedef enum {
    EITHER,
    PBS,
    GRID_ENGINE
} Side;

typedef struct {
    const char *name;
    Command *run[GRID_ENGINE + 1];
    const FlagTable *flags[GRID_ENGINE + 1];
    enum {
        TAKES_SCRIPT,
        TAKES_PBS_OPERANDS,
        TAKES_JOBS
    } operands;
} SharedCommand;

/* By its options and operands, its script, the job that it is in, the user's setting and the site's, in that
 * order. Returns EITHER, with an error, if the first two point both ways. A script on standard input is left
 * there. */
MUST_CHECK Side choose_side(Arena *arena, const SharedCommand *command, Strings words, Error *error);
/* By its directives alone. */
Side side_of_script(const char *script);
