/* The one way to fail: return false (or NULL) with a sentence for the user in an Error. */
#pragma once

#include "base/memory.h"
#include "call.pb-c.h"

typedef struct {
    Refusal kind;
    char message[1024];
} Error;

/* The arguments may include the error's own message. %m is errno's text; errno is kept. */
PRINTF_LIKE(3) void error_set(Error *error, Refusal kind, const char *pattern, ...);

#define refuse(error, kind, ...) (error_set(error, kind, __VA_ARGS__), false)
#define fail(error, ...) refuse(error, REFUSAL__INVALID, __VA_ARGS__)
#define fail_null(error, ...) (error_set(error, REFUSAL__INVALID, __VA_ARGS__), NULL)

/* Puts "CONTEXT: " before the message of a failure that is being passed on. */
#define fail_within(error, pattern, ...)                                                                     \
    refuse(error, (error)->kind, pattern ": %s", __VA_ARGS__, (error)->message)
