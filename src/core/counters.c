#include "core/counters.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/request.h"
#include "base/tables.h"

#define LICENCES UINT64_MAX
#define ALL_USERS (UINT64_MAX - 1)

static Counter named(uint64_t owner, const char *name)
{
    Counter counter = {.key.owner = owner};
    snprintf(counter.key.name, sizeof counter.key.name, "%s", name);
    return counter;
}

static Counter *find(Counter *counters, Counter wanted)
{
    Counter *counter;
    HASH_FIND(hh, counters, &wanted.key, sizeof wanted.key, counter);
    return counter;
}

static Counter *ensure(Counter **counters, Counter wanted)
{
    Counter *counter = find(*counters, wanted);
    if (!counter) {
        counter = allocate(sizeof *counter);
        *counter = wanted;
        HASH_ADD(hh, *counters, key, sizeof wanted.key, counter);
    }
    return counter;
}

void counters_count(Counter **counters, const Job *job, int change)
{
    const Request *request = job->request;
    Counter *own = ensure(counters, named(job->owner->uid, request->queue));
    own->used += (uint32_t)change;
    own->gpus += (uint32_t)change * job_held_gpus(job);
    ensure(counters, named(ALL_USERS, request->queue))->used += (uint32_t)change;
    for (size_t i = 0; i < request->n_licences; i++)
        ensure(counters, named(LICENCES, request->licences[i]->name))->used +=
            (uint32_t)change * request->licences[i]->count;
}

uint32_t counters_running(Counter *counters, uint32_t uid, const char *queue)
{
    const Counter *counter = find(counters, named(uid, queue));
    return counter ? counter->used : 0;
}

uint32_t counters_gpus(Counter *counters, uint32_t uid, const char *queue)
{
    const Counter *counter = find(counters, named(uid, queue));
    return counter ? counter->gpus : 0;
}

uint32_t counters_running_in(Counter *counters, const char *queue)
{
    const Counter *counter = find(counters, named(ALL_USERS, queue));
    return counter ? counter->used : 0;
}

Counter *counters_licence(Counter *counters, const char *name)
{
    return find(counters, named(LICENCES, name));
}

void counters_destroy(Counter **counters)
{
    HASH_FREE_ALL(*counters, free);
}
