/* File name patterns, such as slurm-%j.out. */
#pragma once

#include "base/text.h"
#include "job.pb-c.h"

/* The full path. A field that is not known yet stays as it was written. */
char *pattern_expand(Arena *arena, const char *pattern, const Job *job);
