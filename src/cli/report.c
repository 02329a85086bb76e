/* roster report */
#include <ctype.h>
#include <stdio.h>

#include "base/bounds.h"
#include "base/system.h"
#include "base/tables.h"
#include "base/usage.h"
#include "cli/commands.h"
#include "client/client.h"
#include "client/json.h"
#include "client/table.h"
#include "dialects/slurm/terms.h"

#define MS_PER_HOUR 3.6e6
#define MJ_PER_KWH 3.6e9
#define USUAL_SPAN SECONDS(7 * 86400)

typedef struct {
    Common common;
    const char *by;
    Millis since;
    Strings users, queues;
    bool as_json;
} Settings;

static const Option options[] = {
    {"by", 0, "WHAT", "a line for each user (the default), job, queue or account", set_text,
     offsetof(Settings, by), NULL},
    {"since", 0, "TIME", "the jobs that have run since then; a week ago by default", set_past_moment,
     offsetof(Settings, since), NULL},
    {"user", 'u', "USERS", "only these users' jobs", set_list, offsetof(Settings, users), NULL},
    {"queue", 'q', "QUEUES", "only jobs in these queues", set_list, offsetof(Settings, queues), NULL},
    {"json", 0, NULL, "print it as JSON", set_flag, offsetof(Settings, as_json), NULL},
    HELP_OPTION,
};

/* The times are those of GPUs. */
typedef struct {
    const char *key, *user, *name;
    uint64_t runs, memory_mib;
    double held_ms, watched_ms, used_ms, energy_mj;
    UT_hash_handle hh;
} Sum;

typedef struct {
    Arena *arena;
    const Settings *settings;
    Sum *sums;
    Sum total;
} Tallies;

static const char *key_of(Arena *arena, const char *by, const Job *job)
{
    return equal(by, "job")       ? job_id_text(arena, job)
           : equal(by, "queue")   ? job->request->queue
           : equal(by, "account") ? or_else(job->request->account, ROOT_ACCOUNT)
                                  : job->owner->user;
}

/* Of a run that began before the period, only the part within it counts, at the run's mean use. */
static void add_run(Sum *sum, const Job *job, Millis since)
{
    GpuUse use = job_gpu_use(job);
    Millis end = job->ending ? job->ending->time : wall_clock(), whole = MAX(end - job->start_time, 1),
           within = MAX(end - MAX(job->start_time, since), 0);
    double part = (double)within / (double)whole;
    sum->runs++;
    sum->held_ms += (double)within * (double)job_held_gpu_thousandths(job) / WHOLE;
    sum->watched_ms += part * (double)use.watched_ms;
    sum->used_ms += part * (double)use.busy_ms;
    sum->energy_mj += part * (double)use.energy_mj;
    sum->memory_mib = MAX(sum->memory_mib, use.memory_mib);
}

static bool add_page(const Reply *page, void *context, Error *error)
{
    Tallies *tallies = context;
    for (size_t i = 0; i < page->n_jobs; i++) {
        SCRATCH(scratch);
        const Job *job = page->jobs[i]->job;
        if (!job_held_gpus(job) || (job->ending && job->ending->time < tallies->settings->since) ||
            !strings_allow(tallies->settings->users, job->owner->user))
            continue;
        const char *key = key_of(&scratch, tallies->settings->by, job);
        Sum *sum;
        HASH_FIND_STR(tallies->sums, key, sum);
        if (!sum) {
            Arena *arena = tallies->arena;
            sum = arena_copy(arena,
                             &(Sum){copy_text(arena, key), copy_text(arena, job->owner->user),
                                    copy_text(arena, job->request->name)},
                             sizeof *sum);
            HASH_ADD_KEYPTR(hh, tallies->sums, sum->key, strlen(key), sum);
        }
        add_run(sum, job, tallies->settings->since);
        add_run(&tallies->total, job, tallies->settings->since);
    }
    return true;
}

static int most_held_first(const Sum *a, const Sum *b)
{
    return COMPARE(b->held_ms, a->held_ms);
}

static void add_row(Table *table, const Sum *sum, bool by_job)
{
    table_add(table, "%s", sum->key);
    if (by_job) {
        table_add(table, "%s", sum->user);
        table_add(table, "%.24s", sum->name);
    }
    table_add(table, "%" PRIu64, sum->runs);
    table_add(table, "%.2f", sum->held_ms / MS_PER_HOUR);
    bool is_known = sum->watched_ms > 0;
    table_add(table, "%s", is_known ? format(table->arena, "%.2f", sum->used_ms / MS_PER_HOUR) : "-");
    table_add(table, "%s",
              is_known ? format(table->arena, "%.0f%%", 100 * sum->used_ms / sum->watched_ms) : "-");
    table_add(table, "%s",
              sum->memory_mib ? format(table->arena, "%.1fG", (double)sum->memory_mib / 1024) : "-");
    table_add(table, "%s",
              sum->energy_mj > 0 ? format(table->arena, "%.2f", sum->energy_mj / MJ_PER_KWH) : "-");
}

static void print_table(const Tallies *tallies)
{
    bool by_job = equal(tallies->settings->by, "job");
    char *first = copy_text(tallies->arena, by_job ? "job,user,name" : tallies->settings->by);
    for (char *letter = first; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    Table table =
        table_new(tallies->arena,
                  format(tallies->arena, "%s,>RUNS,>HELD GPU-H,>USED GPU-H,>BUSY,>PEAK MEMORY,>KWH", first));
    for (const Sum *sum = tallies->sums; sum; sum = sum->hh.next)
        add_row(&table, sum, by_job);
    add_row(&table, &tallies->total, by_job);
    table_print(&table);
}

static void print_json(const Tallies *tallies)
{
    json_t *rows = json_array();
    for (const Sum *sum = tallies->sums; sum; sum = sum->hh.next)
        json_add(rows,
                 JSON_OBJECT_OF({tallies->settings->by, json_text(sum->key)}, {"runs", json_count(sum->runs)},
                                {"held_gpu_s", json_real(sum->held_ms / 1000)},
                                {"watched_gpu_s", json_real(sum->watched_ms / 1000)},
                                {"used_gpu_s", json_real(sum->used_ms / 1000)},
                                {"peak_memory_mib", json_count(sum->memory_mib)},
                                {"energy_j", json_real(sum->energy_mj / 1000)}));
    json_print(rows, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    putchar('\n');
}

static bool report(Arena *arena, const Settings *settings, Error *error)
{
    if (!strings_contain(split(arena, "user job queue account", " "), settings->by))
        return fail(error, "--by takes user, job, queue or account");
    JobQuery query = JOB_QUERY__INIT;
    query.filter = NEW(arena, job_filter);
    SET_STRINGS_OF(query.filter, queues, settings->queues);
    query.history = query.earlier_runs = true;
    query.since = settings->since;
    Tallies tallies = {arena, settings, .total = {"(all)", "", ""}};
    bool read = call_for_pages(route_to(arena, NULL), CALL(LIST_JOBS, .list_jobs = &query), add_page,
                               &tallies, error);
    HASH_SORT(tallies.sums, most_held_first);
    if (read)
        (settings->as_json ? print_json : print_table)(&tallies);
    HASH_CLEAR(hh, tallies.sums);
    return read;
}

int report_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] =
        "roster report [OPTION]...\nCompares the GPU time that jobs have held with what they have used.";
    Settings settings = {.by = "user", .since = wall_clock() - USUAL_SPAN};
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, NULL,
                           &status, error))
        return status;
    return !report(arena, &settings, error);
}
