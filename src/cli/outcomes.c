#include "cli/outcomes.h"

#include <stdio.h>
#include <stdlib.h>

/* A job shorter than this is slowed down as if it were this long, as is usual. */
#define SLOWDOWN_BOUND SECONDS(10)
#define WIDTH_CLASSES 33

typedef struct {
    size_t jobs;
    double wait_s, flow_s, slowdown, work;
    Millis longest_wait, longest_flow;
} Figures;

Outcomes outcomes_new(Arena *arena)
{
    return (Outcomes){table_new(arena, "POLICY,>JOBS,>MEAN BOUNDED SLOWDOWN,>MEAN WAIT S,>WORST WAIT S,>MEAN "
                                       "FLOW S,>LONGEST FLOW S,>USERS' MEAN WAIT S,>USE"),
                      table_new(arena, "POLICY,WIDTH,>JOBS,>MEAN WAIT S,>WORST WAIT S")};
}

static void count_job(Figures *figures, const TraceJob *job)
{
    Millis wait = job->start - job->submit, flow = wait + job->run;
    figures->jobs++;
    figures->wait_s += (double)wait / 1000;
    figures->flow_s += (double)flow / 1000;
    figures->slowdown += MAX((double)flow / (double)MAX(job->run, SLOWDOWN_BOUND), 1);
    figures->work += (double)job->run * job->width;
    figures->longest_wait = MAX(figures->longest_wait, wait);
    figures->longest_flow = MAX(figures->longest_flow, flow);
}

static void add_waits(Table *table, const Figures *figures)
{
    table_add(table, "%.0f", figures->wait_s / (double)MAX(figures->jobs, 1));
    table_add(table, "%" PRId64, figures->longest_wait / 1000);
}

static int by_user(const void *a, const void *b)
{
    return strcmp(((const TraceJob *)a)->user, ((const TraceJob *)b)->user);
}

/* Each user counts once, however many jobs they have. */
static double users_mean_wait_s(Trace trace)
{
    SCRATCH(scratch);
    TraceJob *jobs = arena_copy(&scratch, trace.jobs, trace.count * sizeof *jobs);
    qsort(jobs, trace.count, sizeof *jobs, by_user);
    Figures own = {0}, means = {0};
    for (size_t i = 0; i < trace.count; i++) {
        if (jobs[i].start != NEVER)
            count_job(&own, &jobs[i]);
        if (own.jobs && (i + 1 == trace.count || by_user(&jobs[i], &jobs[i + 1]))) {
            means.jobs++;
            means.wait_s += own.wait_s / (double)own.jobs;
            own = (Figures){0};
        }
    }
    return means.wait_s / (double)MAX(means.jobs, 1);
}

void outcomes_add(Outcomes *outcomes, const char *policy, Trace trace, const Replayed *replayed)
{
    Figures all = {0}, classes[WIDTH_CLASSES + 1] = {0}; /* of 0, 1, 2, 3 to 4, 5 to 8... */
    Millis first = NEVER, last = 0;
    for (const TraceJob *job = trace.jobs; job < trace.jobs + trace.count; job++) {
        if (job->start == NEVER)
            continue;
        count_job(&all, job);
        count_job(&classes[job->width < 2 ? job->width : 33 - (uint32_t)__builtin_clz(job->width - 1)], job);
        first = MIN(first, job->submit);
        last = MAX(last, job->start + job->run);
    }
    Table *table = &outcomes->whole;
    double jobs = (double)MAX(all.jobs, 1);
    table_add(table, "%s", policy);
    table_add(table, "%zu", all.jobs);
    table_add(table, "%.2f", all.slowdown / jobs);
    add_waits(table, &all);
    table_add(table, "%.0f", all.flow_s / jobs);
    table_add(table, "%" PRId64, all.longest_flow / 1000);
    table_add(table, "%.0f", users_mean_wait_s(trace));
    table_add(table, "%.1f%%",
              last > first ? 100 * all.work / (double)(last - first) / (double)replayed->capacity : 0);

    table = &outcomes->by_width;
    for (size_t i = 0; i < LENGTH(classes); i++) {
        if (!classes[i].jobs)
            continue;
        uint64_t most = i ? 1ULL << (i - 1) : 0;
        table_add(table, "%s", policy);
        table_add(table, "%s%" PRIu64 " %s%s",
                  most > 2 ? format(table->arena, "%" PRIu64 "-", most / 2 + 1) : "", most,
                  replayed->has_gpus ? "GPU" : "core", plural(most));
        table_add(table, "%zu", classes[i].jobs);
        add_waits(table, &classes[i]);
    }
}

bool write_schedule(const char *path, Trace trace, bool has_gpus, Error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return fail(error, "cannot write %s: %m", path);
    fprintf(file, "job,submit,start,end,%s\n", has_gpus ? "gpus" : "cores");
    for (const TraceJob *job = trace.jobs; job < trace.jobs + trace.count; job++)
        if (job->start != NEVER)
            fprintf(file, "%s,%.15g,%.15g,%.15g,%u\n", job->name, (double)job->submit / 1000,
                    (double)job->start / 1000, (double)(job->start + job->run) / 1000, job->width);
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) || fail(error, "cannot write %s: %m", path);
}
