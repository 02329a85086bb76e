/* From srun's options to what its runners and its console are to do, once the step has its nodes. */
#pragma once

#include "console/console.h"
#include "dialects/slurm/multi_prog.h"
#include "dialects/slurm/wishes.h"

typedef struct {
    Wishes wishes;
    Strings command, warnings;
    MultiProg programs;
    Program *program; /* where and how srun itself runs */
    bool is_in_job;   /* rather than in one of its own */
    bool is_launcher; /* the command is an MPI launcher's daemon */
    const char *address;
} StepOrder;

/* `watching` has the job and the step. The files that it is given stay open until the command ends. */
MUST_CHECK bool step_brief(Arena *arena, const StepOrder *order, Watching *watching, Error *error);
