#include "core/dependencies.h"

#include <stdlib.h>

#include "base/bounds.h"
#include "base/indexes.h"
#include "base/request.h"
#include "base/tables.h"

/* The jobs that wait for one job or array. Some may have stopped caring. */
struct Watch {
    uint64_t job;
    Arena arena;
    uint64_t *dependents;
    size_t count;
    UT_hash_handle hh;
};

/* How far a job, a task or a whole array has come. */
typedef struct {
    Millis start_time; /* 0 while any of it has neither started nor ended */
    bool ended, failed;
} Progress;

static Progress progress_of_job(const Job *job)
{
    bool ended = job->state == JOB_STATE__ENDED;
    return (Progress){job->start_time
                          ?: ended ? job->ending->time
                                   : 0,
                      ended, ended && job->ending->outcome != OUTCOME__COMPLETED};
}

/* `task` is as in a Dependency. When tasks that have ended started is not kept, so the array's own start
 * stands in. */
static Progress progress_of_array(const Workload *workload, const Job *first, uint32_t task)
{
    const Family *family = kin_family(&workload->kin, first->id);
    Progress progress = {first->start_time ?: first->submit_time, true,
                         task ? tally_failed(first, task - 1) : first->tally->failures > 0};
    for (const LiveJob *open = family ? family->unfinished : NULL; open; open = open->kin.next_unfinished) {
        if (task && !indexes_has(open->record->request->array, task - 1))
            continue;
        if (task || !open->record->start_time)
            return progress_of_job(open->record);
        progress = (Progress){.start_time = MAX(progress.start_time, open->record->start_time)};
    }
    return progress;
}

static void settle(Workload *workload, LiveJob *job, Dependency *dependency, bool met)
{
    dependency->verdict = met ? VERDICT__MET : VERDICT__BROKEN;
    job_mark_changed(workload, job);
    job_ask_review(workload, job);
}

static bool ignores_outcome(const Dependency *dependency)
{
    return dependency->kind == DEPENDENCY_KIND__AFTER_END ||
           dependency->kind == DEPENDENCY_KIND__AFTER_SAME_TASK_END;
}

/* Those of the job's tasks whose partners have ended go their own way. */
static void judge_each_task(Workload *workload, LiveJob *job, size_t which, const Job *first,
                            const LiveJob *news)
{
    SCRATCH(scratch);
    const Indexes *ended = job->record->request->array;
    const Family *family = kin_family(&workload->kin, first->id);
    if (news && news->record->state != JOB_STATE__ENDED)
        return;
    if (news)
        ended = indexes_common(&scratch, ended, news->record->request->array);
    for (const LiveJob *open = family && !news ? family->unfinished : NULL; open;
         open = open->kin.next_unfinished)
        ended = indexes_without(&scratch, ended, open->record->request->array);
    Indexes by_success[] = {INDEXES__INIT, INDEXES__INIT};
    INDEXES_FOREACH (walk, ended)
        indexes_append(&scratch, &by_success[!tally_failed(first, walk.index)], walk.index);
    for (size_t succeeded = 0; succeeded < LENGTH(by_success); succeeded++) {
        if (!by_success[succeeded].n_runs)
            continue;
        LiveJob *part = job_split(workload, job, &by_success[succeeded]);
        Dependency *dependency = part->record->request->dependencies[which];
        settle(workload, part, dependency, succeeded || ignores_outcome(dependency));
    }
}

