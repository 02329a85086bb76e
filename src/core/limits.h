/* What running jobs use up besides their nodes: the jobs and GPUs that a queue, a quality of service, an
 * account or a user may have at once, an array's throttle, and licences. */
#pragma once

#include "core/lines.h"

typedef struct {
    uint64_t owner; /* a user, an array, or everyone */
    uint32_t kind;
    char name[MAX_NAME_LENGTH + 4];
} CounterKey;

typedef struct Counter {
    CounterKey key;
    uint64_t jobs, amount;                   /* the amount is in thousandths, of GPUs or of licences */
    uint64_t promised_jobs, promised_amount; /* only while the plan is being made */
    struct Counter *next_promised;
    Line *stopped;
    LiveJob *saver; /* it waits for an amount, which the jobs behind it must leave */
    Rank saver_rank;
    uint64_t saved;
    UT_hash_handle hh;
} Counter;

typedef struct {
    Counter *counters;
    Counter *promised;
    Counter impassable; /* for the lines that are over a limit by themselves, since the site lowered it */
    bool have_eased;
} Limits;

typedef struct {
    WaitReason reason; /* NOT_WAITING if there is none */
    bool is_common;    /* to all jobs of its shape that come after it */
    Counter *counter;  /* NULL if no ending of a job will help */
    uint64_t to_save;
} Obstacle;

/* A job that might start. */
typedef struct {
    const Job *job;
    Terms terms;
    Rank rank;
    bool after_promises; /* as if the jobs that have them had started */
} Applicant;

/* What keeps it from starting, however much is free. Unless `why` is NULL, it gets the reason in words. */
Obstacle limits_obstacle(const Workload *workload, Applicant applicant, Millis now, Error *why);
/* Refuses a job that is over a limit by itself. */
MUST_CHECK bool limits_admit(const Site *site, const Job *job, Terms terms, uint64_t gpu_thousandths,
                             Error *error);

/* `change` is 1 when the job starts, and -1 when it has ended. */
void limits_count(Workload *workload, const Job *job, int change);
void limits_count_promise(Workload *workload, const Job *job, Terms terms);
void limits_forget_promises(Limits *limits);
uint32_t limits_licences_used(const Workload *workload, const char *name);

/* Keeps the job's smaller followers from using up, time after time, what it waits for. */
void limits_save(LiveJob *job, Rank rank, Obstacle obstacle);
void limits_forget(Workload *workload, LiveJob *job);
/* Each plan decides afresh who saves what. Returns how many lines that puts back. */
size_t limits_forget_all(Workload *workload);
/* No job may be in a line. */
void limits_destroy(Limits *limits);
