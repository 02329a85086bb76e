#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void error_set(Error *error, Refusal kind, const char *pattern, ...)
{
    int cause = errno;
    Error fresh = {.kind = kind};
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(fresh.message, sizeof fresh.message, pattern, arguments);
    va_end(arguments);
    *error = fresh;
    errno = cause;
}
