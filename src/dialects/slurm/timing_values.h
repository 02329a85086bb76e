/* Readers for the options that say when a job may start and who hears of it. Each comment names the type of
 * the field. */
#pragma once

#include "base/options.h"

OptionSetter set_array;        /* Request */
OptionSetter set_dependencies; /* Request */
OptionSetter set_licences;     /* Request */
OptionSetter set_moment;       /* Millis */
OptionSetter set_duration;     /* uint32_t */
OptionSetter set_nice;         /* int32_t */
OptionSetter set_notice;       /* Notice * */
OptionSetter set_mail_events;  /* uint32_t */

/* "afterok:12(unfulfilled)", without those that are met; or "". */
char *format_dependencies(Arena *arena, const Request *request);

/* "BEGIN,END" */
char *format_mail_events(Arena *arena, uint32_t events);
