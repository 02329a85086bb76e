#include "controller/selection.h"

#include <stdlib.h>

#include "base/hostlist.h"

/* Every job is tested against every entry. */
#define MAX_FILTER_ENTRIES 1024

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

bool selection_init(Visit *visit, const JobFilter *filter, Selection *selection, Error *error)
{
    if (!filter)
        return fail(error, "the request does not say which jobs");
    if (filter->n_uids + filter->n_names + filter->n_queues + filter->n_accounts + filter->n_states +
            filter->n_outcomes >
        MAX_FILTER_ENTRIES)
        return fail(error, "jobs can be selected by at most %d users, names, queues, accounts and states",
                    MAX_FILTER_ENTRIES);
    *selection = (Selection){.filter = filter,
                             .ids = arena_copy(visit->arena, filter->ids, filter->n_ids * sizeof(uint64_t))};
    qsort(selection->ids, filter->n_ids, sizeof(uint64_t), ascending);
    for (size_t i = 0; i < filter->n_ids; i++)
        if (!i || selection->ids[i] != selection->ids[selection->id_count - 1])
            selection->ids[selection->id_count++] = selection->ids[i];
    return hostlist_set(visit->arena, filter->nodes, &selection->nodes, error);
}

static bool allows(Strings list, const char *value)
{
    return !list.count || strings_contain(list, value);
}

bool selection_matches(const Selection *selection, const Job *job)
{
    const JobFilter *filter = selection->filter;
    bool user = !filter->n_uids, state = !filter->n_states && !filter->n_outcomes,
         node = !selection->nodes.count;
    for (size_t i = 0; i < filter->n_uids; i++)
        user |= filter->uids[i] == job->owner->uid;
    for (size_t i = 0; i < filter->n_states; i++)
        state |= filter->states[i] == job_shown_state(job);
    for (size_t i = 0; i < filter->n_outcomes; i++)
        state |= job->state == JOB_STATE__ENDED && filter->outcomes[i] == job->ending->outcome;
    for (size_t i = 0; !node && i < job->n_shares; i++)
        node = hostlist_has(selection->nodes, job->shares[i]->node);
    return user && state && node && allows(STRINGS_OF(filter, names), job->request->name) &&
           allows(STRINGS_OF(filter, queues), job->request->queue) &&
           allows(STRINGS_OF(filter, accounts), job->request->account);
}
