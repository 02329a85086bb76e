/* The table of complexes: the resource names that are built in, and the site's own. */
#pragma once

#include "base/error.h"
#include "base/text.h"

char *complexes_format(Arena *arena, const Config *config);
/* The text replaces the site's own. `news` gets a line for each change. */
MUST_CHECK bool complexes_load(Arena *arena, Config *config, const char *text, Strings *news, Error *error);
