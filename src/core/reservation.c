#include "core/reservation.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/request.h"
#include "core/parts.h"
#include "core/pick.h"
#include "core/placement.h"

void reservations_clear(const Cluster *cluster)
{
    for (size_t i = 0; i < cluster->node_count; i++)
        cluster->nodes[i]->reservations = (Reservations){0};
}

static Millis expected_end(const Job *job)
{
    return job->state == JOB_STATE__RUNNING ? job_limit_time(job) : 0;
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
static void spare(const Seat *seat, const Capacity *room, Bitset *part, const Bitset *free_now)
{
    Bitset candidates = bitset_common(part, free_now);
    BITSET_FOREACH (i, &candidates) {
        bitset_remove(part, i);
        if (!fits(seat->demand, &seat->node->hardware, room, seat->load))
            bitset_add(part, i);
    }
}

static Capacity pick_busy(const Seat *seat)
{
    const Node *node = seat->node;
    Capacity room = node_room(node, VIEW_LATER);
    spare(seat, &room, &room.items, &node->free.items);
    spare(seat, &room, &room.cores, &node->free.cores);
    return pick(seat->demand, &node->hardware, &room, seat->load);
}

static void promise(const Seat *seat, uint64_t job_id)
{
    Reservations *reservations = &seat->node->reservations;
    Capacity picked = seat->demand->shares_whole_nodes ? seat->node->hardware.total
                      : seat->picked                   ? *seat->picked
                                                       : pick_busy(seat);
    reservations->promised = capacity_plus(&reservations->promised, &picked);
    uint64_t beyond_returning =
        minus_or_zero(reservations->promised.memory_mib, reservations->returning.memory_mib);
    reservations->idle_memory_mib = MAX(reservations->idle_memory_mib, beyond_returning);
    reservations->oldest_job = reservations->oldest_job ?: job_id;
}

/* Leaves the nodes supposing that the jobs which have to end have done so. */
static Placement find_soonest(Arena *arena, const Workload *workload, const Queue *queue,
                              const Demand *demand, Millis *time)
{
    const Cluster *cluster = &workload->cluster;
    LiveJob **jobs = NULL, *job;
    size_t count = 0;
    DL_FOREACH (workload->active, job)
        APPEND(arena, jobs, count, job);
    Placement soonest = {0};
    *time = NEVER;
    if (!count)
        return soonest;
    qsort(jobs, count, sizeof *jobs, by_expected_end);

    /* The fewest of them that have to end; `count + 1` if it does not fit even then. */
    size_t enough = count + 1;
    for (size_t too_few = 0; too_few + 1 < enough;) {
        size_t middle = (too_few + enough) / 2;
        suppose_ended(cluster, jobs, middle);
        if (place(arena, cluster, queue, demand, VIEW_LATER, &soonest, NULL))
            enough = middle;
        else
            too_few = middle;
    }
    suppose_ended(cluster, jobs, MIN(enough, count));
    *time = enough <= count ? expected_end(jobs[enough - 1]->record) : NEVER;
    return soonest;
}

bool reserve(Workload *workload, const Queue *queue, const Demand *demand, uint64_t job, Millis *start)
{
    SCRATCH(scratch);
    Placement soonest = find_soonest(&scratch, workload, queue, demand, start);
    for (size_t i = 0; i < soonest.count; i++)
        promise(&soonest.seats[i], job);
    return soonest.count > 0;
}

Placement foresee(Arena *arena, const Workload *workload, const Queue *queue, const Demand *demand,
                  Millis *start)
{
    Placement now;
    *start = 0;
    return place(arena, &workload->cluster, queue, demand, VIEW_UNRESERVED, &now, NULL)
               ? now
               : find_soonest(arena, workload, queue, demand, start);
}
