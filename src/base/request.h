/* Reading requests and jobs, and building amounts, for the core and the dialects alike. */
#pragma once

#include "base/memory.h"
#include "job.pb-c.h"

#define RESOURCE_CPU "cpu"
#define RESOURCE_MEMORY "memory"
#define RESOURCE_GPU "gpu"

/* A time limit that asks for all that the queue allows, rather than for its default. */
#define LONGEST_ALLOWED UINT32_MAX

/* The first amount of that resource, or NULL. */
Amount *part_amount(const Part *part, const char *resource);
Amount *part_scoped_amount(const Part *part, const char *resource, Scope scope);

/* `resource` must outlive the part. */
Amount *part_add_amount(Arena *arena, Part *part, const char *resource, Scope scope, uint64_t value);

/* Its state, with SUSPENDED told apart from RUNNING. */
JobState job_shown_state(const Job *job);

/* Whether the prolog of some node has yet to pass. */
bool job_is_preparing(const Job *job);

/* "12.0.1a2b3c4d": job, attempt and incarnation. */
char *run_name(Arena *arena, const RunId *run);
bool run_from_name(const char *name, RunId *run);
bool same_run(const RunId *a, const RunId *b);
