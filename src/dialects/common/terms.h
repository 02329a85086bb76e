/* Notation that PBS, Grid Engine and Cleo have in common. */
#pragma once

#include "base/indexes.h"
#include "dialects/profile.h"

/* In a list of NAME=value; NULL if it is not there. */
const char *setting_of(Strings list, const char *name);
/* A later one replaces an earlier. It fails if the list has grown absurdly long. */
MUST_CHECK bool put_setting(Arena *arena, Strings *list, const char *name, const char *value, Error *error);
/* The same, with a limit on the value, each piece of which costs a look-up. */
MUST_CHECK bool put_resource(Arena *arena, Strings *list, const char *name, const char *value, Error *error);
/* "" if the job does not have it. */
const char *job_attribute(const Job *job, const char *name);
/* One that its submission set, such as PBS_O_HOME; or NULL. */
const char *job_variable(const Job *job, const char *name);
/* With NULL, it does nothing. */
void set_attribute(Arena *arena, Program *program, const char *name, const char *value);

/* Splits at the commas that are in no quotes or brackets, and drops the quotes. */
Strings split_list(Arena *arena, const char *text);
/* Anything from "y" and "true" to "no" and "0". */
MUST_CHECK bool parse_truth(const char *text, bool *truth, Error *error);
/* [[[[CC]YY]MM]DD]hhmm[.SS], in local time. What is left out is such that the time is still to come. */
MUST_CHECK bool parse_stamp(const char *text, Millis now, Millis *moment, Error *error);

/* [[[D:]H:]M:]S[.FRACTION] */
MUST_CHECK bool parse_clock(const char *text, uint32_t *seconds, Error *error);
/* "48:00:00" */
char *format_clock(Arena *arena, uint64_t seconds);
#define LONG_DATE "%a %b %e %H:%M:%S %Y"

/* Text in exactly that many characters, safe to show. A negative width is to the left; a cut is ended by
 * `mark`. */
char *in_column(Arena *arena, const char *text, int width, const char *mark);
char *repeated(Arena *arena, char letter, size_t count);

/* The index of a record that stands for one task; 0 outside arrays. */
static inline uint32_t job_task_index(const Job *job)
{
    return job->request->array ? indexes_first(job->request->array) : 0;
}

/* The node of each MPI process, part by part. */
Strings job_task_nodes(Arena *arena, const Job *job);
uint64_t job_cpu_ms(const Job *job);
/* The most that it had resident at once. */
uint64_t job_used_memory_kib(const Job *job);
/* Why it was stopped, for its error file; NULL if that needs no saying. */
char *out_of_memory_remark(Arena *arena, const Casualty *casualty);
/* What mail says under its subject. */
char *letter_body(Arena *arena, const Job *job, MailEvent event, bool for_array);
