#include "core/gates.h"

#include "core/dependencies.h"

/* The time before which it will not be let in. */
static Millis gate_opening_time(const Request *request)
{
    Millis met_time;
    return dependencies_verdict(request, &met_time) == VERDICT__MET ? MAX(met_time, request->begin_time)
                                                                    : request->begin_time;
}

Millis latest_start(const Request *request)
{
    return request->deadline ? request->deadline - SECONDS(request->min_time_s ?: request->time_limit_s ?: 1) : NEVER;
}

static WaitReason blame_dependency(const Request *request, Verdict verdict, Error *why)
{
    const Dependency *dependency = request->dependencies[0];
    for (size_t i = 1; dependency->verdict != verdict; i++)
        dependency = request->dependencies[i];
    if (dependency->kind == DEPENDENCY_KIND__AFTER_NAMESAKES)
        return BECAUSE(DEPENDENCY, "it waits for its owner's other jobs of the same name");
    if (verdict == VERDICT__UNSETTLED)
        return BECAUSE(DEPENDENCY, "it waits for job %" PRIu64 " to %s", dependency->job,
                       dependency->kind == DEPENDENCY_KIND__AFTER_START ? "start" : "end");
    return BECAUSE(BROKEN_DEPENDENCY, "job %" PRIu64 " %s, so its dependency can never be met",
                   dependency->job,
                   dependency->kind == DEPENDENCY_KIND__AFTER_FAILURE ? "succeeded" : "did not succeed");
}

WaitReason gate_of(const Job *job, Millis now, Error *why)
{
    const Request *request = job->request;
    Millis met_time;
    Verdict verdict = dependencies_verdict(request, &met_time);
    if (request->hold == HOLD__BY_OPERATOR)
        return BECAUSE(HELD_BY_OPERATOR, "an operator has held it, and only an operator can release it");
    if (request->hold == HOLD__FOR_ERROR)
        return BECAUSE(HELD_FOR_ERROR, "it is held until its owner clears the error: %s", job->setback);
    if (request->hold)
        return BECAUSE(HELD_BY_OWNER, "it is held until its owner releases it");
    if (verdict != VERDICT__MET)
        return blame_dependency(request, verdict, why);
    if (met_time > now)
        return BECAUSE(DEPENDENCY, "the delay of its dependency has %" PRId64 " s to go",
                       (met_time - now + 999) / 1000);
    if (request->begin_time > now)
        return BECAUSE(BEGIN_TIME, "it is not to begin for another %" PRId64 " s",
                       (request->begin_time - now + 999) / 1000);
    return WAIT_REASON__NOT_WAITING;
}

static void set_eligible_time(Workload *workload, LiveJob *job, Millis time)
{
    if (!job->record->eligible_time == !time)
        return;
    job->record->eligible_time = time;
    job_mark_changed(workload, job);
}

static void review_pending(Workload *workload, LiveJob *job, Millis now)
{
    dependencies_judge(workload, job);
    const Request *request = job->record->request;
    Error why;
    WaitReason gate = gate_of(job->record, now, &why);
    Millis opening = gate_opening_time(request), latest = latest_start(request);
    job_set_alarm(workload, job, MIN(opening > now ? opening : NEVER, latest == NEVER ? NEVER : latest + 1));
    if (now > latest) {
        job_stop(workload, job, OUTCOME__MISSED_DEADLINE, "it could no longer finish by its deadline", now);
    } else if (gate == WAIT_REASON__BROKEN_DEPENDENCY && request->cancel_if_stuck) {
        job_cancel(workload, job, why.message, now);
    } else if (gate) {
        lines_leave(workload, job);
        set_eligible_time(workload, job, 0);
    } else {
        set_eligible_time(workload, job, now);
        if (!job->tickets && !lines_join(workload, job, now, &why))
            job_stop(workload, job, OUTCOME__LAUNCH_FAILED, why.message, now);
    }
}

/* The job ends, and only what it holds on those nodes stays booked, until they have confirmed. One that is
 * away has a time of its own. */
static void give_up_on_killing(Workload *workload, LiveJob *job, Millis now)
{
    Job *record = job->record;
    for (size_t i = 0; record->state == JOB_STATE__ENDING && i < record->n_shares; i++) {
        Holding *holding = &job->holdings[i];
        if (holding->share->state == SHARE_STATE__HELD && holding->node->peer) {
            record->ending->unconfirmed = true;
            job_abandon(workload, holding);
        }
    }
    if (record->state == JOB_STATE__ENDING)
        job_await_ending(workload, job, now);
}

Millis gates_next_alarm(const Workload *workload)
{
    return workload->alarms.count ? HEAP_MEMBER(LiveJob, alarm, heap_top(&workload->alarms))->alarm_time
                                  : NEVER;
}

void gates_review(Workload *workload, Millis now)
{
    while (gates_next_alarm(workload) <= now) {
        LiveJob *job = HEAP_MEMBER(LiveJob, alarm, heap_top(&workload->alarms));
        job_set_alarm(workload, job, NEVER);
        give_up_on_killing(workload, job, now);
        job_mark_changed(workload, job);
        job_ask_review(workload, job);
    }
    for (size_t i = 0; i < workload->review_count; i++) {
        LiveJob *job = workload_job(workload, workload->to_review[i]);
        if (!job)
            continue;
        job->awaits_review = false;
        if (job->record->state == JOB_STATE__PENDING)
            review_pending(workload, job, now);
        else
            dependencies_notify(workload, job);
    }
    workload->review_count = 0;
}
