/* The KEY=VALUE words of scontrol and sacctmgr. */
#pragma once

#include "base/options.h"

/* Reads them by the names of a table of options, blind to case. The first name that starts so is meant. */
MUST_CHECK bool assignments_read(Arena *arena, OptionTable table, Strings words, Choices *choices,
                                 Error *error);

/* The same, and applies them. */
MUST_CHECK bool assignments_parse(Arena *arena, OptionTable table, Strings words, void *target, Error *error);

/* Whether `typed`, up to any "=", is the start of `word`. */
bool abbreviates(const char *typed, const char *word);

#define KEY(name, setter, offset)                                                                            \
    {                                                                                                        \
        name, 0, "VALUE", NULL, setter, offset, NULL                                                         \
    }
