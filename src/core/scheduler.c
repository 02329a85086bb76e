#include "core/scheduler.h"

#include "base/indexes.h"
#include "base/request.h"
#include "core/admission.h"
#include "core/gates.h"
#include "core/grant.h"
#include "core/placement.h"
#include "core/reservation.h"

/* Tries in one turn, so that requests are answered however many kinds of job wait. */
#define TRIES_PER_TURN 256

/* A job further back gets its reservation as those ahead of it start. */
#define MAX_RESERVATIONS 8

/* The first that is short, or is being saved for a job further ahead; or NULL. */
static const Licence *missing_licence(const Workload *workload, const Job *job)
{
    for (size_t i = 0; i < job->request->n_licences; i++) {
        const Licence *wanted = job->request->licences[i];
        const Counter *counter = counters_licence(workload->counters, wanted->name) ?: &(Counter){0};
        if ((uint64_t)counter->used + wanted->count > site_licences(workload->cluster.site, wanted->name) ||
            (counter->saved_in_round == workload->lines.round && counter->saved_for != job->id))
            return wanted;
    }
    return NULL;
}

/* What keeps the job from starting in that queue, however much is free on its nodes. */
static WaitReason limit_on(const Workload *workload, const LiveJob *job, const Queue *queue, Error *why)
{
    const QueueSettings *settings = queue->settings;
    const Job *record = job->record;
    uint32_t limit = settings->max_running_per_user, throttle = record->request->throttle;
    if (settings->stopped)
        return BECAUSE(QUEUE_STOPPED, "queue %s has been stopped", settings->name);
    if (limit && counters_running(workload->counters, record->owner->uid, settings->name) >= limit)
        return BECAUSE(USER_LIMIT, "queue %s runs at most %u of one user's jobs at a time", settings->name,
                       limit);
    if (settings->max_running &&
        counters_running_in(workload->counters, settings->name) >= settings->max_running)
        return BECAUSE(QUEUE_FULL, "queue %s runs at most %u jobs at a time", settings->name,
                       settings->max_running);
    if (settings->max_gpus_per_user && record->expected_gpus &&
        counters_gpus(workload->counters, record->owner->uid, settings->name) + record->expected_gpus >
            settings->max_gpus_per_user)
        return BECAUSE(USER_GPU_LIMIT, "queue %s gives one user at most %u GPUs at a time", settings->name,
                       settings->max_gpus_per_user);
    if (throttle && job->kin.family && job->kin.family->running >= throttle)
        return BECAUSE(THROTTLE, "its array runs at most %u task%s at a time", throttle, plural(throttle));
    const Licence *licence = missing_licence(workload, record);
    if (licence)
        return BECAUSE(LICENCES,
                       "it needs %u of the licence %s; the cluster has %u, which other jobs hold or wait for",
                       licence->count, licence->name, site_licences(workload->cluster.site, licence->name));
    return WAIT_REASON__NOT_WAITING;
}

static void take_terms(Request *request, size_t prospect, Millis now)
{
    if (request->n_choices) {
        const QueueChoice *choice = request->choices[prospect];
        request->queue = choice->queue;
        request->time_limit_s = choice->time_limit_s;
        request->parts = choice->parts;
    }
    if (request->deadline)
        request->time_limit_s =
            (uint32_t)MIN(request->time_limit_s ?: MAX_SECONDS, MAX((request->deadline - now) / 1000, 1));
}

/* Gives a job that takes a range of tasks the most that fit now and that it would be admitted with. */
static void grow(Arena *arena, const Cluster *cluster, const Queue *queue, const Job *job, Part part,
                 Placement *placement)
{
    for (uint32_t low = part.tasks, high = part.max_tasks; low < high;) {
        uint32_t middle = part.tasks = high - (high - low) / 2;
        Demand *demand = arena_allocate(arena, sizeof *demand);
        Placement larger;
        Error unused;
        if (demand_from_part(arena, &part, job->owner->uid, demand, &unused) &&
            place(arena, cluster, queue, demand, VIEW_UNRESERVED, &larger, NULL) &&
            admit_size(queue->settings, placement_size(larger), &unused)) {
            *placement = larger;
            low = middle;
        } else {
            high = middle - 1;
        }
    }
}

static bool try_starting(Workload *workload, const Queue *queue, const Line *line, size_t prospect,
                         Millis now)
{
    SCRATCH(scratch);
    const Demand *demand = &line->prospects[prospect].demand;
    Placement placement;
    if (!place(&scratch, &workload->cluster, queue, demand, VIEW_UNRESERVED, &placement, NULL))
        return false;
    LiveJob *job = line->jobs;
    if (job->record->array)
        job = job_split(workload, job, indexes_of_one(&scratch, indexes_first(job->record->request->array)));
    const Request *request = job->record->request;
    if (request->n_parts == 1)
        grow(&scratch, &workload->cluster, queue, job->record,
             **(request->n_choices ? request->choices[prospect]->parts : request->parts), &placement);
    size_t count;
    Share **shares = grant(&job->arena, placement, request->n_parts, &count);
    for (size_t i = 0; i < count; i++)
        shares[i]->preparing = *workload->cluster.site->chores.prolog != '\0';
    lines_leave(&workload->lines, job);
    take_terms(job->record->request, prospect, now);
    job_start(workload, job, shares, count, now);
    return true;
}

