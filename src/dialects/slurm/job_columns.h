/* The columns of a listing of jobs. Each row is a JobView. */
#pragma once

#include "client/columns.h"

ColumnTable job_columns(void);

/* "cpu=4,mem=4000M,node=2,billing=4,gres/gpu=4" */
char *job_tres(Arena *arena, const Job *job);
