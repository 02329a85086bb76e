/* Jobs in Slurm's words. */
#pragma once

#include "base/error.h"
#include "base/request.h"
#include "base/text.h"
#include "base/units.h"

static inline const char *or_null(const char *text)
{
    return or_else(text, "(null)");
}

typedef struct {
    const char *name, *code; /* "PENDING", "PD" */
} StateName;

StateName job_state_name(const Job *job);
StateName outcome_name(Outcome outcome);
const char *job_reason(const JobView *view);

/* Adds a state, by name or code, to those that the filter lets through. */
MUST_CHECK bool filter_add_state(Arena *arena, JobFilter *filter, const char *text, Error *error);

/* "12", "12_3" or "12_[4-9%2]" */
char *job_id_text(Arena *arena, const Job *job);

/* Of an array's record: "3" or "4-9%2". */
char *job_tasks_text(Arena *arena, const Job *job);

uint32_t job_priority(const JobView *view);

uint64_t job_elapsed_s(const Job *job, Millis now);

/* From `since` until it started or ended, or until now. */
uint64_t job_waited_s(const Job *job, Millis since);

/* When it ended, or when its limit will end it; 0 if that is not known. */
Millis job_end_time(const Job *job);

/* These are 0, too, if they are not known. A waiting job's start is when it is expected. */
Millis job_start_time(const JobView *view);
Millis job_eligible_time(const Job *job);

/* In the form that SLURM_TIME_FORMAT asks for. */
const char *time_or(Arena *arena, Millis time, const char *none);

/* What Slurm calls trackable resources. */
typedef struct {
    uint64_t cpus, memory_mib, nodes, gpus;
} Tres;

typedef enum {
    CPUS_FIRST,    /* as squeue and scontrol show a job's */
    BILLING_FIRST, /* as sacct does */
    NO_BILLING,    /* a step's */
} TresOrder;

Tres job_asked_tres(const Job *job);

/* What it holds, or before it has started what it asks for. */
Tres job_tres(const Job *job);
char *format_tres(Arena *arena, Tres tres, TresOrder order);

uint32_t job_min_cpus(const Part *part);
uint32_t cpus_per_task(const Part *part);
Strings share_gpu_ids(Arena *arena, const Share *share);

/* "gres:gpu:a100:2", or "". */
char *requested_gres(Arena *arena, const Part *part, Scope scope);

/* "0:05", "1:02:03" or "2-03:00:00". */
char *format_brief_duration(Arena *arena, uint64_t seconds);

/* "4(x3),2" */
char *format_repeats(Arena *arena, const uint32_t *counts, size_t length);