/* `news` is the record that has just come further, if that is why it is judged. */
static void judge(Workload *workload, LiveJob *job, size_t which, const Job *other, const LiveJob *news)
{
    Dependency *dependency = job->record->request->dependencies[which];
    if (dependency->verdict || dependency->job != other->id ||
        (dependency->task && news && !indexes_has(news->record->request->array, dependency->task - 1)))
        return;
    if ((dependency->kind == DEPENDENCY_KIND__AFTER_SAME_TASK ||
         dependency->kind == DEPENDENCY_KIND__AFTER_SAME_TASK_END) &&
        job->record->array && other->tally && !dependency->task) {
        judge_each_task(workload, job, which, other, news);
        return;
    }
    Progress progress =
        other->tally ? progress_of_array(workload, other, dependency->task) : progress_of_job(other);
    if (dependency->kind == DEPENDENCY_KIND__AFTER_START && progress.start_time) {
        dependency->met_time = dependency->delay_s ? progress.start_time + SECONDS(dependency->delay_s) : 0;
        settle(workload, job, dependency, true);
    } else if (progress.ended) {
        settle(workload, job, dependency,
               ignores_outcome(dependency) ||
                   progress.failed == (dependency->kind == DEPENDENCY_KIND__AFTER_FAILURE));
    }
}

static int by_id(const void *id, const void *job)
{
    return COMPARE(*(const uint64_t *)id, (*(Job *const *)job)->id);
}

static const Job *find_in(Job *const *history, size_t count, uint64_t id)
{
    Job *const *found = count ? bsearch(&id, history, count, sizeof *history, by_id) : NULL;
    return found ? *found : NULL;
}

void dependencies_judge_history(Workload *workload, LiveJob *job, Job *const *history, size_t history_count)
{
    for (uint64_t split_off = workload->last_job; job; job = workload_job(workload, ++split_off)) {
        for (size_t i = 0; i < job->record->request->n_dependencies; i++) {
            const Job *other = find_in(history, history_count, job->record->request->dependencies[i]->job);
            if (other)
                judge(workload, job, i, other, NULL);
        }
    }
}

static Watch *find_watch(const Workload *workload, uint64_t job)
{
    Watch *watch;
    HASH_FIND(hh, workload->watches, &job, sizeof job, watch);
    return watch;
}

static void watch(Workload *workload, uint64_t other, uint64_t dependent)
{
    Watch *entry = find_watch(workload, other);
    if (!entry) {
        entry = allocate(sizeof *entry);
        entry->job = other;
        HASH_ADD(hh, workload->watches, job, sizeof other, entry);
    }
    if (!entry->count || entry->dependents[entry->count - 1] != dependent)
        APPEND(&entry->arena, entry->dependents, entry->count, dependent);
}

void dependencies_judge(Workload *workload, LiveJob *job)
{
    const Namesakes *namesakes = job->kin.namesakes;
    bool is_only_one = job->record->request->n_dependencies && !namesakes->running &&
                       job_submitted_id(namesakes->unfinished->record) == job_submitted_id(job->record);
    for (size_t i = 0; i < job->record->request->n_dependencies; i++) {
        Dependency *dependency = job->record->request->dependencies[i];
        if (!dependency->verdict && dependency->kind == DEPENDENCY_KIND__AFTER_NAMESAKES && is_only_one)
            settle(workload, job, dependency, true);
        const LiveJob *other =
            dependency->verdict || job->watches_others ? NULL : workload_job(workload, dependency->job);
        if (!other)
            continue;
        judge(workload, job, i, other->record, NULL);
        if (!job->record->request->dependencies[i]->verdict)
            watch(workload, other->record->id, job->record->id);
    }
    job->watches_others = true;
}

static void watch_free(Watch *entry)
{
    arena_clear(&entry->arena);
    free(entry);
}

static void tell_watchers(Workload *workload, const Job *other, const LiveJob *news)
{
    Watch *entry = find_watch(workload, other->id);
    if (!entry)
        return;
    size_t kept = 0;
    for (size_t d = 0; d < entry->count; d++) {
        LiveJob *job = workload_job(workload, entry->dependents[d]);
        bool still_waits = false;
        for (size_t i = 0;
             job && job->record->state == JOB_STATE__PENDING && i < job->record->request->n_dependencies;
             i++) {
            judge(workload, job, i, other, news);
            const Dependency *dependency = job->record->request->dependencies[i];
            still_waits |= dependency->job == other->id && !dependency->verdict;
        }
        if (still_waits)
            entry->dependents[kept++] = entry->dependents[d];
    }
    entry->count = kept;
    if (!kept) {
        HASH_DELETE(hh, workload->watches, entry);
        watch_free(entry);
    }
}

