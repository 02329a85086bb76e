/* qacct: shows the jobs that have ended, or what they have used. */
#include <stdio.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "base/processes.h"
#include "base/request.h"
#include "base/system.h"
#include "base/usage.h"
#include "dialects/common/batch.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/job_names.h"
#include "dialects/gridengine/terms.h"

typedef struct {
    const char *job, *owner, *tasks;
    Strings queues, projects, accounts, hosts;
    Millis since;
    bool help;
} Settings;

static bool set_days(Arena *arena, void *field, const char *value, Error *error)
{
    uint32_t days = 0;
    bool read = parse_count(value, 0, MAX_SECONDS / 86400, &days, error);
    *(Millis *)field = wall_clock() - SECONDS(days) * 86400;
    return read;
}

#define AT(field) offsetof(Settings, field)

static const Flag flags[] = {
    {"j", "[JOB]", "each run of that job, by id or name, or of all", set_text_or_all, AT(job)},
    {"t", "TASKS", "only those tasks", set_text, AT(tasks)},
    {"o", "[USER]", "only that user's; or the sums for each user", set_text_or_all, AT(owner)},
    {"d", "DAYS", "only those that ended in the last days", set_days, AT(since)},
    {"b", "TIME", "or since [[CC]YY]MMDDhhmm", set_stamp, AT(since)},
    {"q", "QUEUE", "only in that queue", set_list, AT(queues)},
    {"P", "PROJECT", "only of that project", set_list, AT(projects)},
    {"A", "ACCOUNT", "only under that account", set_list, AT(accounts)},
    {"h", "HOST", "only those that ran there", set_list, AT(hosts)},
    HELP_FLAG("help", Settings),
};

static const char *failure_of(const Ending *ending)
{
    static const char *const failures[] = {
        [OUTCOME__CANCELLED] = "100 : assumedly after job",
        [OUTCOME__TIMED_OUT] = "37  : qmaster enforced h_rt, h_cpu, or h_vmem limit",
        [OUTCOME__OUT_OF_MEMORY] = "37  : qmaster enforced h_rt, h_cpu, or h_vmem limit",
        [OUTCOME__NODE_FAILED] = "100 : assumedly after job",
        [OUTCOME__SHEPHERD_LOST] = "100 : assumedly after job",
        [OUTCOME__LAUNCH_FAILED] = "26  : opening input/output file",
        [OUTCOME__PROLOG_FAILED] = "8   : in prolog",
        [OUTCOME__REQUEUED] = "25  : rescheduling",
        [OUTCOME__PREEMPTED] = "25  : rescheduling",
    };
    return or_else(ending->outcome < LENGTH(failures) ? failures[ending->outcome] : NULL,
                   ending->signal ? failures[OUTCOME__CANCELLED] : "0    ");
}

static const char *seconds(Arena *arena, uint64_t microseconds)
{
    return format(arena, "%.3fs", (double)microseconds / 1e6);
}

static const char *category_of(Arena *arena, const Job *job)
{
    const char *pe = setting_of(STRINGS_OF(job->request, resources), PE_ENTRY),
               *list = strings_join(arena, ge_resources(arena, job), ",");
    return or_else(trim(format(arena, "%s%s%s%s", *list ? "-l " : "", list, pe ? " -pe " : "", pe ?: "")),
                   "NONE");
}

static void print_run(const Job *job)
{
    SCRATCH(scratch);
    Arena *arena = &scratch;
    const Request *request = job->request;
    const Ending *ending = job->ending;
    Usage used = job_usage(job);
    const Setting fields[] = {
        {"qname", request->queue},
        {"hostname", job->shares[0]->node},
        {"group", job->owner->group},
        {"owner", job->owner->user},
        {"project", or_else(request->program->label, "NONE")},
        {"department", "defaultdepartment"},
        {"jobname", request->name},
        {"jobnumber", format(arena, "%" PRIu64, job_submitted_id(job))},
        {"taskid", or_else(ge_tasks(arena, request->array), "undefined")},
        {"account", or_else(request->account, "sge")},
        {"priority", format(arena, "%" PRId64, -(int64_t)request->nice)},
        {"qsub_time", format_date(arena, LONG_DATE, job->submit_time)},
        {"start_time", format_date(arena, LONG_DATE, job->start_time)},
        {"end_time", format_date(arena, LONG_DATE, ending->time)},
        {"granted_pe", or_else(ge_pe_name(arena, job), "NONE")},
        {"slots", format(arena, "%u", ge_slots(job, NULL))},
        {"failed", failure_of(ending)},
        {"exit_status",
         ending->signal
             ? format(arena, "%-20d (%s)", exit_code_of(ending), strsignal((int)ending->signal))
             : format(arena, "%u", ending->outcome == OUTCOME__LAUNCH_FAILED ? 0 : ending->exit_code)},
        {"ru_wallclock", format(arena, "%" PRId64 "s", job_elapsed(job, ending->time) / 1000)},
        {"ru_utime", seconds(arena, used.user_us)},
        {"ru_stime", seconds(arena, used.system_us)},
        {"ru_maxrss", format(arena, "%.3fKB", (double)used.task_memory_kib)},
        {"ru_inblock", format(arena, "%" PRIu64, used.read_bytes / 512)},
        {"ru_oublock", format(arena, "%" PRIu64, used.written_bytes / 512)},
        {"cpu", seconds(arena, used.user_us + used.system_us)},
        {"io", format(arena, "%.3fMB", (double)(used.read_bytes + used.written_bytes) / MIB)},
        {"maxvmem", format(arena, "%.3fMB", (double)job_used_memory_kib(job) / 1024)},
        {"arid", "undefined"},
        {"category", category_of(arena, job)},
    };
    puts(repeated(arena, '=', GE_RULE_LENGTH));
    for (size_t i = 0; i < LENGTH(fields); i++)
        ge_say(stdout, "%-13s%s", fields[i].name, fields[i].value);
}

