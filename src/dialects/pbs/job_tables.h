/* qstat's two tables of jobs. */
#pragma once

#include "dialects/pbs/job_rows.h"

typedef struct {
    bool is_long, is_wide;
    bool with_hosts, with_comments, on_one_line, with_start_times;
    bool has_heading;
} JobTable;

void job_table_print_row(Arena *arena, JobTable *table, const JobRow *row);