static void save_licence(Workload *workload, const Job *job)
{
    const Licence *licence = missing_licence(workload, job);
    Counter *counter = counters_licence(workload->counters, licence->name);
    bool can_be_had = licence->count <= site_licences(workload->cluster.site, licence->name);
    if (counter && can_be_had && counter->saved_in_round != workload->lines.round) {
        counter->saved_for = job->id;
        counter->saved_in_round = workload->lines.round;
    }
}

static void try_line(Workload *workload, Line *line, Millis now)
{
    Lines *lines = &workload->lines;
    const Prospect *favourite = NULL;
    for (size_t i = 0; i < line->prospect_count; i++) {
        const Queue *queue = site_queue(workload->cluster.site, line->prospects[i].queue);
        WaitReason limit = queue ? limit_on(workload, line->jobs, queue, NULL) : WAIT_REASON__IMPOSSIBLE;
        if (limit == WAIT_REASON__LICENCES)
            save_licence(workload, line->jobs->record);
        if (limit)
            continue;
        if (try_starting(workload, queue, line, i, now))
            return;
        favourite = favourite ?: &line->prospects[i];
    }
    Millis start = NEVER;
    if (favourite && lines->reserved_count < MAX_RESERVATIONS)
        lines->reserved_count += reserve(workload, site_queue(workload->cluster.site, favourite->queue),
                                         &favourite->demand, line->jobs->record->id, &start);
    line->expected_start = start == NEVER ? 0 : MAX(start, now);
    lines_block(lines, line);
}

bool schedule(Workload *workload, Millis now)
{
    Lines *lines = &workload->lines;
    for (int tries = 0;; tries++) {
        gates_review(workload, now);
        if (lines->reservations_stale)
            reservations_clear(&workload->cluster);
        lines->reservations_stale = false;
        Line *line = lines_foremost_untried(lines);
        if (!line || tries == TRIES_PER_TURN)
            return line != NULL;
        try_line(workload, line, now);
    }
}

/* A job ahead of `job` for which one of the nodes that it could use is being saved; or 0. */
static uint64_t reserved_ahead_of(const Workload *workload, const Queue *queue, const Demand *demand,
                                  const Job *job)
{
    const Job *foremost = job;
    for (size_t i = 0; i < workload->cluster.node_count; i++) {
        const Node *node = workload->cluster.nodes[i];
        const LiveJob *holder = workload_job(workload, node->reservations.oldest_job);
        for (const Demand *part = demand; holder && part; part = part->next)
            if (job_order(holder->record, foremost) < 0 && node_could_serve(node, queue, part))
                foremost = holder->record;
    }
    return foremost == job ? 0 : foremost->id;
}

static WaitReason explain_in(const Workload *workload, const LiveJob *job, const Prospect *prospect,
                             Error *why)
{
    SCRATCH(scratch);
    const Cluster *cluster = &workload->cluster;
    const Demand *demand = &prospect->demand;
    const Queue *queue = site_queue(cluster->site, prospect->queue);
    Placement unused;
    if (!queue)
        return BECAUSE(IMPOSSIBLE, "there is no queue %s", prospect->queue);
    if (!place(&scratch, cluster, queue, demand, VIEW_IDLE, &unused, why))
        return WAIT_REASON__IMPOSSIBLE;
    if (!place(&scratch, cluster, queue, demand, VIEW_IDLE_UP, &unused, why))
        return BECAUSE(NODES_DOWN, "it needs nodes that are down: %s", why->message);
    WaitReason limit = limit_on(workload, job, queue, why);
    if (limit)
        return limit;
    const LiveJob *first = job->line->jobs;
    uint64_t ahead =
        job == first ? reserved_ahead_of(workload, queue, demand, job->record) : first->record->id;
    if (!place(&scratch, cluster, queue, demand, VIEW_FREE, &unused, why))
        return ahead ? BECAUSE(PRIORITY, "job %" PRIu64 " is ahead of it, and it %s", ahead, why->message)
                     : WAIT_REASON__RESOURCES;
    if (ahead)
        return BECAUSE(PRIORITY, "what is free is being saved for job %" PRIu64 ", which is ahead of it",
                       ahead);
    return BECAUSE(PRIORITY, "it is about to be considered");
}

WaitReason explain_wait(const Workload *workload, const LiveJob *job, Millis now, Error *why)
{
    if (!job->line)
        return gate_of(job->record, now, why) ?: BECAUSE(PRIORITY, "it is about to be considered");
    WaitReason reason = WAIT_REASON__IMPOSSIBLE;
    for (size_t i = 0; reason == WAIT_REASON__IMPOSSIBLE && i < job->line->prospect_count; i++)
        reason = explain_in(workload, job, &job->line->prospects[i], why);
    return reason;
}

Millis expected_start(const LiveJob *job, Millis now)
{
    if (job->line)
        return job == job->line->jobs ? job->line->expected_start : 0;
    return gate_of(job->record, now, NULL) == WAIT_REASON__BEGIN_TIME ? job->record->request->begin_time : 0;
}