static int by_owner(const void *a, const void *b)
{
    return strcmp((*(JobView *const *)a)->job->owner->user, (*(JobView *const *)b)->job->owner->user);
}

static void print_sums(Arena *arena, Reply *runs, bool for_each_owner)
{
    const char *heading = format(arena, "%s    WALLCLOCK         UTIME         STIME           CPU",
                                 for_each_owner ? "OWNER        " : "");
    printf("%s%s\n%s\n", for_each_owner ? "" : "Total System Usage\n", heading,
           repeated(arena, '=', strlen(heading)));
    if (runs->n_jobs)
        qsort(runs->jobs, runs->n_jobs, sizeof *runs->jobs, by_owner);
    for (size_t first = 0, end; first < runs->n_jobs; first = end) {
        Usage sum = USAGE__INIT;
        Millis elapsed = 0;
        for (end = first;
             end < runs->n_jobs && (!for_each_owner || by_owner(&runs->jobs[first], &runs->jobs[end]) == 0);
             end++) {
            Usage used = job_usage(runs->jobs[end]->job);
            usage_add(&sum, &used);
            elapsed += job_elapsed(runs->jobs[end]->job, 0);
        }
        ge_say(stdout, "%-*s%13" PRId64 " %13.3f %13.3f %13.3f", for_each_owner ? 13 : 0,
               for_each_owner ? runs->jobs[first]->job->owner->user : "", elapsed / 1000,
               (double)sum.user_us / 1e6, (double)sum.system_us / 1e6,
               (double)(sum.user_us + sum.system_us) / 1e6);
    }
}

static Reply *fetch_runs(Arena *arena, const Settings *settings, Error *error)
{
    const char *word = settings->job && settings->tasks ? format(arena, "%s.%s", settings->job, settings->tasks) : settings->job ?: "*";
    Reply *reply =
        ge_find_jobs(arena, word, split(arena, settings->owner ?: "*", ","),
                     (Inquiry){.history = true, .since = settings->since, .earlier_runs = true}, error);
    size_t kept = 0;
    for (size_t i = 0; reply && i < reply->n_jobs; i++) {
        const Job *job = reply->jobs[i]->job;
        if (job->state == JOB_STATE__ENDED && job->n_shares &&
            strings_allow(settings->queues, job->request->queue) &&
            strings_allow(settings->projects, job->request->program->label) &&
            strings_allow(settings->accounts, job->request->account) &&
            strings_allow(settings->hosts, job->shares[0]->node))
            reply->jobs[kept++] = reply->jobs[i];
    }
    if (reply)
        reply->n_jobs = kept;
    return reply;
}

int qacct_main(Arena *arena, Strings words, Error *error)
{
    static const FlagTable table = FLAG_TABLE(flags, WORDS, Settings);
    Settings settings = {0};
    if (!flags_parse(arena, &table, words, OPTIONS_ANYWHERE, &settings, NULL, error))
        return complain(error, 1);
    if (settings.help)
        return ge_print_help("qacct [OPTION]...", &table);
    Reply *runs = fetch_runs(arena, &settings, error);
    if (!runs)
        return complain(error, 1);
    if (settings.job && !runs->n_jobs) {
        ge_say(stderr, "error: job %s %s not found", ge_is_id(settings.job) ? "id" : "name", settings.job);
        return 1;
    }
    for (size_t i = 0; settings.job && i < runs->n_jobs; i++)
        print_run(runs->jobs[i]->job);
    if (!settings.job)
        print_sums(arena, runs, settings.owner != NULL);
    return 0;
}