void dependencies_notify(Workload *workload, const LiveJob *job)
{
    tell_watchers(workload, job->record, job);
    if (job->kin.family && job->kin.family->first != job)
        tell_watchers(workload, job->kin.family->first->record, job);
}

Verdict dependencies_verdict(const Request *request, Millis *time)
{
    size_t met = 0, broken = 0, count = request->n_dependencies;
    *time = 0;
    for (size_t i = 0; i < count; i++) {
        const Dependency *dependency = request->dependencies[i];
        broken += dependency->verdict == VERDICT__BROKEN;
        if (dependency->verdict == VERDICT__MET)
            *time = met++ && request->any_dependency ? MIN(*time, dependency->met_time)
                                                     : MAX(*time, dependency->met_time);
    }
    if (met == count || (met && request->any_dependency))
        return VERDICT__MET;
    return broken == count || (broken && !request->any_dependency) ? VERDICT__BROKEN : VERDICT__UNSETTLED;
}

typedef struct {
    uint64_t id;
    UT_hash_handle hh;
} Seen;

/* The table of those seen is also the list of those still to be followed. */
static bool leads_back(const Workload *workload, const Request *request, const Job *job)
{
    SCRATCH(scratch);
    Seen *seen = NULL, *at = NULL;
    bool found = false;
    while (!found) {
        for (size_t i = 0; request && i < request->n_dependencies; i++) {
            const Dependency *dependency = request->dependencies[i];
            bool is_sibling =
                dependency->task && job->array && !indexes_has(job->request->array, dependency->task - 1);
            found |= !dependency->verdict && !is_sibling &&
                     (dependency->job == job->id || dependency->job == job_submitted_id(job));
            Seen *entry;
            HASH_FIND(hh, seen, &dependency->job, sizeof(uint64_t), entry);
            if (entry || dependency->verdict)
                continue;
            entry = arena_copy(&scratch, &(Seen){.id = dependency->job}, sizeof *entry);
            HASH_ADD(hh, seen, id, sizeof(uint64_t), entry);
        }
        if (!(at = at ? at->hh.next : seen))
            break;
        const LiveJob *other = workload_job(workload, at->id);
        request = other ? other->record->request : NULL;
    }
    HASH_CLEAR(hh, seen);
    return found;
}

bool dependencies_admit(const Workload *workload, Request *request, const LiveJob *job, Job *const *history,
                        size_t history_count, Error *error)
{
    if (request->n_dependencies > MAX_DEPENDENCIES)
        return refuse(error, REFUSAL__BAD_DEPENDENCY, "a job can depend on at most %d others",
                      MAX_DEPENDENCIES);
    for (size_t i = 0; i < request->n_dependencies; i++) {
        Dependency *dependency = request->dependencies[i];
        dependency->verdict = VERDICT__UNSETTLED;
        if (dependency->kind == DEPENDENCY_KIND__AFTER_NAMESAKES) {
            dependency->job = 0;
            request->throttle = request->array != NULL;
            continue;
        }
        const LiveJob *live = workload_job(workload, dependency->job);
        const Job *other = live ? live->record : find_in(history, history_count, dependency->job);
        if (!other)
            return refuse(error, REFUSAL__BAD_DEPENDENCY,
                          "it depends on job %" PRIu64 ", which never existed", dependency->job);
        if (dependency->task && (!other->tally || !indexes_has(other->tally->all, dependency->task - 1)))
            return refuse(error, REFUSAL__BAD_DEPENDENCY,
                          "it depends on task %u of job %" PRIu64 ", which has no such task",
                          dependency->task - 1, dependency->job);
        dependency->on_array = other->tally != NULL;
    }
    return !job || !leads_back(workload, request, job->record) ||
           refuse(error, REFUSAL__BAD_DEPENDENCY, "it would wait for itself");
}

void dependencies_destroy(Workload *workload)
{
    HASH_FREE_ALL(workload->watches, watch_free);
}
