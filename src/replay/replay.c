#include "replay/replay.h"

#include <math.h>
#include <stdlib.h>

#include "core/admission.h"
#include "core/scheduler.h"

/* To the core, a time of 0 is one that has not come. */
#define EPOCH SECONDS(365 * 86400)

static bool set_up(Workload *workload, const Bench *bench, Error *error)
{
    SCRATCH(scratch);
    Cluster *cluster = &workload->cluster;
    Site *site = site_new(bench->config, error);
    if (!site)
        return false;
    workload_set_site(workload, site, &scratch, &(Strings){0});
    for (size_t i = 0; i < bench->node_count; i++)
        cluster_adopt_record(cluster, cluster_ensure_node(cluster, bench->nodes[i]->name), bench->nodes[i]);
    for (size_t i = 0; i < cluster->node_count; i++)
        cluster->nodes[i]->peer = i + 1;
    return true;
}

static uint64_t capacity_of(const Cluster *cluster)
{
    uint64_t capacity = 0;
    for (size_t i = 0; i < cluster->node_count; i++)
        capacity +=
            (cluster->has_gpus ? cluster->glances[i].vacancy.gpus : cluster->glances[i].vacancy.cpus) / WHOLE;
    return capacity;
}

static Job *new_job(Arena *arena, const char *user, Part *part)
{
    Job *job = NEW(arena, job);
    job->owner = NEW(arena, identity);
    job->owner->user = (char *)user;
    job->owner->uid = 1;
    for (const char *letter = user; *letter; letter++) /* limits go by id */
        job->owner->uid = job->owner->uid * 131 + (unsigned char)*letter;
    job->request = NEW(arena, request);
    job->request->program = NEW(arena, program);
    job->request->rerunnable = true;
    ADD(arena, job->request, parts, part);
    return job;
}

static LiveJob *submit(Workload *workload, Arena *arena, Job *job, Millis now, Error *error)
{
    job->id = workload->last_job + 1;
    job->submit_time = now;
    return admit(arena, &workload->cluster, job, now, &(Strings){0}, error)
               ? workload_add(workload, job, error)
               : NULL;
}

static void release_all(Workload *workload, LiveJob *job)
{
    for (size_t i = 0, count = job->record->n_shares; i < count; i++)
        job_release(workload, &job->holdings[i]);
}

static void retire_finished(Workload *workload)
{
    while (workload->finished && !workload->finished->is_changed)
        job_retire(workload, workload->finished);
}

typedef struct {
    HeapEntry place;
    Millis end;
    TraceJob *traced;
    LiveJob *job;
} Run;

static bool ends_sooner(const HeapEntry *first, const HeapEntry *second)
{
    const Run *a = HEAP_MEMBER(Run, place, first), *b = HEAP_MEMBER(Run, place, second);
    return (COMPARE(a->end, b->end) ?: COMPARE(a, b)) < 0;
}

static Run *next_to_end(const Heap *running)
{
    return running->count ? HEAP_MEMBER(Run, place, heap_top(running)) : NULL;
}

/* As it was asked for, without what only decided when it became ready. */
static Job *job_from_history(Arena *arena, const Job *record)
{
    Job *job = NEW(arena, job);
    job->owner = record->owner;
    Request *request = job->request = message_copy(arena, &record->request->base);
    request->array = NULL;
    request->n_dependencies = request->n_choices = 0;
    request->begin_time = request->deadline = 0;
    request->hold = HOLD__NOT_HELD;
    request->reservation = "";
    return job;
}

static Job *job_from(Arena *arena, const TraceJob *traced)
{
    if (traced->record)
        return job_from_history(arena, traced->record);
    Part *part = NEW(arena, part);
    part->tasks = traced->cores;
    if (traced->gpus)
        part_add_amount(arena, part, RESOURCE_GPU, SCOPE__PER_JOB, (uint64_t)traced->gpus * WHOLE);
    Job *job = new_job(arena, traced->user, part);
    job->request->time_limit_s = traced->limit_s;
    return job;
}

static int by_submission(const void *first, const void *second)
{
    const TraceJob *a = *(TraceJob *const *)first, *b = *(TraceJob *const *)second;
    return COMPARE(a->submit, b->submit) ?: COMPARE(a, b);
}

/* Notes the jobs that have started, and clears away those that have been pre-empted. Returns whether there
 * were any of those. `runs` go by the jobs' ids. */
static bool take_changes(Workload *workload, Run *runs, Heap *running)
{
    bool has_freed = false;
    for (LiveJob *job; (job = workload_take_changed(workload));) {
        const Job *record = job->record;
        Run *run = &runs[record->id];
        if (record->state == JOB_STATE__RUNNING && !run->place.place) {
            run->traced->start = record->start_time - EPOCH;
            run->traced->width = workload->cluster.has_gpus ? job_held_gpus(record) : job_held_cpus(record);
            run->end = record->start_time + run->traced->run;
            heap_put(running, &run->place);
        } else if (record->state == JOB_STATE__ENDING) {
            run->traced->start = NEVER;
            heap_remove(running, &run->place);
            release_all(workload, job);
            has_freed = true;
        }
    }
    retire_finished(workload);
    return has_freed;
}

