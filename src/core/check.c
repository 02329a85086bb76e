#include "core/check.h"

#include <utlist.h>

#include "base/indexes.h"

static bool check_node(const Node *node, Error *error)
{
    uint32_t held[CORE_SLOT(BITSET_SIZE)] = {0};
    uint64_t memory_mib = 0;
    for (const Holding *holding = node->holdings; holding; holding = holding->next) {
        Capacity touched = capacity_rounded_up(&holding->held);
        BITSET_FOREACH (item, &touched.items)
            held[item] += capacity_amount(&holding->held, item);
        BITSET_FOREACH (core, &touched.cores)
            held[CORE_SLOT(core)] += capacity_amount(&holding->held, CORE_SLOT(core));
        memory_mib += holding->held.memory_mib;
    }
    const Hardware *hardware = &node->hardware;
    bool is_right = node->free.memory_mib + memory_mib == hardware->total.memory_mib;
    if (memory_mib > hardware->total.memory_mib)
        return fail(error, "more memory is booked than %s has", node->name);
    for (uint32_t i = 0; i < hardware->inventory->n_items + hardware->inventory->n_cores; i++) {
        uint32_t slot =
            i < hardware->inventory->n_items ? i : CORE_SLOT(i - (uint32_t)hardware->inventory->n_items);
        if (held[slot] > WHOLE)
            return fail(error, "jobs hold more than the whole of a core or an item of %s", node->name);
        uint32_t free = capacity_amount(&node->free, slot);
        bool had_no_place = !free && held[slot] % WHOLE;
        is_right &=
            free == minus_or_zero(capacity_amount(&hardware->total, slot), held[slot]) || had_no_place;
    }
    return is_right || fail(error, "what is free on %s is not what its jobs leave", node->name);
}

static bool check_steps(const LiveJob *job, Error *error)
{
    for (const LiveStep *step = job->steps; step; step = step->next) {
        for (size_t i = 0; i < step->record->n_shares; i++) {
            const StepShare *share = step->record->shares[i];
            if (!share->done && (share->share >= job->record->n_shares || !job->holdings[share->share].node))
                return fail(error, "step %u outlives its share of job %" PRIu64, step->record->id,
                            job->record->id);
        }
    }
    return true;
}

static bool check_job(const LiveJob *job, Error *error)
{
    const Job *record = job->record;
    bool waits = record->state == JOB_STATE__PENDING;
    if ((!waits && job->tickets) || (waits && record->n_shares) ||
        (record->state == JOB_STATE__ENDED) != !job->kin.namesakes)
        return fail(error, "job %" PRIu64 " is both waiting and not", record->id);
    for (size_t i = 0; i < record->n_shares; i++) {
        ShareState state = record->shares[i]->state;
        bool booked = job->holdings[i].node;
        if (booked == (state == SHARE_STATE__RELEASED))
            return fail(error, "the share of job %" PRIu64 " on %s is not booked as recorded", record->id,
                        record->shares[i]->node);
        if (record->state == (state == SHARE_STATE__HELD ? JOB_STATE__ENDED : JOB_STATE__RUNNING))
            return fail(error, "the state of job %" PRIu64 " does not go with its share on %s", record->id,
                        record->shares[i]->node);
    }
    return true;
}

/* No task of an array is in two records, or runs in one that stands for several. */
static bool check_family(const Family *family, Error *error)
{
    SCRATCH(scratch);
    const Indexes *unclaimed = family->first->record->tally->all;
    for (const LiveJob *job = family->members; job; job = job->kin.next_member) {
        const Indexes *tasks = job->record->request->array;
        if (indexes_without(&scratch, tasks, unclaimed)->n_runs ||
            (job->record->n_shares && !indexes_is_one(tasks)))
            return fail(error, "job %" PRIu64 " has tasks that are not its own", job->record->id);
        unclaimed = indexes_without(&scratch, unclaimed, tasks);
    }
    return true;
}

bool workload_check(const Workload *workload, Error *error)
{
    for (size_t i = 0; i < workload->cluster.node_count; i++)
        if (!check_node(workload->cluster.nodes[i], error))
            return false;
    for (const Family *family = workload->kin.families; family; family = family->hh.next)
        if (!check_family(family, error))
            return false;
    JOBS_FOREACH (job, workload, 0)
        if (!check_job(job, error) || !check_steps(job, error))
            return false;
    return true;
}
