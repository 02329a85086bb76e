/* Jobs, sizes and times in PBS's words. */
#pragma once

#include "base/error.h"

/* The release whose behaviour the commands follow. */
#define PBS_RELEASE "23.06.06"
#define ARRAY_INDEX_MARK "^array_index^"

/* "135.muv02", "136[].muv02" or "136[4].muv02". */
char *pbs_id(Arena *arena, const Job *job, const char *server);
char *pbs_array_id(Arena *arena, const Job *job, const char *server);
char *pbs_task_id(Arena *arena, const Job *job, uint32_t index, const char *server);

/* "135", "135.muv02@host", "136[]", "136[4]" or "136[2-5]". `tasks` is NULL for all. */
MUST_CHECK bool pbs_parse_id(Arena *arena, const char *text, uint64_t *id, Indexes **tasks, Error *error);

/* A bare number is bytes. The result is rounded up. */
MUST_CHECK bool pbs_parse_size(const char *text, uint64_t *mib, Error *error);
char *pbs_format_size(Arena *arena, uint64_t mib);

/* One of Q, H, W, R, S, E and F. */
char pbs_state(const JobView *view);
/* The script's code, 256 more than a signal, or below 0 for PBS's own reasons. */
int pbs_exit_status(const Ending *ending);
/* Of the job's first chunk; NULL if it does not name that resource. */
const char *pbs_chunk_value(Arena *arena, const Job *job, const char *name);
