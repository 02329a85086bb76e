/* The options that a script carries in its comments. */
#pragma once

#include "dialects/slurm/wishes.h"

typedef struct {
    const char *name; /* what messages call it */
    const char *text;
} ScriptText;

/* Gathers the script's directives, then the layers of `above`. Like Slurm it reads #PBS and #BSUB
 * too, beneath #SBATCH. */
MUST_CHECK bool directives_gather(Arena *arena, ScriptText script, const Choices above[2], Wishes *wishes,
                                  Strings *warnings, Error *error);

/* What sbatch makes of the script with no command line. */
MUST_CHECK Request *slurm_read_script(Arena *arena, const char *name, const char *text, Strings *warnings,
                                      Error *error);
