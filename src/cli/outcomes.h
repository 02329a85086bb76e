/* What `roster simulate` says of a trace that has been replayed. */
#pragma once

#include "client/table.h"
#include "replay/replay.h"

/* The first has a row for each policy, and the second one for each policy and class of width. */
typedef struct {
    Table whole, by_width;
} Outcomes;

Outcomes outcomes_new(Arena *arena);
void outcomes_add(Outcomes *outcomes, const char *policy, Trace trace, const Replayed *replayed);
MUST_CHECK bool write_schedule(const char *path, Trace trace, bool has_gpus, Error *error);
