/* qstat -j: all that is known of some jobs. */
#pragma once

#include "base/error.h"

/* `list` has ids or names, with commas. Returns the exit code. */
int ge_show_details(Arena *arena, const char *list, bool xml, Error *error);
