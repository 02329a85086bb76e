#include "core/workload.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

typedef struct {
    uint32_t uid;
    char queue[MAX_NAME_LENGTH + 4];
} RunningKey;

struct RunningCount {
    RunningKey key;
    uint32_t jobs;
    UT_hash_handle hh;
};

static RunningKey running_key(uint32_t uid, const char *queue)
{
    RunningKey key = {.uid = uid};
    snprintf(key.queue, sizeof key.queue, "%s", queue);
    return key;
}

static RunningCount *find_running(const Workload *workload, RunningKey key)
{
    RunningCount *count;
    HASH_FIND(hh, workload->running, &key, sizeof key, count);
    return count;
}

uint32_t workload_running(const Workload *workload, uint32_t uid, const char *queue)
{
    const RunningCount *count = find_running(workload, running_key(uid, queue));
    return count ? count->jobs : 0;
}

static RunningCount *running_like(Workload *workload, const Job *job)
{
    RunningKey key = running_key(job->owner->uid, job->request->queue);
    RunningCount *count = find_running(workload, key);
    if (!count) {
        count = arena_allocate(&workload->cluster.arena, sizeof *count);
        count->key = key;
        HASH_ADD(hh, workload->running, key, sizeof key, count);
    }
    return count;
}

void workload_init(Workload *workload, uint32_t incarnation)
{
    *workload = (Workload){.incarnation = incarnation};
    cluster_init(&workload->cluster);
}

LiveStep *job_add_step(LiveJob *job, const Step *record)
{
    LiveStep *step = allocate(sizeof *step);
    step->record = message_copy(&step->arena, &record->base);
    DL_APPEND(job->steps, step);
    return step;
}

void job_drop_step(LiveJob *job, LiveStep *step)
{
    DL_DELETE(job->steps, step);
    arena_clear(&step->arena);
    free(step);
}

static void job_free(LiveJob *job)
{
    while (job->steps)
        job_drop_step(job, job->steps);
    arena_clear(&job->arena);
    free(job);
}

void workload_destroy(Workload *workload)
{
    LiveJob *job = workload->by_id;
    HASH_CLEAR(by_token, workload->by_token);
    HASH_CLEAR(hh, workload->by_id);
    for (LiveJob *next; job; job = next) {
        next = job->hh.next;
        job_free(job);
    }
    HASH_CLEAR(hh, workload->running);
    lines_destroy(&workload->lines);
    cluster_destroy(&workload->cluster);
}

LiveJob *workload_job(const Workload *workload, uint64_t id)
{
    LiveJob *job;
    HASH_FIND(hh, workload->by_id, &id, sizeof id, job);
    return job;
}

LiveJob *workload_job_by_token(const Workload *workload, const char *token)
{
    LiveJob *job;
    HASH_FIND(by_token, workload->by_token, token, strlen(token), job);
    return job;
}

void job_mark_changed(Workload *workload, LiveJob *job)
{
    if (job->is_changed)
        return;
    job->is_changed = true;
    job->next_changed = workload->changed;
    workload->changed = job;
}

LiveJob *workload_take_changed(Workload *workload)
{
    LiveJob *job = workload->changed;
    if (job) {
        workload->changed = job->next_changed;
        job->is_changed = false;
    }
    return job;
}

static size_t count_shares(const Job *job, ShareState state)
{
    size_t count = 0;
    for (size_t i = 0; i < job->n_shares; i++)
        count += job->shares[i]->state == state;
    return count;
}

static bool is_all_released(const Job *job)
{
    return count_shares(job, SHARE_STATE__RELEASED) == job->n_shares;
}

static void book(Workload *workload, LiveJob *job)
{
    const Job *record = job->record;
    job->holdings = arena_allocate(&job->arena, record->n_shares * sizeof(Holding));
    for (size_t i = 0; i < record->n_shares; i++) {
        job->holdings[i] = (Holding){.job = job, .share = record->shares[i]};
        if (record->shares[i]->state != SHARE_STATE__RELEASED)
            node_book(cluster_ensure_node(&workload->cluster, record->shares[i]->node), &job->holdings[i]);
    }
    DL_APPEND(workload->active, job);
    running_like(workload, record)->jobs += record->state != JOB_STATE__ENDED;
}

static void finish(Workload *workload, LiveJob *job)
{
    DL_APPEND(workload->finished, job);
    workload->finished_count++;
}

