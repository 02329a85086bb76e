/* Dates and times of day as people write them, in the local time zone. */
#pragma once

#include "base/units.h"

typedef enum {
    LOOKING_AHEAD, /* a time of day that has passed is tomorrow's */
    LOOKING_BACK,
} Outlook;

/* "now+2hours", "16:00", "4:30pm", "noon", "tomorrow", "2026-01-30", "2026-01-30T16:00", "01/30/26-16:00". */
MUST_CHECK bool parse_moment(const char *text, Millis now, Outlook outlook, Millis *moment, Error *error);
