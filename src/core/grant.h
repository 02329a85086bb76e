/* The record of what a starting job gets: one share for each of its nodes. */
#pragma once

#include "core/parts.h"

/* The placement is of a request with that many parts, in that view. */
Share **grant(Arena *arena, const View *view, Placement placement, size_t parts, size_t *count);
