/* Asking the cluster about jobs and nodes, and acting on one job at a time. */
#pragma once

#include "dialects/common/resources.h"
#include "dialects/profile.h"

/* By name or number; "*" stands for everyone. */
MUST_CHECK bool filter_add_users(Arena *arena, JobFilter *filter, Strings users, Error *error);
void filter_unfinished(Arena *arena, JobFilter *filter);
/* `tasks` may be NULL. */
JobFilter *filter_for_job(Arena *arena, uint64_t id, const Indexes *tasks);

typedef struct {
    bool explain;
    bool history;
    Millis since;
    bool earlier_runs;
} Inquiry;

/* In the order of the ids that they were submitted under, and an array's records by their tasks. */
MUST_CHECK Reply *fetch_jobs(Arena *arena, JobFilter *filter, Inquiry inquiry, Error *error);
/* With the queues. */
MUST_CHECK Reply *fetch_nodes(Arena *arena, Error *error);
/* Brings what the caller's running jobs have used up to date, as far as their nodes answer in a moment. */
void measure_own_jobs(Arena *arena, const Reply *reply);

/* NULL if the job has nothing there. */
const Share *job_share_on(const Job *job, const char *node);
/* Fails with NO_SUCH_NODE unless the listing has all of them. */
MUST_CHECK bool check_node_names(Arena *arena, const Reply *nodes, Strings names, Error *error);

typedef struct {
    const Job **jobs;
    size_t count;
} Lodgers;

/* For each node of the listing, the jobs that hold some of it. */
Lodgers *lodgers_by_node(Arena *arena, const Reply *nodes, const Reply *jobs);

/* An objection is a failure of its kind, and so is finding nothing to act on. */
MUST_CHECK bool act_on_job(Arena *arena, JobFilter *filter, Action action, Error *error);
/* 0 cancels it. */
MUST_CHECK bool signal_job(Arena *arena, JobFilter *filter, uint32_t signal, Error *error);
/* With the fields that the translation has changed. */
MUST_CHECK bool change_job(JobFilter *filter, const Translation *translation, Error *error);
/* Gives the translation the request to start from: that of the first of those jobs that has not ended. */
MUST_CHECK bool begin_alteration(Translation *translation, JobFilter *filter, Error *error);
/* Makes the changes, if any. Files and resources are in a dialect's own notation, so only its own jobs take
 * those. */
MUST_CHECK bool finish_alteration(const Translation *translation, JobFilter *filter, const Profile *own,
                                  Error *error);
/* An empty reason puts them back. */
MUST_CHECK bool drain_nodes(Arena *arena, const char *nodes, const char *reason, Error *error);
