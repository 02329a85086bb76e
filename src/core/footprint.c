#include "core/footprint.h"

#include "base/fold.h"

Request *job_own_request(LiveJob *job)
{
    if (job->record->request == job->shared_request)
        job->record->request = arena_copy(&job->amended, job->shared_request, sizeof(Request));
    return job->record->request;
}

static void share_request(Workload *workload, LiveJob *job, const Request *request)
{
    Request common = *request;
    common.array = NULL;
    common.n_dependencies = 0;
    common.begin_time = common.deadline = 0;
    job->record->request = job->shared_request = pool_hold(&workload->requests, &common.base);
    if (!request->array && !request->n_dependencies && !request->begin_time && !request->deadline)
        return;
    Request *own = job_own_request(job);
    own->array = request->array ? message_copy(&job->amended, &request->array->base) : NULL;
    own->begin_time = request->begin_time;
    own->deadline = request->deadline;
    for (size_t i = 0; i < request->n_dependencies; i++)
        ADD(&job->amended, own, dependencies, message_copy(&job->amended, &request->dependencies[i]->base));
}

static void *put(char **place, const void *data, size_t size)
{
    *place += size;
    return memcpy(*place - size, data, size);
}

LiveJob *job_new(Workload *workload, const Job *record)
{
    SCRATCH(scratch);
    const Job *folded = job_fold(&scratch, record);
    size_t token_size = strlen(folded->token) + 1, name_size = strlen(folded->folded_name) + 1;
    LiveJob *job = allocate(sizeof *job + sizeof(Job) + token_size + name_size + folded->folded.len);
    char *place = (char *)(job + 1);
    Job *own = job->record = put(&place, folded, sizeof(Job));
    own->owner = NULL;
    own->request = NULL;
    own->token = own->folded_name = NULL;
    own->folded = own->packed_owner = own->packed_request = (Bytes){0};
    message_detach(&job->arena, &own->base);
    own->token = put(&place, folded->token, token_size);
    own->folded_name = put(&place, folded->folded_name, name_size);
    own->folded = (Bytes){folded->folded.len, put(&place, folded->folded.data, folded->folded.len)};
    if (folded->packed_request.len) { /* held by job_recognise */
        own->owner = folded->owner;
        own->request = job->shared_request = folded->request;
    } else {
        own->owner = pool_hold(&workload->owners, &folded->owner->base);
        share_request(workload, job, folded->request);
    }
    return job;
}

void job_recognise(Workload *workload, Job *record)
{
    record->owner = pool_hold_packed(&workload->owners, &identity__descriptor, record->packed_owner);
    record->request = pool_hold_packed(&workload->requests, &request__descriptor, record->packed_request);
}

void job_disown(Workload *workload, const Job *record)
{
    if (record->owner)
        pool_release(&workload->owners, record->owner);
    if (record->request)
        pool_release(&workload->requests, record->request);
}

Job *job_as_stored(Arena *arena, const LiveJob *job)
{
    if (job->record->request != job->shared_request)
        return job->record;
    Job *stored = arena_copy(arena, job->record, sizeof *stored);
    stored->packed_owner = pool_packed(stored->owner);
    stored->packed_request = pool_packed(stored->request);
    stored->owner = NULL;
    stored->request = NULL;
    return stored;
}

void job_replace_request(Workload *workload, LiveJob *job, const Job *source)
{
    SCRATCH(scratch);
    const Job *folded = job_fold(&scratch, source);
    const Request *was_shared = job->shared_request;
    Arena outdated = job->amended;
    job->amended = (Arena){0};
    job->record->folded_name = copy_text(&job->amended, folded->folded_name);
    job->record->folded.data = arena_copy(&job->amended, folded->folded.data, folded->folded.len);
    job->record->folded.len = folded->folded.len;
    share_request(workload, job, folded->request);
    pool_release(&workload->requests, was_shared);
    arena_clear(&outdated);
}

void job_free(Workload *workload, LiveJob *job)
{
    while (job->steps)
        job_drop_step(job, job->steps);
    pool_release(&workload->owners, job->record->owner);
    pool_release(&workload->requests, job->shared_request);
    free(job->tickets);
    arena_clear(&job->amended);
    arena_clear(&job->arena);
    free(job);
}
