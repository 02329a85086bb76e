/* What scontrol changes. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* `ids` has commas. */
MUST_CHECK bool suspend_jobs(Arena *arena, const char *ids, bool suspended, Error *error);

/* From NodeName=NODES State=DRAIN|RESUME [Reason=TEXT]. */
MUST_CHECK bool update_nodes(Arena *arena, Strings settings, Error *error);
