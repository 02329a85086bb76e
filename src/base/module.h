/* Code that is loaded only when it is needed, since the libraries behind it cost time or memory. */
#pragma once

#include "base/error.h"

/* From a file beside the running program. It is never unloaded. */
MUST_CHECK const void *module_load(const char *file, const char *symbol, Error *error);
