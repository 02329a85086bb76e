#include "controller/mail.h"

#include "base/fold.h"
#include "base/request.h"
#include "base/usage.h"
#include "core/dependencies.h"

static void post(Controller *controller, LiveJob *job, const Job *subject, MailEvent event)
{
    uint32_t wanted = job->record->request->mail_events | MAIL_BIT(IDLE_GPUS), bit = 1U << event;
    LiveJob *keeper = job->kin.family && !(wanted & MAIL_BIT(EACH_TASK)) ? job->kin.family->first : NULL;
    uint32_t *mailed = keeper ? &keeper->record->tally->mailed : &job->record->mailed;
    if (!(wanted & bit) || *mailed & bit)
        return;
    *mailed |= event == MAIL_EVENT__MAIL_REQUEUE && !keeper ? 0 : bit;
    if (keeper && keeper != job)
        job_mark_changed(&controller->workload, keeper);
    Turn *turn = &controller->turn;
    APPEND(&turn->arena, turn->letters, turn->letter_count,
           (Letter){job_unfold(&turn->arena, message_copy(&turn->arena, &subject->base)), event,
                    keeper != NULL});
}

static void consider_running(Controller *controller, LiveJob *job)
{
    static const struct {
        MailEvent event;
        Millis per_cent;
    } marks[] = {
        {MAIL_EVENT__MAIL_TIME_50, 50}, {MAIL_EVENT__MAIL_TIME_80, 80}, {MAIL_EVENT__MAIL_TIME_90, 90}};
    const Job *record = job->record;
    post(controller, job, record, MAIL_EVENT__MAIL_BEGIN);
    Millis end = job_limit_time(record), next = NEVER;
    for (size_t i = 0; end != NEVER && i < LENGTH(marks); i++) {
        Millis time = end - SECONDS(record->request->time_limit_s) * (100 - marks[i].per_cent) / 100;
        if (time <= controller->now)
            post(controller, job, record, marks[i].event);
        else if (record->request->mail_events & 1U << marks[i].event)
            next = MIN(next, time);
    }
    job_set_alarm(&controller->workload, job, next);
}

/* One letter says how it ended: the most telling of those that were asked for. */
static void consider_ended(Controller *controller, LiveJob *job)
{
    const Job *record = job->record;
    uint32_t wanted = record->request->mail_events;
    bool for_array = job->kin.family && !(wanted & MAIL_BIT(EACH_TASK));
    if (for_array && (job->kin.family->unfinished || job != job->kin.family->first))
        return;
    bool failed = for_array ? record->tally->failures > 0 : record->ending->outcome != OUTCOME__COMPLETED;
    bool timed_out = record->ending->outcome == OUTCOME__TIMED_OUT;
    post(controller, job, record,
         timed_out && wanted & MAIL_BIT(TIME_LIMIT) ? MAIL_EVENT__MAIL_TIME_LIMIT
         : failed && wanted & MAIL_BIT(FAIL)        ? MAIL_EVENT__MAIL_FAIL
                                                    : MAIL_EVENT__MAIL_END);
}

void mail_consider(Controller *controller, LiveJob *job)
{
    const Job *record = job->record;
    if (record->state == JOB_STATE__RUNNING && job_gpu_use(record).idle_gpus && !controller->lacks_mailer)
        post(controller, job, record, MAIL_EVENT__MAIL_IDLE_GPUS);
    if (!record->request->mail_events)
        return;
    if (job->earlier_run)
        post(controller, job, job->earlier_run, MAIL_EVENT__MAIL_REQUEUE);
    if (!record->start_time && dependencies_verdict(record->request, &(Millis){0}) == VERDICT__BROKEN)
        post(controller, job, record, MAIL_EVENT__MAIL_STUCK);
    if (record->state == JOB_STATE__RUNNING && !job_is_preparing(record))
        consider_running(controller, job);
    if (record->state == JOB_STATE__ENDED)
        consider_ended(controller, job);
}
