/* The promises that the foremost waiting jobs hold, and the forecast that goes on from them. */
#pragma once

#include "core/limits.h"
#include "core/lines.h"
#include "core/shortlist.h"

#define MAX_QUEUE_PROMISES 12

typedef struct {
    uint64_t job;
    Millis start; /* NEVER if it depends on a job with no limit */
    const char *nodes;
} Estimate;

typedef struct {
    Promise *promises; /* in the order in which they were made */
    bool is_stale;
    Millis busy_until;    /* see core/scheduler.c */
    Millis next_boundary; /* of a reservation */
    uint64_t gain_round;
    struct {
        Arena arena;
        Estimate *items;
        size_t count;
        bool is_fresh;
    } forecast;
} Plan;

/* For a start now. */
Quest quest_for(const Workload *workload, Terms terms, const Demand *demand, Rank rank, Millis span,
                Millis now);
Quest ticket_quest(const Workload *workload, const Ticket *ticket, Millis now);
Applicant ticket_applicant(const Ticket *ticket, Rank rank);

/* Whether no limit would stop it, and it has no promise in another queue. */
bool plan_may_promise(const Workload *workload, const Ticket *ticket, Millis now);
/* For the ticket's next task, the soonest place there is. Once all of its tasks have one, it is set aside.
 * Returns NULL if none can be foreseen. */
Promise *plan_promise(Workload *workload, Ticket *ticket, Millis now);
/* Takes back the first of the ticket's promises. */
void plan_release(Workload *workload, Ticket *ticket);
void plan_clear(Workload *workload);
/* Puts the tickets that have promises back in their lines, or sets them aside again. */
void plan_set_aside(Workload *workload, bool aside);
void plan_destroy(Plan *plan);
/* Under the policy that lets no job pass another, the promise that this one must stay behind; or NULL. */
const Promise *plan_barrier(const Workload *workload, const Quest *quest);

/* When and where a waiting job should start. Its `start` is 0 if that is not known, as for a job too far
 * back. */
Estimate plan_estimate(Workload *workload, const LiveJob *job, Millis now);
/* The same for a job that has been admitted but not added, behind those with promises. */
Estimate plan_estimate_newcomer(Arena *arena, Workload *workload, const Job *job, const Demand *demand,
                                Millis now);
