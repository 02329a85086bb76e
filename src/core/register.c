#include "core/register.h"

#include <assert.h>

#include "base/memory.h"
#include "base/tables.h"

#define LEAF_JOBS 64

typedef struct Leaf {
    uint64_t number;
    size_t count;
    UT_hash_handle hh;
    LiveJob *jobs[LEAF_JOBS];
} Leaf;

static Leaf *leaf_of(const Register *jobs, uint64_t id)
{
    uint64_t number = id / LEAF_JOBS;
    Leaf *leaf;
    HASH_FIND(hh, jobs->leaves, &number, sizeof number, leaf);
    return leaf;
}

LiveJob *register_find(const Register *jobs, uint64_t id)
{
    const Leaf *leaf = leaf_of(jobs, id);
    return leaf ? leaf->jobs[id % LEAF_JOBS] : NULL;
}

/* One who goes from job to job asks for the id after one that is there. */
LiveJob *register_from(const Register *jobs, uint64_t id)
{
    const Leaf *leaf = leaf_of(jobs, id) ?: leaf_of(jobs, id - 1) ?: jobs->leaves;
    for (; leaf; leaf = leaf->hh.next) {
        uint64_t first = leaf->number * LEAF_JOBS;
        for (uint64_t i = id > first ? id - first : 0; i < LEAF_JOBS; i++)
            if (leaf->jobs[i])
                return leaf->jobs[i];
    }
    return NULL;
}

void register_add(Register *jobs, uint64_t id, LiveJob *job)
{
    Leaf *leaf = leaf_of(jobs, id);
    if (!leaf) {
        leaf = allocate(sizeof *leaf);
        leaf->number = id / LEAF_JOBS;
        HASH_ADD(hh, jobs->leaves, number, sizeof leaf->number, leaf);
    }
    leaf->jobs[id % LEAF_JOBS] = job;
    leaf->count++;
}

void register_remove(Register *jobs, uint64_t id)
{
    Leaf *leaf = leaf_of(jobs, id);
    assert(leaf);
    leaf->jobs[id % LEAF_JOBS] = NULL;
    if (--leaf->count)
        return;
    HASH_DELETE(hh, jobs->leaves, leaf);
    free(leaf);
}
