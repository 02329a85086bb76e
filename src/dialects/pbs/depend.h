/* -W depend=afterok:12.server:13.server,beforeany:14 */
#pragma once

#include "dialects/common/resources.h"

/* It replaces the request's dependencies. The kinds that start with "before" are only checked. */
MUST_CHECK bool pbs_read_dependencies(Translation *translation, const char *text, Error *error);
/* Makes the jobs that those name wait for this one, which has been submitted. */
MUST_CHECK bool pbs_tell_followers(Arena *arena, const char *text, uint64_t id, Error *error);
/* Those that it still waits for, or "". */
char *pbs_format_dependencies(Arena *arena, const Request *request, const char *server);
