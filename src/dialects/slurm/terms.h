/* Jobs in Slurm's words. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#define DEFAULT_QOS "normal"

static inline const char *or_null(const char *text)
{
    return or_else(text, "(null)");
}

typedef struct {
    const char *name, *code; /* "PENDING", "PD" */
} StateName;

StateName job_state_name(const Job *job);
const char *job_reason(const JobView *view);

/* Adds a state, by name or code, to those that the filter lets through. */
MUST_CHECK bool filter_add_state(Arena *arena, JobFilter *filter, const char *text, Error *error);

char *job_nodes(Arena *arena, const Job *job);

/* For a waiting job, these are what it would get on an idle cluster. */
uint32_t job_node_count(const Job *job);
uint32_t job_cpus(const Job *job);
uint32_t job_tasks(const Job *job);
uint32_t job_priority(const Job *job);

uint64_t job_elapsed_s(const Job *job, Millis now);

/* When it ended, or when its limit will end it; 0 if that is not known. */
Millis job_end_time(const Job *job);

uint32_t cpus_per_task(const Part *part);
Strings share_gpu_ids(Arena *arena, const Share *share);

/* "gres:gpu:a100:2", or "". */
char *requested_gres(Arena *arena, const Part *part, Scope scope);

/* "0:05", "1:02:03" or "2-03:00:00". */
char *format_brief_duration(Arena *arena, uint64_t seconds);

/* "4(x3),2" */
char *format_repeats(Arena *arena, const uint32_t *counts, size_t length);
