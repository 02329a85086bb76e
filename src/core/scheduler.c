#include "core/scheduler.h"

#include "core/pick.h"
#include "core/placement.h"
#include "core/reservation.h"

/* Tries in one turn, so that requests are answered however many kinds of job wait. */
#define TRIES_PER_TURN 256

/* A job further back gets its reservation as those ahead of it start. */
#define MAX_RESERVATIONS 8

static bool is_at_user_limit(const Workload *workload, const Queue *queue, const Line *line)
{
    uint32_t limit = queue->settings->max_running_per_user;
    return limit && workload_running(workload, line->demand.uid, line->queue) >= limit;
}

static bool try_starting(Workload *workload, const Queue *queue, const Line *line, Millis now)
{
    SCRATCH(scratch);
    Placement placement;
    if (!place(&scratch, &workload->cluster, queue, &line->demand, VIEW_UNRESERVED, &placement, NULL))
        return false;
    LiveJob *job = line->jobs;
    Share **shares = arena_allocate(&job->arena, placement.count * sizeof *shares);
    for (size_t i = 0; i < placement.count; i++) {
        const Seat *seat = &placement.seats[i];
        Capacity room = node_room(seat->node, VIEW_UNRESERVED);
        Capacity picked = pick(&line->demand, &seat->node->hardware, &room, seat->load);
        shares[i] = pick_record(&job->arena, &line->demand, seat->node->name, &seat->node->hardware, &picked,
                                seat->load);
        shares[i]->preparing = *workload->cluster.site->chores.prolog != '\0';
    }
    job_start(workload, job, shares, placement.count, now);
    return true;
}

bool schedule(Workload *workload, Millis now)
{
    Lines *lines = &workload->lines;
    if (lines->reservations_stale)
        reservations_clear(&workload->cluster);
    lines->reservations_stale = false;

    Line *line;
    for (int tries = 0; tries < TRIES_PER_TURN && (line = lines_oldest_untried(lines)); tries++) {
        const Queue *queue = site_queue(workload->cluster.site, line->queue);
        bool eligible = queue && !is_at_user_limit(workload, queue, line);
        if (eligible && try_starting(workload, queue, line, now))
            continue;
        if (eligible && lines->reserved_count < MAX_RESERVATIONS)
            lines->reserved_count += reserve(workload, queue, line);
        lines_block(lines, line);
    }
    return lines_oldest_untried(lines) != NULL;
}

/* The oldest job before `job` for which one of the nodes that it could use is being saved; or 0. */
static uint64_t reserved_ahead_of(const Workload *workload, const Queue *queue, const LiveJob *job)
{
    uint64_t oldest = job->record->id;
    for (size_t i = 0; i < workload->cluster.node_count; i++) {
        const Node *node = workload->cluster.nodes[i];
        uint64_t holder = node->reservations.oldest_job;
        if (holder && holder < oldest && node_could_serve(node, queue, &job->line->demand))
            oldest = holder;
    }
    return oldest == job->record->id ? 0 : oldest;
}

#define BECAUSE(reason, ...)                                                                                 \
    (why ? error_set(why, REFUSAL__ACCEPTED, __VA_ARGS__) : (void)0, WAIT_REASON__##reason)

WaitReason explain_wait(const Workload *workload, const LiveJob *job, Error *why)
{
    SCRATCH(scratch);
    const Cluster *cluster = &workload->cluster;
    const Line *line = job->line;
    const Queue *queue = site_queue(cluster->site, line->queue);
    Placement unused;
    if (!queue)
        return BECAUSE(IMPOSSIBLE, "there is no queue %s", line->queue);
    if (!place(&scratch, cluster, queue, &line->demand, VIEW_IDLE, &unused, why))
        return WAIT_REASON__IMPOSSIBLE;
    if (!place(&scratch, cluster, queue, &line->demand, VIEW_IDLE_UP, &unused, why))
        return BECAUSE(NODES_DOWN, "it needs nodes that are down: %s", why->message);
    if (is_at_user_limit(workload, queue, line))
        return BECAUSE(USER_LIMIT, "queue %s runs at most %u of one user's jobs at a time", line->queue,
                       queue->settings->max_running_per_user);

    uint64_t ahead = job == line->jobs ? reserved_ahead_of(workload, queue, job) : line->jobs->record->id;
    if (!place(&scratch, cluster, queue, &line->demand, VIEW_FREE, &unused, why))
        return ahead ? BECAUSE(PRIORITY, "job %" PRIu64 " is ahead of it, and it %s", ahead, why->message)
                     : WAIT_REASON__RESOURCES;
    if (ahead)
        return BECAUSE(PRIORITY, "what is free is being saved for job %" PRIu64 ", which is ahead of it",
                       ahead);
    return BECAUSE(PRIORITY, "it is about to be considered");
}
