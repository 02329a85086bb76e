#include "core/workload.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/config.h"
#include "base/fold.h"
#include "base/indexes.h"
#include "base/request.h"
#include "base/tables.h"
#include "core/dependencies.h"
#include "core/footprint.h"

/* The last is for the words of a usual ending. */
#define RUN_FACTS_BYTES                                                                                      \
    (ARENA_COST(sizeof(RunId)) + ARENA_COST(sizeof(Ending)) + ARENA_COST(sizeof(Usage)) + 32)

static bool rings_sooner(const HeapEntry *a, const HeapEntry *b)
{
    return HEAP_MEMBER(LiveJob, alarm, a)->alarm_time < HEAP_MEMBER(LiveJob, alarm, b)->alarm_time;
}

void workload_init(Workload *workload, uint32_t incarnation)
{
    *workload = (Workload){.incarnation = incarnation, .alarms.precedes = rings_sooner};
    cluster_init(&workload->cluster);
    lines_init(&workload->lines);
    standings_reconfigure(&workload->standings, workload->cluster.site);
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

void workload_destroy(Workload *workload)
{
    plan_destroy(&workload->plan);
    HASH_CLEAR(by_token, workload->by_token);
    for (LiveJob *job; (job = register_from(&workload->jobs, 0)); job_free(workload, job))
        register_remove(&workload->jobs, job->record->id);
    limits_destroy(&workload->limits);
    standings_destroy(&workload->standings);
    kin_destroy(&workload->kin);
    dependencies_destroy(workload);
    heap_destroy(&workload->alarms);
    lines_destroy(&workload->lines);
    cluster_destroy(&workload->cluster);
}

void workload_set_site(Workload *workload, Site *site, Arena *arena, Strings *dropped)
{
    lines_reform(workload);
    limits_destroy(&workload->limits);
    cluster_set_site(&workload->cluster, site, arena, dropped);
    standings_reconfigure(&workload->standings, site);
    for (const LiveJob *job = workload->active; job; job = job->next)
        if (job->record->state != JOB_STATE__ENDED)
            limits_count(workload, job->record, 1);
    lines_retry(&workload->lines);
}

LiveJob *workload_job(const Workload *workload, uint64_t id)
{
    return register_find(&workload->jobs, id);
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

void job_ask_review(Workload *workload, LiveJob *job)
{
    if (!job->awaits_review)
        APPEND(&workload->cluster.arena, workload->to_review, workload->review_count, job->record->id);
    job->awaits_review = true;
}

void job_set_alarm(Workload *workload, LiveJob *job, Millis time)
{
    job->alarm_time = time;
    (time == NEVER ? heap_remove : heap_put)(&workload->alarms, &job->alarm);
}

static void progress(Workload *workload, LiveJob *job)
{
    job_mark_changed(workload, job);
    job_ask_review(workload, job);
}

/* The oldest of its namesakes may be waiting to be the only one. */
static void review_namesakes(Workload *workload, const LiveJob *job)
{
    LiveJob *oldest = job->kin.namesakes->unfinished;
    oldest = oldest == job ? job->kin.next_namesake : oldest;
    if (oldest && oldest->record->request->n_dependencies)
        job_ask_review(workload, oldest);
}

static void count_among_kin(Workload *workload, LiveJob *job, int change)
{
    kin_count(job, change);
    review_namesakes(workload, job);
}

static Standing *standing_for(Workload *workload, const Job *job)
{
    return standing_of(&workload->standings, workload->cluster.site, job->owner->user, job->request->account);
}

static void count_run(Workload *workload, LiveJob *job, int change)
{
    const Job *record = job->record;
    limits_count(workload, record, change);
    Use holding = {.gpus = change * (double)job_held_gpu_thousandths(record) / WHOLE,
                   .cpus = change * (double)job_held_cpus(record),
                   .time = change > 0 ? record->start_time : record->ending->time};
    standing_add(&workload->standings, job->owner, holding);
    count_among_kin(workload, job, change);
}

static void open_job(Workload *workload, LiveJob *job)
{
    workload->unfinished_count++;
    kin_open(&workload->kin, job);
    job->owner = standing_for(workload, job->record);
    standing_count(&workload->standings, job->owner, 1);
}

static void close_for_good(Workload *workload, LiveJob *job)
{
    workload->unfinished_count--;
    review_namesakes(workload, job);
    kin_close(&workload->kin, job);
    standing_count(&workload->standings, job->owner, -1);
    job_set_alarm(workload, job, NEVER);
    progress(workload, job);
    const Family *family = job->kin.family;
    if (!family)
        return;
    const Ending *ending = job->record->ending;
    Job *first = family->first->record;
    if (ending->outcome != OUTCOME__COMPLETED)
        tally_mark(&family->first->arena, first, job->record->request->array, true);
    first->tally->worst_exit = MAX(first->tally->worst_exit, (uint32_t)job_exit_status(ending));
    if (ending->outcome != OUTCOME__COMPLETED || !family->unfinished)
        job_mark_changed(workload, family->first);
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

static Millis expected_end(const Job *job, const Share *share)
{
    return share->state == SHARE_STATE__ABANDONED ? NEVER
           : job->ending                          ? job->ending->time
                                                  : job_limit_time(job);
}

void job_retime(LiveJob *job)
{
    for (size_t i = 0; i < job->record->n_shares; i++) {
        Holding *holding = &job->holdings[i];
        Millis end = expected_end(job->record, holding->share);
        if (holding->node && holding->end != end) {
            holding_set_end(holding, end);
            holding->node->cluster->has_news = true;
        }
    }
}

static void make_holdings(Workload *workload, LiveJob *job)
{
    const Job *record = job->record;
    job->holdings = record->n_shares ? arena_allocate(&job->arena, record->n_shares * sizeof(Holding)) : NULL;
    for (size_t i = 0; i < record->n_shares; i++) {
        job->holdings[i] =
            (Holding){.job = job, .share = record->shares[i], .end = expected_end(record, record->shares[i])};
        if (record->shares[i]->state != SHARE_STATE__RELEASED)
            node_book(cluster_ensure_node(&workload->cluster, record->shares[i]->node), &job->holdings[i]);
    }
}

static void activate(Workload *workload, LiveJob *job)
{
    DL_APPEND(workload->active, job);
    if (job->record->state != JOB_STATE__ENDED)
        count_run(workload, job, 1);
}

static void finish(Workload *workload, LiveJob *job)
{
    DL_APPEND(workload->finished, job);
    workload->finished_count++;
}

static bool is_whole(const Workload *workload, const Job *job)
{
    bool started = job->state == JOB_STATE__RUNNING || job->state == JOB_STATE__ENDING;
    return job->owner && job->request && job->request->program && job->request->n_parts &&
           job->state <= JOB_STATE__ENDED && (job->ending || job->state < JOB_STATE__ENDING) &&
           (job->n_shares ? job->run != NULL : !started) &&
           (!job->array || (job->request->array && indexes_are_valid(job->request->array) &&
                            (job->tally || kin_family(&workload->kin, job->array->id))));
}

static LiveJob *add(Workload *workload, const Job *record)
{
    LiveJob *job = job_new(workload, record);
    workload->last_job = MAX(workload->last_job, record->id);
    register_add(&workload->jobs, record->id, job);
    if (*record->token)
        HASH_ADD_KEYPTR(by_token, workload->by_token, job->record->token, strlen(record->token), job);
    kin_add(&workload->kin, job);
    if (record->state != JOB_STATE__ENDED) {
        open_job(workload, job);
        job_ask_review(workload, job);
    } else if (record->start_time) {
        standing_add(&workload->standings, standing_for(workload, record),
                     use_of_run(record, 0, workload->standings.half_life_s));
    }
    make_holdings(workload, job);
    if (!is_all_released(record))
        activate(workload, job);
    else if (record->state != JOB_STATE__PENDING)
        finish(workload, job);
    return job;
}

LiveJob *workload_add(Workload *workload, const Job *record, Error *error)
{
    Job whole = *record;
    if (whole.packed_request.len)
        job_recognise(workload, &whole);
    if (is_whole(workload, &whole) && (whole.folded.len || !whole.packed_request.len))
        return add(workload, &whole);
    if (whole.packed_request.len)
        job_disown(workload, &whole);
    return fail_null(error, "the record of job %" PRIu64 " is damaged", record->id);
}

void job_amend(Workload *workload, LiveJob *job, const Request *request)
{
    bool is_renamed = job->kin.namesakes && !equal(request->name, job_name(job->record));
    int runs = job->record->n_shares > 0;
    lines_leave(workload, job);
    if (is_renamed) {
        count_among_kin(workload, job, -runs);
        kin_close(&workload->kin, job);
    }
    Job amended = JOB__INIT;
    amended.request = (Request *)request;
    job_replace_request(workload, job, &amended);
    if (job->record->state == JOB_STATE__PENDING) { /* its account may be another */
        standing_count(&workload->standings, job->owner, -1);
        job->owner = standing_for(workload, job->record);
        standing_count(&workload->standings, job->owner, 1);
    }
    job_retime(job);
    if (is_renamed) {
        kin_open(&workload->kin, job);
        count_among_kin(workload, job, runs);
    }
    progress(workload, job);
}

LiveJob *job_split(Workload *workload, LiveJob *job, const Indexes *tasks)
{
    SCRATCH(scratch);
    Request request = *job->record->request;
    Indexes *all = request.array;
    bool takes_first = indexes_is_one(tasks) && indexes_first(tasks) == indexes_first(all);
    Indexes *rest = takes_first ? NULL : indexes_without(&scratch, all, tasks);
    if (rest ? !rest->n_runs : indexes_is_one(all))
        return job;
    Job record = *job->record;
    record.id = workload->last_job + 1;
    record.token = "";
    record.tally = NULL;
    record.request = &request;
    request.array = (Indexes *)tasks;
    LiveJob *part = add(workload, &record);
    part->is_in_mix = true;
    job_mark_changed(workload, part);
    job_mark_changed(workload, job);
    request.array = rest;
    if (rest)
        job_replace_request(workload, job, &record);
    else
        indexes_drop_first(all);
    return part;
}

/* In one block, with room for what else a run needs. Another would be larger than this one, and mostly empty.
 */
static void keep_shares(LiveJob *job, Share **shares, size_t count)
{
    SCRATCH(trial);
    Job placed = JOB__INIT;
    placed.shares = shares;
    placed.n_shares = count;
    message_detach(&trial, &placed.base);
    arena_reserve(&job->arena, arena_used(&trial) + ARENA_COST(count * sizeof(Holding)) +
                                   count * ARENA_COST(sizeof(GpuUse)) + RUN_FACTS_BYTES);
    message_detach(&job->arena, &placed.base);
    job->record->shares = placed.shares;
    job->record->n_shares = count;
}

void job_start(Workload *workload, LiveJob *job, Share **shares, size_t count, Millis now)
{
    Job *record = job->record;
    lines_leave(workload, job);
    job_set_alarm(workload, job, NEVER);
    record->state = JOB_STATE__RUNNING;
    record->start_time = now;
    record->setback = "";
    record->lease_s = workload->cluster.site->config->job_lease_s;
    keep_shares(job, shares, count);
    record->run = NEW(&job->arena, run_id);
    record->run->job = record->id;
    record->run->attempt = record->restarts + record->false_starts;
    record->run->incarnation = workload->incarnation;
    make_holdings(workload, job);
    activate(workload, job);
    progress(workload, job);
}

/* When an ending job's processes count as unkillable. */
static Millis give_up_time(const Site *site, const Job *job, Millis now)
{
    const Queue *queue = site_queue(site, job->request->queue);
    int epilogs = (*site->chores.epilog != '\0') + (*or_else(queue ? queue->settings->script_epilog : NULL,
                                                             site->chores.script_epilog) != '\0');
    return now + SECONDS(job->grace_s ?: site->kill_wait_s) + epilogs * SECONDS(site->chores.timeout_s) +
           SECONDS(site->config->unkillable_timeout_s ?: DEFAULT_UNKILLABLE_TIMEOUT_S);
}

void job_await_ending(Workload *workload, LiveJob *job, Millis now)
{
    job_set_alarm(workload, job, give_up_time(workload->cluster.site, job->record, now));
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
    record->state = record->n_shares ? JOB_STATE__ENDING : JOB_STATE__ENDED;
    if (!record->n_shares) {
        lines_leave(workload, job);
        finish(workload, job);
        close_for_good(workload, job);
    } else {
        job_retime(job);
        job_await_ending(workload, job, now);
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
    bool has_run = !job_is_preparing(record);
    job->earlier_run = has_run ? message_copy(&job->arena, &record->base) : NULL;
    ++*(has_run ? &record->restarts : &record->false_starts);
    record->state = JOB_STATE__PENDING;
    record->steps_started = record->worst_step_exit = record->mailed = 0;
    record->start_time = record->suspended_ms = 0;
    record->grace_s = 0;
    if (record->ending->outcome == OUTCOME__PREEMPTED)
        record->setback = record->ending->detail;
    else
        record->eligible_time = 0;
    record->script_usage = record->steps_usage = NULL;
    record->n_shares = 0;
    record->run = NULL;
    record->ending = NULL;
    record->cancelled_by = NULL;
    record->run_again = record->kill_at_once = false;
    job->failed_step = NULL;
    job->holdings = NULL;
    progress(workload, job);
}

static void unlist(Workload *workload, LiveJob *job)
{
    if (!job->is_parked) {
        DL_DELETE(workload->finished, job);
        workload->finished_count--;
    }
    job->is_parked = false;
}

void job_requeue(Workload *workload, LiveJob *job, Outcome outcome, const char *detail, Millis now)
{
    Job *record = job->record;
    if (record->state != JOB_STATE__ENDED) {
        job_stop(workload, job, outcome, detail, now);
        record->run_again = true;
        job_mark_changed(workload, job);
        return;
    }
    unlist(workload, job);
    open_job(workload, job);
    if (job->kin.family) {
        LiveJob *first = job->kin.family->first;
        tally_mark(&first->arena, first->record, record->request->array, false);
        job_mark_changed(workload, first);
    }
    run_again(workload, job);
}

static void set_share_state(Workload *workload, Holding *holding, ShareState state)
{
    LiveJob *job = holding->job;
    Job *record = job->record;
    assert(record->state >= JOB_STATE__ENDING);
    holding->share->state = state;
    job_mark_changed(workload, job);
    job_retime(job);
    if (count_shares(record, SHARE_STATE__HELD))
        return;
    if (record->state == JOB_STATE__ENDING) {
        job_set_alarm(workload, job, NEVER);
        record->state = JOB_STATE__ENDED;
        record->run_again &= is_all_released(record);
        if (!record->run_again && record->ending->outcome == OUTCOME__REQUEUED)
            record->ending->outcome = OUTCOME__NODE_FAILED;
        count_run(workload, job, -1);
        if (!record->run_again)
            close_for_good(workload, job);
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

void job_park(Workload *workload, LiveJob *job)
{
    unlist(workload, job);
    job->is_parked = true;
}

void job_retire(Workload *workload, LiveJob *job)
{
    unlist(workload, job);
    kin_remove(&workload->kin, job);
    register_remove(&workload->jobs, job->record->id);
    if (*job->record->token)
        HASH_DELETE(by_token, workload->by_token, job);
    job_free(workload, job);
}
