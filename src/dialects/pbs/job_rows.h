/* Jobs as PBS lists them: an array is one row, and on request each of its subjobs is another. */
#pragma once

#include "base/error.h"
#include "dialects/pbs/attributes.h"

typedef struct {
    const JobView *view; /* for a whole array, its record that has come least far */
    const char *id, *server;
    char state;
    bool is_subjob;
    uint32_t index;
    JobView *const *members; /* of a whole array */
    size_t member_count;
} JobRow;

typedef struct {
    bool arrays, subjobs;
    void (*show)(Arena *arena, const JobRow *row, void *context);
    void *context;
} RowWalk;

void walk_job_rows(const Reply *reply, const RowWalk *walk);

uint32_t row_chunks(Arena *arena, const JobRow *row);
/* "gk403/0*4+gk404/0*4", or "". */
char *row_hosts(Arena *arena, const JobRow *row);
char *row_comment(Arena *arena, const JobRow *row);
Attributes row_attributes(Arena *arena, const JobRow *row);

static inline bool row_has_run(const JobRow *row)
{
    return row->view->job->start_time && !row->members;
}
