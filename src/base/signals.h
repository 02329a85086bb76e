/* Signals by name. */
#pragma once

#include "base/error.h"

/* "USR1", "sigusr1" or "10". */
MUST_CHECK bool parse_signal(const char *text, uint32_t *number, Error *error);
