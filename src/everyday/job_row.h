/* A job as the listings, `roster top` and the page show it. */
#pragma once

#include "base/units.h"
#include "client/json.h"
#include "client/table.h"

/* Times are 0, and texts empty, where they are not known. */
typedef struct {
    const char *id, *name, *user, *queue, *state;
    const char *nodes;  /* of a waiting job, those that are planned */
    const char *reason; /* why it waits, or how it ended */
    Tint tint;
    uint32_t count; /* of an array's tasks that it stands for; or 1 */
    uint32_t node_count, cpus, time_limit_s;
    uint64_t gpu_thousandths, memory_mib;
    Millis submit_time, start_time, end_time, expected_start, elapsed;
    bool is_waiting;
    int exit_code; /* -1 until it has ended */
} JobRow;

/* It keeps nothing of the view. */
JobRow *job_row_new(Arena *arena, const JobView *view, Millis now);

Table job_table_new(Arena *arena);
void job_table_add(Table *table, const JobRow *row, Millis now);
json_t *job_json(const JobRow *row);

/* A whole number where it is one. */
json_t *json_thousandths(uint64_t thousandths);
/* Seconds since 1970; null for 0. */
json_t *json_time(Millis time);
