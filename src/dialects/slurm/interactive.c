#include "dialects/slurm/interactive.h"

#include "base/request.h"
#include "client/attendance.h"
#include "client/submission.h"
#include "dialects/slurm/profile.h"

#define IMMEDIATE_FAILURE "Immediate execution impossible"

Millis immediate_patience(const Wishes *wishes)
{
    return wishes->immediate_s ? SECONDS(wishes->immediate_s - 1) : NEVER;
}

static const Reply *wait_for_start(Arena *arena, const Wishes *wishes, const JobView *view, bool announce,
                                   Error *error)
{
    uint64_t id = view->job->id;
    bool waits = view->job->state == JOB_STATE__PENDING;
    if (waits && !wishes->quiet && immediate_patience(wishes)) {
        if (announce)
            say("Pending job allocation %" PRIu64, id);
        say("job %" PRIu64 " queued and waiting for resources", id);
        say("job %" PRIu64 ": %s", id, view->explanation);
    }
    const Errand *ready = wait_in_background(id, MILESTONE__JOB_READY, false);
    if (waits && !errand_await(ready, immediate_patience(wishes))) {
        const Reply *now = await_milestone(arena, id, MILESTONE__AT_ONCE, error);
        if (!now || now->jobs[0]->job->state == JOB_STATE__PENDING)
            return fail_null(error, "Unable to allocate resources: " IMMEDIATE_FAILURE ": %s",
                             now ? now->jobs[0]->explanation : view->explanation);
    }
    const Reply *reply = errand_reply(ready, error);
    if (reply && reply->n_jobs && !reply->jobs[0]->job->ending && waits && !wishes->quiet)
        say("job %" PRIu64 " has been allocated resources", id);
    return !reply || reply->n_jobs ? reply : fail_null(error, "the controller's reply has no job");
}

bool allocation_obtain(Arena *arena, const Wishes *wishes, Request *request, bool announce,
                       Allocation *allocation, Error *error)
{
    request->rerunnable = false;
    request->program->lifetime = wishes->no_shell ? LIFETIME__OPEN : LIFETIME__ATTENDED;
    const Reply *reply =
        submit_job(arena, &slurm_profile, request, (Bytes){0}, &(Environment){.arena = arena}, error);
    if (!reply) {
        explain_refusal(announce ? "Job submit/allocate failed" : "Unable to allocate resources", error);
        return false;
    }
    allocation->id = reply->job_id;
    if (!wishes->no_shell)
        allocation->attendance = wait_in_background(allocation->id, MILESTONE__JOB_STOPPED, true);
    say_warnings(STRINGS_OF(reply, warnings));

    reply = await_milestone(arena, allocation->id, MILESTONE__AT_ONCE, error);
    if (reply && (reply->jobs[0]->job->state != JOB_STATE__RUNNING || job_is_preparing(reply->jobs[0]->job)))
        reply = wait_for_start(arena, wishes, reply->jobs[0], announce, error);
    if (!reply) {
        give_job_back(allocation->id, &(Ending)ENDING__INIT);
        return false;
    }
    allocation->reply = reply;
    const Ending *ending = reply->jobs[0]->job->ending;
    return !ending || fail(error, "Job allocation %" PRIu64 " has been revoked%s%s", allocation->id,
                           *ending->detail ? ": " : "", ending->detail);
}
