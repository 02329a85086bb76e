#include "core/reservation.h"

#include <stdlib.h>
#include <utlist.h>

#include "core/pick.h"
#include "core/placement.h"

void reservations_clear(const Cluster *cluster)
{
    for (size_t i = 0; i < cluster->node_count; i++)
        cluster->nodes[i]->reservations = (Reservations){0};
}

static Millis expected_end(const Job *job)
{
    if (job->state != JOB_STATE__RUNNING)
        return 0;
    return job->request->time_limit_s && !job->suspend_time
               ? job->start_time + job->suspended_ms + SECONDS(job->request->time_limit_s)
               : NEVER;
}

static int by_expected_end(const void *first, const void *second)
{
    const Job *a = (*(LiveJob *const *)first)->record, *b = (*(LiveJob *const *)second)->record;
    return COMPARE(expected_end(a), expected_end(b)) ?: COMPARE(a->start_time, b->start_time) ?: COMPARE(a->id, b->id);
}

static void suppose_ended(const Cluster *cluster, LiveJob *const *jobs, size_t count)
{
    for (size_t i = 0; i < cluster->node_count; i++)
        cluster->nodes[i]->reservations.returning = (Capacity){0};
    for (size_t i = 0; i < count; i++) {
        for (size_t s = 0; s < jobs[i]->record->n_shares; s++) {
            const Holding *holding = &jobs[i]->holdings[s];
            if (holding->node)
                holding->node->reservations.returning =
                    capacity_plus(&holding->node->reservations.returning, &holding->held);
        }
    }
}

/* Takes each member of `free_now` out of `part`, a set of `room`, if the job can do without it. */
static void spare(const Demand *demand, const Seat *seat, const Capacity *room, Bitset *part,
                  const Bitset *free_now)
{
    Bitset candidates = bitset_common(part, free_now);
    BITSET_FOREACH (i, &candidates) {
        bitset_remove(part, i);
        if (!fits(demand, &seat->node->hardware, room, seat->load))
            bitset_add(part, i);
    }
}

static void promise(const Demand *demand, const Seat *seat, uint64_t job_id)
{
    Node *node = seat->node;
    Reservations *reservations = &node->reservations;
    Capacity room = node_room(node, VIEW_LATER);
    spare(demand, seat, &room, &room.items, &node->free.items);
    spare(demand, seat, &room, &room.cores, &node->free.cores);
    Capacity picked = pick(demand, &node->hardware, &room, seat->load);
    reservations->promised = capacity_plus(&reservations->promised, &picked);
    uint64_t beyond_returning =
        minus_or_zero(reservations->promised.memory_mib, reservations->returning.memory_mib);
    reservations->idle_memory_mib = MAX(reservations->idle_memory_mib, beyond_returning);
    reservations->oldest_job = reservations->oldest_job ?: job_id;
}

bool reserve(Workload *workload, const Queue *queue, const Line *line)
{
    SCRATCH(scratch);
    const Cluster *cluster = &workload->cluster;
    LiveJob **jobs = NULL, *job;
    size_t count = 0;
    DL_FOREACH (workload->active, job)
        APPEND(&scratch, jobs, count, job);
    if (!count)
        return false;
    qsort(jobs, count, sizeof *jobs, by_expected_end);

    /* The fewest of them that have to end; `count + 1` if it does not fit even then. */
    Placement soonest = {0};
    size_t enough = count + 1;
    for (size_t too_few = 0; too_few + 1 < enough;) {
        size_t middle = (too_few + enough) / 2;
        suppose_ended(cluster, jobs, middle);
        if (place(&scratch, cluster, queue, &line->demand, VIEW_LATER, &soonest, NULL))
            enough = middle;
        else
            too_few = middle;
    }
    suppose_ended(cluster, jobs, MIN(enough, count));
    for (size_t i = 0; i < soonest.count; i++)
        promise(&line->demand, &soonest.seats[i], line->jobs->record->id);
    return soonest.count > 0;
}