static void play(Workload *workload, const Bench *bench, TraceJob *const *arrivals, size_t count,
                 Replayed *result)
{
    SCRATCH(scratch);
    Run *runs = arena_allocate(&scratch, (count + 1) * sizeof *runs), *run;
    Heap running = {.precedes = ends_sooner};
    size_t next = 0, done = 0;
    for (Millis now = EPOCH + arrivals[0]->submit; now != NEVER;) {
        for (; (run = next_to_end(&running)) && run->end <= now; done++) {
            heap_remove(&running, &run->place);
            job_stop(workload, run->job, OUTCOME__COMPLETED, "", now);
            release_all(workload, run->job);
        }
        for (; next < count && EPOCH + arrivals[next]->submit <= now; next++) {
            SCRATCH(request);
            Error error;
            LiveJob *job = submit(workload, &request, job_from(&request, arrivals[next]), now, &error);
            if (job)
                runs[job->record->id] = (Run){.traced = arrivals[next], .job = job};
            else if (!result->refused++)
                error_set(&result->first_refusal, error.kind, "job %s: %s", arrivals[next]->name,
                          error.message);
        }
        Millis wake = schedule(workload, now);
        wake = take_changes(workload, runs, &running) ? now : wake;
        bench->progress((double)(done + result->refused) / (double)count, bench->context);
        run = next_to_end(&running);
        now = MIN(MIN(wake, run ? run->end : NEVER), next < count ? EPOCH + arrivals[next]->submit : NEVER);
    }
    heap_destroy(&running);
}

bool replay_trace(const Bench *bench, Trace trace, Replayed *result, Error *error)
{
    SCRATCH(scratch);
    Workload workload;
    workload_init(&workload, 1);
    bool is_ready = set_up(&workload, bench, error);
    *result = (Replayed){.capacity = capacity_of(&workload.cluster), .has_gpus = workload.cluster.has_gpus};
    TraceJob **arrivals = arena_allocate(&scratch, trace.count * sizeof *arrivals);
    for (size_t i = 0; i < trace.count; i++) {
        arrivals[i] = &trace.jobs[i];
        arrivals[i]->start = NEVER;
    }
    qsort(arrivals, trace.count, sizeof *arrivals, by_submission);
    if (is_ready && trace.count)
        play(&workload, bench, arrivals, trace.count, result);
    workload_destroy(&workload);
    return is_ready;
}

/* Returns the thousandths of GPUs that it is given. */
static uint64_t offer(Workload *workload, const Part *pod)
{
    SCRATCH(scratch);
    Error refused;
    LiveJob *job = submit(workload, &scratch, new_job(&scratch, "all", message_copy(&scratch, &pod->base)),
                          EPOCH, &refused);
    if (!job)
        return 0;
    while (schedule(workload, EPOCH) <= EPOCH)
        continue;
    uint64_t given = job_held_gpu_thousandths(job->record);
    if (job->record->state == JOB_STATE__PENDING)
        job_cancel(workload, job, "", EPOCH);
    while (workload_take_changed(workload))
        continue;
    retire_finished(workload);
    return given;
}

static uint64_t gpus_asked(const Part *pod)
{
    return part_amount(pod, RESOURCE_GPU)->value;
}

/* Each figure is the mean over the steps whose load rounds to that per cent. */
static void offer_all(Workload *workload, const Bench *bench, Part *const *pods, size_t count, uint32_t seed,
                      const uint32_t *loads, double *allocated, size_t load_count)
{
    SCRATCH(scratch);
    unsigned short state[3] = {0x330E, (unsigned short)seed, (unsigned short)(seed >> 16)};
    Part **order = arena_copy(&scratch, pods, count * sizeof *order);
    for (size_t i = count; i > 1; i--) {
        size_t other = (size_t)nrand48(state) % i;
        Part *pod = order[other];
        order[other] = order[i - 1];
        order[i - 1] = pod;
    }
    double per_cent = (double)capacity_of(&workload->cluster) * WHOLE / 100, asked = 0, given = 0,
           last = loads[load_count - 1];
    size_t *steps = arena_allocate(&scratch, load_count * sizeof *steps);
    for (size_t i = 0; asked < last; i++) {
        const Part *pod = order[i < count ? i : (size_t)nrand48(state) % count];
        asked += (double)gpus_asked(pod) / per_cent;
        given += (double)offer(workload, pod) / per_cent;
        for (size_t l = 0; l < load_count; l++) {
            bool rounds_to_it = llround(asked) == loads[l];
            if (rounds_to_it || !steps[l])
                allocated[l] += (given - allocated[l]) / (double)(steps[l] + 1);
            steps[l] += rounds_to_it || (!steps[l] && asked > loads[l]);
        }
        bench->progress(MIN(asked / last, 1), bench->context);
    }
}

bool replay_pods(const Bench *bench, Part *const *pods, size_t count, uint32_t seed, const uint32_t *loads,
                 double *allocated, size_t load_count, Error *error)
{
    uint64_t asked = 0;
    for (size_t i = 0; i < count; i++)
        asked += gpus_asked(pods[i]);
    Workload workload;
    workload_init(&workload, 1);
    bool is_ready = set_up(&workload, bench, error) &&
                    ((asked && workload.cluster.has_gpus) ||
                     fail(error, "some pods must ask for GPUs, and some nodes have them"));
    if (is_ready)
        offer_all(&workload, bench, pods, count, seed, loads, allocated, load_count);
    workload_destroy(&workload);
    return is_ready;
}
