#include "base/fold.h"

static Job *shallow_copy(Arena *arena, const Job *job)
{
    Job *copy = arena_copy(arena, job, sizeof *job);
    copy->request = arena_copy(arena, job->request, sizeof(Request));
    return copy;
}

Job *job_fold(Arena *arena, const Job *job)
{
    if (job->folded.len)
        return (Job *)job;
    Job *folded = shallow_copy(arena, job);
    Request *request = folded->request, packed = REQUEST__INIT;
    packed.comment = request->comment;
    packed.program = request->program;
    folded->folded = message_pack(arena, &packed.base);
    folded->folded_name = request->name;
    request->name = request->comment = "";
    request->program = NEW(arena, program);
    request->program->dialect = packed.program->dialect;
    request->program->lifetime = packed.program->lifetime;
    request->program->label = packed.program->label;
    return folded;
}

Job *job_unfold(Arena *arena, const Job *job)
{
    if (!job->folded.len)
        return (Job *)job;
    Job *whole = shallow_copy(arena, job);
    const Request *packed = UNPACK(arena, request, job->folded);
    if (packed &&
        packed->program) { /* otherwise the store is damaged, and the job fails for want of a directory */
        whole->request->comment = packed->comment;
        whole->request->program = packed->program;
    }
    whole->request->name = job->folded_name;
    whole->folded_name = "";
    whole->folded = (Bytes){0};
    return whole;
}

bool job_unpack_shared(Arena *arena, Job *job)
{
    if (!job->packed_request.len)
        return true;
    job->owner = UNPACK(arena, identity, job->packed_owner);
    job->request = UNPACK(arena, request, job->packed_request);
    job->packed_owner = job->packed_request = (Bytes){0};
    return job->owner && job->request;
}
