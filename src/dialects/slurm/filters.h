/* The options with which squeue and scancel choose jobs. */
#pragma once

#include "base/options.h"

typedef struct {
    Strings ids, users, names, queues, accounts, states;
    const char *nodes;
    bool only_mine;
} JobChoice;

MUST_CHECK JobFilter *filter_from(Arena *arena, const JobChoice *choice, Error *error);
