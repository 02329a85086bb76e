/* From a job's resources, parallel environment and queues to its request. */
#pragma once

#include "dialects/common/resources.h"

extern const Notation ge_notation;

/* The site's, and then smp and mpi unless it has its own. `config` may be NULL. */
PeSettings **ge_pes(Arena *arena, const Config *config, size_t *count);
Per ge_per(const ResourceSettings *resource);
/* Patterns joined by | and &, perhaps with ! before one or before all. */
bool ge_pattern_matches(const char *expression, const char *name);

/* It replaces the request's part, licences and queue, and sets its time limit if the list has one. Of the
 * `wishes`, only features count. */
MUST_CHECK bool ge_shape(Translation *translation, Strings resources, Strings wishes, Error *error);
