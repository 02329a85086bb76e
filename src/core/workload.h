/* The jobs in memory, and every change of their state.
 *
 *   PENDING --start--> RUNNING --stop--> ENDING --(no share is still held)--> ENDED
 *      |  ^                                 |                                   ^
 *      |  `------------ run again ----------'                                   |
 *      `-------------------------------- stop ----------------------------------'
 *
 * Each change puts the job on the `changed` list, from which the controller commits and then acts.
 * A pending job stands in a line only once core/gates.h has let it in. */
#pragma once

#include "base/message.h"
#include "core/cluster.h"
#include "core/kin.h"
#include "core/lines.h"
#include "core/plan.h"
#include "core/pool.h"
#include "core/register.h"

typedef struct LiveStep {
    Arena arena;
    Step *record;
    struct LiveStep *prev, *next;
} LiveStep;

struct LiveJob {
    Arena arena;
    Arena amended; /* holds what it has of its own of the request */
    Request *shared_request;
    Job *record;       /* see core/footprint.h */
    Job *earlier_run;  /* has yet to be stored */
    Holding *holdings; /* one for each share */
    LiveStep *steps;   /* those that some node has yet to finish */
    Step *failed_step; /* the last that could not be run, for its console to ask about */
    Ticket *tickets;   /* owned; while it is ready to start */
    size_t ticket_count;
    Standing *owner; /* until it has finished */
    Counter *saving;
    LiveJob *prev, *next; /* in `active` or `finished` */
    LiveJob *next_changed;
    bool is_changed, awaits_review, watches_others, is_in_mix;
    bool has_led;            /* it has been first in its queue, with resources kept idle for it */
    bool is_prey, is_victim; /* only while victims are being chosen */
    bool is_parked;          /* out of `finished`, but kept for the sake of its array */
    Kinship kin;
    Millis alarm_time;
    HeapEntry alarm;
    UT_hash_handle by_token;
};

typedef struct Watch Watch;

struct Workload {
    Cluster cluster;
    uint64_t last_job;
    Register jobs;
    size_t unfinished_count;
    Pool requests, owners;
    LiveJob *by_token;
    Lines lines;
    LiveJob *active;   /* started, and some share is still booked */
    LiveJob *finished; /* oldest first */
    size_t finished_count;
    LiveJob *changed;
    Limits limits;
    Standings standings;
    Plan plan;
    Kin kin;
    Watch *watches;
    Heap alarms;
    uint64_t *to_review; /* ids */
    size_t review_count;
    uint32_t incarnation;
};

void workload_init(Workload *workload, uint32_t incarnation);
void workload_destroy(Workload *workload);
/* As cluster_set_site. */
void workload_set_site(Workload *workload, Site *site, Arena *arena, Strings *dropped);

LiveJob *workload_job(const Workload *workload, uint64_t id);
/* By id, from that one on. */
#define JOBS_FOREACH(job, workload, first)                                                                   \
    for (LiveJob * (job) = register_from(&(workload)->jobs, first); job;                                     \
         (job) = register_from(&(workload)->jobs, (job)->record->id + 1))
LiveJob *workload_job_by_token(const Workload *workload, const char *token);

/* Copies a new or stored record, in any state, and books what it holds. Ids must come in rising order. */
MUST_CHECK LiveJob *workload_add(Workload *workload, const Job *record, Error *error);

void job_mark_changed(Workload *workload, LiveJob *job);
LiveJob *workload_take_changed(Workload *workload);

/* Has the gates look at it, and at the jobs that depend on it, before anything more is started. */
void job_ask_review(Workload *workload, LiveJob *job);

/* It is reviewed then. NEVER takes the alarm away. */
void job_set_alarm(Workload *workload, LiveJob *job, Millis time);

/* Replaces the request with a copy of this one, which is not folded. */
void job_amend(Workload *workload, LiveJob *job, const Request *request);

/* Gives those of a pending array record's tasks a record of their own, unless they are all that it has. */
LiveJob *job_split(Workload *workload, LiveJob *job, const Indexes *tasks);

/* Copies the shares. */
void job_start(Workload *workload, LiveJob *job, Share **shares, size_t count, Millis now);

/* After a change to when a job that has started should end. */
void job_retime(LiveJob *job);
/* Decides how the job ends, unless that is decided already. */
void job_stop(Workload *workload, LiveJob *job, Outcome outcome, const char *detail, Millis now);

/* Gives an ending job's processes, from now, the time that they may take to go. */
void job_await_ending(Workload *workload, LiveJob *job, Millis now);
/* The same, and it does not run again. */
void job_cancel(Workload *workload, LiveJob *job, const char *detail, Millis now);

/* Has a job that has started wait again, once its processes are gone. None of its shares may be abandoned. */
void job_requeue(Workload *workload, LiveJob *job, Outcome outcome, const char *detail, Millis now);

/* The job's processes on that node are gone. The job must have been stopped. */
void job_release(Workload *workload, Holding *holding);

/* The node is silent: the job may end, but the share stays booked. The job must have been stopped. */
void job_abandon(Workload *workload, Holding *holding);

/* Copies the record. */
LiveStep *job_add_step(LiveJob *job, const Step *record);
void job_drop_step(LiveJob *job, LiveStep *step);

/* Takes a job out of `finished`, and keeps it. */
void job_park(Workload *workload, LiveJob *job);

/* Frees a job that is in `finished` or parked. */
void job_retire(Workload *workload, LiveJob *job);
