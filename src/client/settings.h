/* Reading the cluster's configuration, and changing a part of it. */
#pragma once

#include "base/error.h"

MUST_CHECK Config *fetch_config(Arena *arena, Error *error);

typedef bool ConfigEdit(Arena *arena, Config *config, const void *context, Error *error);

/* If someone else changes it meanwhile, the edit is made again on theirs. */
MUST_CHECK bool edit_config(Arena *arena, ConfigEdit *edit, const void *context, Error *error);
