/* Finding the jobs that a word means: "35", "35.5-6", a name, or a pattern for names. */
#pragma once

#include "dialects/common/queries.h"

/* Those that have not ended, or with `inquiry.history` any. A name means the caller's own unless `users` says
 * whose. */
MUST_CHECK Reply *ge_find_jobs(Arena *arena, const char *word, Strings users, Inquiry inquiry, Error *error);
bool ge_is_id(const char *word);
