/* Jobs as the subcommands of `roster` name and describe them. */
#pragma once

#include "base/request.h"

/* "12" or "12_3"; also as PBS and Grid Engine write them: "12.server", "12[3]", "12.3". */
MUST_CHECK JobName *parse_job_name(Arena *arena, const char *text, Error *error);
/* From memory, or else from the history. Of a whole array, it is the first record. */
MUST_CHECK JobView *find_job(Arena *arena, JobName *name, Error *error);
/* "90 s", "25 min", "3 h 10 min", "2 days 4 h" */
char *rough_span(Arena *arena, Millis span);
/* "timed out", "failed with exit code 3" */
const char *ending_words(Arena *arena, const Ending *ending);
