#include "core/kin.h"

#include <assert.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/fold.h"
#include "base/indexes.h"
#include "base/message.h"
#include "base/tables.h"
#include "core/workload.h"

Family *kin_family(const Kin *kin, uint64_t id)
{
    Family *family;
    HASH_FIND(hh, kin->families, &id, sizeof id, family);
    return family;
}

void kin_add(Kin *kin, LiveJob *job)
{
    if (!job->record->array)
        return;
    Family *family = kin_family(kin, job->record->array->id);
    if (!family) {
        family = allocate(sizeof *family);
        *family = (Family){.first = job, .id = job->record->id};
        HASH_ADD(hh, kin->families, id, sizeof family->id, family);
    }
    job->kin.family = family;
    DL_APPEND2(family->members, job, kin.prev_member, kin.next_member);
}

void kin_remove(Kin *kin, LiveJob *job)
{
    Family *family = job->kin.family;
    if (!family)
        return;
    DL_DELETE2(family->members, job, kin.prev_member, kin.next_member);
    if (!family->members) {
        HASH_DELETE(hh, kin->families, family);
        free(family);
    }
}

void kin_open(Kin *kin, LiveJob *job)
{
    SCRATCH(scratch);
    Text key = text_new(&scratch);
    text_add_bytes(&key, (const char *)&job->record->owner->uid, sizeof(uint32_t));
    text_add(&key, job_name(job->record));
    Namesakes *namesakes;
    HASH_FIND(hh, kin->namesakes, key.data, key.length, namesakes);
    if (!namesakes) {
        namesakes = allocate(sizeof *namesakes + key.length);
        memcpy(namesakes->key, key.data, key.length);
        HASH_ADD_KEYPTR(hh, kin->namesakes, namesakes->key, key.length, namesakes);
    }
    job->kin.namesakes = namesakes;
    DL_APPEND2(namesakes->unfinished, job, kin.prev_namesake, kin.next_namesake);
    if (job->kin.family)
        DL_APPEND2(job->kin.family->unfinished, job, kin.prev_unfinished, kin.next_unfinished);
}

void kin_close(Kin *kin, LiveJob *job)
{
    Namesakes *namesakes = job->kin.namesakes;
    job->kin.namesakes = NULL;
    DL_DELETE2(namesakes->unfinished, job, kin.prev_namesake, kin.next_namesake);
    if (!namesakes->unfinished) {
        HASH_DELETE(hh, kin->namesakes, namesakes);
        free(namesakes);
    }
    if (job->kin.family)
        DL_DELETE2(job->kin.family->unfinished, job, kin.prev_unfinished, kin.next_unfinished);
}

void kin_count(LiveJob *job, int change)
{
    job->kin.namesakes->running += (uint32_t)change;
}

void kin_destroy(Kin *kin)
{
    HASH_FREE_ALL(kin->families, free);
    HASH_FREE_ALL(kin->namesakes, free);
}

bool tally_failed(const Job *first, uint32_t index)
{
    uint32_t bit = index - first->array->first;
    return bit / 8 < first->tally->failed.len && first->tally->failed.data[bit / 8] >> bit % 8 & 1;
}

void tally_mark(Arena *arena, Job *first, const Indexes *tasks, bool failed)
{
    Tally *tally = first->tally;
    size_t needed = (indexes_last(tasks) - first->array->first) / 8 + 1;
    if (failed && needed > tally->failed.len)
        tally->failed =
            (Bytes){needed, arena_grow(arena, tally->failed.len ? tally->failed.data : NULL, needed)};
    INDEXES_FOREACH (walk, tasks) {
        uint32_t bit = walk.index - first->array->first;
        if (tally_failed(first, walk.index) == failed)
            continue;
        tally->failed.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        tally->failures = failed ? tally->failures + 1 : tally->failures - 1;
    }
}

void kin_describe_array(Arena *arena, Job *job)
{
    Indexes *tasks = job->request->array;
    job->tally = NEW(arena, tally);
    job->tally->all = tasks;
    ArrayFacts *array = job->array = NEW(arena, array_facts);
    array->id = job->id;
    array->count = indexes_count(tasks);
    array->first = indexes_first(tasks);
    array->last = indexes_last(tasks);
    array->step = job->request->array_step ?: 1;
}
