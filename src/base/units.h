/* Numbers, sizes and durations as people write them. */
#pragma once

#include <inttypes.h>

#include "base/error.h"

/* A time since 1970, or a span of time. */
typedef int64_t Millis;
#define NEVER INT64_MAX
#define SECONDS(count) ((Millis)(count)*1000)

MUST_CHECK bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number, Error *error);
MUST_CHECK bool parse_count(const char *text, uint32_t least, uint32_t most, uint32_t *count, Error *error);

/* "4" or "2-8". */
MUST_CHECK bool parse_range(const char *text, uint32_t least, uint32_t most, uint32_t *first, uint32_t *last,
                            Error *error);

/* "512" (MiB), "4G", "4GB", "4GiB", "1.5g". Units are binary; the result is rounded up. */
MUST_CHECK bool parse_size(const char *text, uint64_t *mib, Error *error);

/* M, M:S, H:M:S, D-H, D-H:M, D-H:M:S, or units as in "90s" and "1h30m". "unlimited" is 0. */
MUST_CHECK bool parse_duration(const char *text, uint32_t *seconds, Error *error);

/* "2" or "0.25". Digits past the third are dropped. */
MUST_CHECK bool parse_thousandths(const char *text, uint32_t most, uint64_t *thousandths, Error *error);
char *format_thousandths(Arena *arena, uint64_t thousandths);
/* Several times quicker than printf, for listings. */
char *format_count(Arena *arena, uint64_t count);
/* "4G" where that is exact, otherwise "1500M". */
char *format_size(Arena *arena, uint64_t mib);

/* "00:10:00" or "2-03:00:00". */
char *format_duration(Arena *arena, uint64_t seconds);

static inline uint64_t divide_up(uint64_t total, uint64_t parts)
{
    return (total + parts - 1) / parts;
}

static inline uint64_t minus_or_zero(uint64_t from, uint64_t amount)
{
    return from > amount ? from - amount : 0;
}

/* Negative, zero or positive, as qsort wants. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
