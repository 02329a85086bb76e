/* Jobs as the subcommands of `roster` name and describe them. */
#pragma once

#include "base/request.h"
#include "base/text.h"

/* "12", "12_3" or "12_[3-5]"; also as PBS and Grid Engine write them: "12.server", "12[3]", "12.3". */
MUST_CHECK JobName *parse_job_name(Arena *arena, const char *text, Error *error);
/* Adds those names, each id once. */
MUST_CHECK bool filter_name_jobs(Arena *arena, JobFilter *filter, Strings typed, Error *error);
/* It lets through those that have not ended. */
JobFilter *filter_of_live_jobs(Arena *arena);
/* How many jobs the record stands for: one, or some of an array's tasks. */
uint32_t jobs_in_record(const Job *job);
/* From memory, or else from the history. Of a whole array, it is the first record. */
MUST_CHECK JobView *find_job(Arena *arena, JobName *name, Error *error);
/* "90 s", "25 min", "3 h 10 min", "2 days 4 h" */
char *rough_span(Arena *arena, Millis span);
/* "timed out", "failed with exit code 3" */
const char *ending_words(Arena *arena, const Ending *ending);