static bool is_whole(const Job *job)
{
    bool started = job->state == JOB_STATE__RUNNING || job->state == JOB_STATE__ENDING;
    return job->owner && job->request && job->request->program && job->request->n_parts == 1 &&
           job->state <= JOB_STATE__ENDED && (job->ending || job->state < JOB_STATE__ENDING) &&
           (job->n_shares ? job->run != NULL : !started);
}

LiveJob *workload_add(Workload *workload, const Job *record, Error *error)
{
    if (!is_whole(record))
        return fail_null(error, "the record of job %" PRIu64 " is incomplete", record->id);
    LiveJob *job = allocate(sizeof *job);
    job->record = message_copy(&job->arena, &record->base);
    if (record->state == JOB_STATE__PENDING) {
        if (!lines_join(&workload->lines, job, error)) {
            job_free(job);
            return NULL;
        }
    } else if (is_all_released(record)) {
        finish(workload, job);
    } else {
        book(workload, job);
    }
    HASH_ADD_KEYPTR(hh, workload->by_id, &job->record->id, sizeof record->id, job);
    HASH_ADD_KEYPTR(by_token, workload->by_token, job->record->token, strlen(record->token), job);
    return job;
}

void job_start(Workload *workload, LiveJob *job, Share **shares, size_t count, Millis now)
{
    Job *record = job->record;
    lines_leave(&workload->lines, job);
    record->state = JOB_STATE__RUNNING;
    record->start_time = now;
    record->shares = shares;
    record->n_shares = count;
    record->run = NEW(&job->arena, run_id);
    record->run->job = record->id;
    record->run->attempt = record->restarts + record->false_starts;
    record->run->incarnation = workload->incarnation;
    book(workload, job);
    job_mark_changed(workload, job);
}

void job_stop(Workload *workload, LiveJob *job, Outcome outcome, const char *detail, Millis now)
{
    Job *record = job->record;
    if (record->state >= JOB_STATE__ENDING)
        return;
    record->ending = NEW(&job->arena, ending);
    record->ending->outcome = outcome;
    record->ending->detail = copy_text(&job->arena, detail);
    record->ending->time = now;
    record->suspended_ms += record->suspend_time ? now - record->suspend_time : 0;
    record->suspend_time = 0;
    record->state = job->line ? JOB_STATE__ENDED : JOB_STATE__ENDING;
    if (job->line) {
        lines_leave(&workload->lines, job);
        finish(workload, job);
    }
    job_mark_changed(workload, job);
}

void job_cancel(Workload *workload, LiveJob *job, const char *detail, Millis now)
{
    job_stop(workload, job, OUTCOME__CANCELLED, detail, now);
    if (job->record->run_again)
        job->record->ending->outcome = OUTCOME__CANCELLED;
    job->record->run_again = false;
    job_mark_changed(workload, job);
}

static void run_again(Workload *workload, LiveJob *job)
{
    Job *record = job->record;
    record->state = JOB_STATE__PENDING;
    ++*(job_is_preparing(record) ? &record->false_starts : &record->restarts);
    record->steps_started = 0;
    record->suspended_ms = 0;
    job->failed_step = NULL;
    record->n_shares = 0;
    record->run = NULL;
    record->ending = NULL;
    record->start_time = 0;
    record->run_again = record->kill_at_once = false;
    Error error;
    if (!lines_join(&workload->lines, job, &error))
        abort(); /* it stood in this line before */
}

static void set_share_state(Workload *workload, Holding *holding, ShareState state)
{
    LiveJob *job = holding->job;
    Job *record = job->record;
    assert(record->state >= JOB_STATE__ENDING);
    holding->share->state = state;
    job_mark_changed(workload, job);
    lines_retry(&workload->lines);
    if (count_shares(record, SHARE_STATE__HELD))
        return;
    if (record->state == JOB_STATE__ENDING) {
        record->state = JOB_STATE__ENDED;
        record->run_again &= is_all_released(record);
        running_like(workload, record)->jobs--;
    }
    if (!is_all_released(record))
        return;
    DL_DELETE(workload->active, job);
    if (record->run_again)
        run_again(workload, job);
    else
        finish(workload, job);
}

void job_release(Workload *workload, Holding *holding)
{
    node_release(holding);
    set_share_state(workload, holding, SHARE_STATE__RELEASED);
}

void job_abandon(Workload *workload, Holding *holding)
{
    set_share_state(workload, holding, SHARE_STATE__ABANDONED);
}

void job_retire(Workload *workload, LiveJob *job)
{
    DL_DELETE(workload->finished, job);
    workload->finished_count--;
    HASH_DELETE(hh, workload->by_id, job);
    HASH_DELETE(by_token, workload->by_token, job);
    job_free(job);
}
