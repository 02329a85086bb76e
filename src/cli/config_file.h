/* The configuration file; docs/configuration.md describes it. */
#pragma once

#include "base/error.h"

/* Errors name the file and line. How the settings fit together is for the core to check. */
MUST_CHECK Config *config_read(Arena *arena, const char *path, Error *error);

/* Text that config_read takes back. */
char *config_format(Arena *arena, const Config *config);
