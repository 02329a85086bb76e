/* The clock, randomness, names and the log: what the state machines are not allowed to touch. */
#pragma once

#include <sys/types.h>

#include "base/units.h"

Millis wall_clock(void);

/* For measuring spans; it does not jump when the date is set. */
Millis steady_clock(void);

void pause_for(Millis span);

/* Raises this process's limit on descriptors as far as it may. */
void allow_many_descriptors(void);

void random_bytes(void *bytes, size_t length);

/* 32 hexadecimal digits, never repeated. They start with the time, so an index of them grows at its end. */
char *unique_token(Arena *arena);

/* Up to the first dot. */
char *short_host_name(Arena *arena);

/* The number itself where there is no name. */
char *user_name(Arena *arena, uid_t uid);
char *group_name(Arena *arena, gid_t gid);
/* By name, or else as a number. */
MUST_CHECK bool parse_user(const char *name, uint32_t *uid, Error *error);

/* In local time, by strftime's pattern. */
__attribute__((format(strftime, 2, 0))) char *format_date(Arena *arena, const char *pattern, Millis time);

/* Local time, as 2026-12-25T16:46:35. */
char *format_time(Arena *arena, Millis time);

/* One dated line on standard error. */
PRINTF_LIKE(1) void log_line(const char *pattern, ...);
