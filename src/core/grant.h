/* The record of what a starting job gets: one share for each of its nodes. */
#pragma once

#include "core/parts.h"

/* The placement is of a request with that many parts, in the unreserved view. */
Share **grant(Arena *arena, Placement placement, size_t parts, size_t *count);
