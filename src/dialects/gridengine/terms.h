/* Jobs, sizes and times in Grid Engine's words. */
#pragma once

#include "base/indexes.h"
#include "base/text.h"

/* The release whose behaviour the commands follow. */
#define GE_RELEASE "8.1.9"
#define GE_DATE "%m/%d/%Y %H:%M:%S"
#define GE_XML_DATE "%Y-%m-%dT%H:%M:%S"
#define GE_RULE_LENGTH 62
/* Among a request's resources, these hold what -pe and -q said. */
#define PE_ENTRY "-pe"
#define QUEUE_ENTRY "-q"

/* K, M and G are powers of 1024, and k, m and g of 1000. The result is rounded up. */
MUST_CHECK bool ge_parse_size(const char *text, uint64_t *mib, Error *error);
/* Seconds, or [D:]H:M:S with any field empty. INFINITY is LONGEST_ALLOWED. */
MUST_CHECK bool ge_parse_time(const char *text, uint32_t *seconds, Error *error);
/* "4", "4-16", "-16" or "4-". */
MUST_CHECK bool ge_parse_slots(const char *text, uint32_t *least, uint32_t *most, Error *error);
/* "23.5G" */
char *ge_format_size(Arena *arena, uint64_t mib);
/* "lx-amd64" for "x86_64". */
const char *ge_architecture(Arena *arena, const char *machine);

/* "qw", "hqw", "r" and so on. */
char *ge_state(Arena *arena, const JobView *view);
/* "3", "3,4" or "3-10:1"; "" outside arrays. */
char *ge_tasks(Arena *arena, const Indexes *tasks);
/* "1-5:2", as it was submitted. */
char *ge_array_range(Arena *arena, const ArrayFacts *array);
/* For a job of another dialect, its CPUs. With `share` NULL, on all its nodes. */
uint32_t ge_slots(const Job *job, const Share *share);
/* "all.q@node1", or "" while it waits. */
char *ge_queue_instance(Arena *arena, const Job *job);
/* The name of its parallel environment, or "". */
char *ge_pe_name(Arena *arena, const Job *job);
/* NAME=value, with the time limit in seconds. */
Strings ge_resources(Arena *arena, const Job *job);
/* The site's alias if the job asked by that, and otherwise the map's own name. */
const char *job_name_for_map(const Job *job, const char *map);
/* Whether the refusal is of the job in that queue, rather than of how it was written. */
bool ge_is_unsuitable(Refusal refusal);
