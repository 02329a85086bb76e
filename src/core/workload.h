/* The jobs in memory, and every change of their state.
 *
 *   PENDING --start--> RUNNING --stop--> ENDING --(no share is still held)--> ENDED
 *      |  ^                                 |                                   ^
 *      |  `------------ run again ----------'                                   |
 *      `-------------------------------- stop ----------------------------------'
 *
 * Each change puts the job on the `changed` list, from which the controller commits and then acts. */
#pragma once

#include "core/cluster.h"
#include "core/lines.h"

typedef struct LiveStep {
    Arena arena;
    Step *record;
    struct LiveStep *prev, *next;
} LiveStep;

struct LiveJob {
    Arena arena;
    Job *record;
    Holding *holdings;    /* one for each share */
    LiveStep *steps;      /* those that some node has yet to finish */
    Step *failed_step;    /* the last that could not be run, for its console to ask about */
    Line *line;           /* while it waits */
    LiveJob *prev, *next; /* in its line, `active` or `finished` */
    LiveJob *next_changed;
    bool is_changed;
    UT_hash_handle hh, by_token;
};

typedef struct RunningCount RunningCount;

typedef struct {
    Cluster cluster;
    LiveJob *by_id; /* in the order of their ids */
    LiveJob *by_token;
    Lines lines;
    LiveJob *active;   /* started, and some share is still booked */
    LiveJob *finished; /* oldest first */
    size_t finished_count;
    LiveJob *changed;
    RunningCount *running;
    uint32_t incarnation;
} Workload;

void workload_init(Workload *workload, uint32_t incarnation);
void workload_destroy(Workload *workload);

LiveJob *workload_job(const Workload *workload, uint64_t id);
LiveJob *workload_job_by_token(const Workload *workload, const char *token);

/* Copies a new or stored record, in any state, and books what it holds. Ids must come in rising order. */
MUST_CHECK LiveJob *workload_add(Workload *workload, const Job *record, Error *error);

void job_mark_changed(Workload *workload, LiveJob *job);
LiveJob *workload_take_changed(Workload *workload);

/* The shares must be in the job's arena. */
void job_start(Workload *workload, LiveJob *job, Share **shares, size_t count, Millis now);

/* Decides how the job ends, unless that is decided already. */
void job_stop(Workload *workload, LiveJob *job, Outcome outcome, const char *detail, Millis now);

/* The same, and it does not run again. */
void job_cancel(Workload *workload, LiveJob *job, const char *detail, Millis now);

/* The job's processes on that node are gone. The job must have been stopped. */
void job_release(Workload *workload, Holding *holding);

/* The node is silent: the job may end, but the share stays booked. The job must have been stopped. */
void job_abandon(Workload *workload, Holding *holding);

/* Copies the record. */
LiveStep *job_add_step(LiveJob *job, const Step *record);
void job_drop_step(LiveJob *job, LiveStep *step);

/* Frees a job from `finished`. */
void job_retire(Workload *workload, LiveJob *job);

/* How many of that user's jobs in that queue are running or ending. */
uint32_t workload_running(const Workload *workload, uint32_t uid, const char *queue);
