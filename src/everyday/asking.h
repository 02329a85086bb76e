/* The options of `roster run` and `roster submit`. Each is one of Slurm's under a plainer name. */
#pragma once

#include "dialects/front/choice.h"
#include "dialects/slurm/wishes.h"

typedef enum {
    FOR_RUN,
    FOR_SUBMIT
} Purpose;

typedef struct {
    Wishes wishes;
    Choices choices;
    Strings command;
} Asked;

/* False if the command has nothing more to do, and should return `status`. */
bool asking_read(Arena *arena, Purpose purpose, const char *usage, Strings words, Asked *asking, int *status,
                 Error *error);
/* The same options for sbatch (with EITHER), or for one kind of qsub. */
MUST_CHECK bool asking_translate(Arena *arena, const Asked *asking, Side side, Strings *words, Error *error);
/* Makes the operands a program and its arguments, and gives the job a name. */
MUST_CHECK bool asking_take_command(Arena *arena, Asked *asking, Error *error);
/* What to do about such a refusal; NULL if its own message says. */
const char *advice_on_refusal(Refusal refusal);
