/* Steps in Slurm's words, in which a job's script is one more step. */
#pragma once

#include "client/columns.h"
#include "dialects/slurm/filters.h"
#include "dialects/slurm/terms.h"

/* A row of a listing. */
typedef struct {
    const JobView *view;
    const Step *step; /* NULL for the job itself */
    char unit;        /* of KMGTP, for its sizes; 0 for the usual */
} StepRow;

/* Adds the script's row, if it has started, and then the others, in order and as far as `refs` mean them. */
void add_step_rows(Arena *arena, Listing *rows, const JobView *view, JobRefs refs);

bool step_is_script(const Step *step);

/* "0" or "batch" */
const char *step_id_text(Arena *arena, const Step *step);

/* "12_3.batch" */
char *step_full_id(Arena *arena, const StepRow *row);

uint64_t step_elapsed_s(const Step *step);
const char *step_state(const StepRow *row);

Strings step_nodes(Arena *arena, const StepRow *row);
uint32_t step_tasks(const Step *step);
Tres step_tres(const StepRow *row);

/* The first line of `scontrol show step`, and the rest. */
Strings step_record(Arena *arena, const StepRow *row);

/* For `squeue --steps`. */
ColumnTable step_columns(void);
