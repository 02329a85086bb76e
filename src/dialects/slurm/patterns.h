/* File name patterns, such as slurm-%j.out. */
#pragma once

#include "dialects/profile.h"

/* For a batch script, only `job` is set in `task`. A field that is not known yet stays as it was written. */
char *pattern_expand(Arena *arena, const char *pattern, const TaskView *task);

/* Whether it names a file for each task or node. */
bool pattern_is_for_tasks(const char *pattern);
