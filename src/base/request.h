/* Reading requests and jobs, and building amounts, for the core and the dialects alike. */
#pragma once

#include "base/memory.h"
#include "base/units.h"
#include "job.pb-c.h"

#define RESOURCE_CPU "cpu"
#define RESOURCE_MEMORY "memory"
#define RESOURCE_GPU "gpu"

/* Every other account descends from this one, which needs no declaring. */
#define ROOT_ACCOUNT "root"
#define DEFAULT_QOS "normal"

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
/* Whether it has a script, which has not asked to run only once. */
bool job_can_run_again(const Job *job);

/* The id that it was submitted under: its array's, or its own. */
static inline uint64_t job_submitted_id(const Job *job)
{
    return job->array ? job->array->id : job->id;
}

/* For listings: those that are ready to start in the order in which they are tried, and then the rest by id.
 */
int job_order(const JobView *first, const JobView *second);
/* How long it has run, without its suspensions. */
Millis job_elapsed(const Job *job, Millis now);

/* When its limit will end it; NEVER if it has none, is suspended or has not started. */
Millis job_limit_time(const Job *job);

/* What it holds, on all of its nodes. */
uint32_t job_held_cpus(const Job *job);
uint32_t job_held_gpus(const Job *job);
uint64_t job_held_gpu_thousandths(const Job *job);
uint64_t job_held_memory(const Job *job);
/* For a waiting job, these are what it would get on an idle cluster. */
uint32_t job_node_count(const Job *job);
uint32_t job_cpus(const Job *job);
uint32_t job_gpus(const Job *job);
uint32_t job_tasks(const Job *job);
void job_take_expected_size(Job *job, const Job *other);
/* A host list. */
char *job_nodes(Arena *arena, const Job *job);
uint32_t share_items(const Share *share, const char *map);
/* How many of a share's tasks belong to that part of the request. */
uint32_t share_part_tasks(const Share *share, size_t part);

/* For a command that waited for it: 0, its script's own code, or else 1. */
int job_exit_status(const Ending *ending);

/* The queues that it may start in, with commas; once it has started, that one. */
char *job_queues(Arena *arena, const Job *job);

/* "matlab:2,scratch". They are added to those in the list, which must be empty or from the arena. */
MUST_CHECK bool parse_licences(Arena *arena, const char *text, Licence ***licences, size_t *count,
                               Error *error);
char *format_licences(Arena *arena, Licence *const *licences, size_t count);

/* Refuses what a mailer would take for an option, a file or a program. The list has commas, and may be empty.
 */
MUST_CHECK bool check_mail_addresses(const char *list, Error *error);

#define MAIL_BIT(event) (1U << MAIL_EVENT__MAIL_##event)

/* "12.0.1a2b3c4d": job, attempt and incarnation. */
char *run_name(Arena *arena, const RunId *run);
bool run_from_name(const char *name, RunId *run);
bool same_run(const RunId *a, const RunId *b);
