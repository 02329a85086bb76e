/* tasks: lists and deletes the jobs of one queue. */
#include <regex.h>
#include <stdio.h>
#include <unistd.h>

#include "base/request.h"
#include "base/system.h"
#include "base/typed.h"
#include "client/flags.h"
#include "dialects/cleo/commands.h"
#include "dialects/cleo/processors.h"
#include "dialects/cleo/profile.h"
#include "dialects/common/queries.h"
#include "dialects/common/terms.h"

#define USAGE "tasks [OPTION]...\n       tasks [OPTION]... -d ID... | all"
#define EXIT_NO_TASK 2
#define DATE "%b %e %H:%M:%S"

typedef struct {
    const char *queue, *pattern;
    Strings users;
    bool is_long, own, foreign, limits, estimates, deletes, only_queued, only_running, help;
} Settings;

#define AT(field) offsetof(Settings, field)

static const Flag flags[] = {
    {"q", "QUEUE", "that queue", set_text, AT(queue)},
    {"l", NULL, "with each job's command, processors and files", set_flag, AT(is_long)},
    {"o", NULL, "only your own", set_flag, AT(own)},
    {"f", NULL, "only other users'", set_flag, AT(foreign)},
    {"u", "USERS", "only theirs", set_list, AT(users)},
    {"m", "REGEX", "only those whose names match", set_text, AT(pattern)},
    {"Q", NULL, "only queued ones", set_flag, AT(only_queued)},
    {"R", NULL, "only running ones", set_flag, AT(only_running)},
    {"t", NULL, "with the queue's time limits", set_flag, AT(limits)},
    {"e", NULL, "with when each should start", set_flag, AT(estimates)},
    {"d", NULL, "delete them", set_flag, AT(deletes)},
    {"r", NULL, NULL, set_nothing, 0},
    {"b", NULL, NULL, set_nothing, 0},
    {"P", "PORT", NULL, set_nothing, 0},
    HELP_FLAG("h", Settings),
    {"-help", NULL, NULL, set_flag, AT(help)},
};

static bool is_queued(const Job *job)
{
    return job->state == JOB_STATE__PENDING;
}

static bool narrow(const Settings *settings, Reply *reply, Error *error)
{
    regex_t pattern;
    if (regcomp(&pattern, settings->pattern ?: "", REG_EXTENDED | REG_NOSUB) != 0)
        return fail(error, "\"%s\" is not a regular expression", settings->pattern);
    size_t kept = 0;
    for (size_t i = 0; i < reply->n_jobs; i++) {
        const Job *job = reply->jobs[i]->job;
        bool is_own = job->owner->uid == geteuid();
        if (!(is_queued(job) ? settings->only_running : settings->only_queued) &&
            (settings->own == settings->foreign || is_own == settings->own) &&
            regexec(&pattern, job->request->name, 0, NULL, 0) == 0)
            reply->jobs[kept++] = reply->jobs[i];
    }
    reply->n_jobs = kept;
    regfree(&pattern);
    return true;
}

static void print_details(Arena *arena, const Job *job)
{
    const Program *program = job->request->program;
    bool is_own_kind = profile_of(job) == &cleo_profile;
    printf("Program :%s\n",
           printable(arena, is_own_kind ? strings_join(arena, STRINGS_OF(program, arguments), " ")
                                        : program->submit_line));
    if (!is_queued(job))
        printf("CPUs    :%s\n", cleo_processors(arena, job));
    printf("Output  :%s\nReport  :%s\nWorkdir :%s\n%s\n",
           profile_of(job) && program->lifetime == LIFETIME__SCRIPT
               ? printable(arena, profile_of(job)->streams(arena, job).output)
               : "",
           is_own_kind ? printable(arena, cleo_report_path(arena, job)) : "",
           printable(arena, program->directory), repeated(arena, '-', 44));
}

static void print_row(const Settings *settings, const JobView *view)
{
    SCRATCH(scratch);
    const Job *job = view->job;
    uint32_t limit = job->request->time_limit_s;
    printf("%-5" PRIu64 ":%10s:%3u:", job->id, printable(&scratch, job->owner->user), job_tasks(job));
    if (is_queued(job)) {
        printf("%3" PRId64 ":%s:", CLEO_USUAL_PRIORITY - (int64_t)job->request->nice,
               format_date(&scratch, DATE, job->submit_time));
        if (settings->estimates)
            printf("%17s:",
                   view->expected_start ? format_date(&scratch, DATE, view->expected_start) : "Unknown");
        printf("%13s: ", limit
                             ? format(&scratch, "%u:%s", limit / 86400, format_clock(&scratch, limit % 86400))
                             : "Unlimited");
    } else {
        uint64_t seconds = (uint64_t)job_elapsed(job, wall_clock()) / 1000;
        printf("%4" PRIu64 ":%02u:%02u :%15s: ", seconds / 3600, (unsigned)(seconds / 60 % 60),
               (unsigned)(seconds % 60),
               job_limit_time(job) == NEVER ? "Unlimited" : format_date(&scratch, DATE, job_limit_time(job)));
    }
    bool is_blocked = is_queued(job) && (job->request->hold || view->reason == WAIT_REASON__DEPENDENCY);
    printf("%s%s\n",
           !is_blocked          ? ""
           : job->request->hold ? "B:hold# "
                                : "B:dependency# ",
           printable(&scratch, job->request->name));
    if (settings->is_long)
        print_details(&scratch, job);
}

static void list(Arena *arena, const Settings *settings, const Processors *processors, const Reply *reply)
{
    const QueueSettings *queue = processors->queue;
    size_t queued = 0;
    for (size_t i = 0; i < reply->n_jobs; i++)
        queued += is_queued(reply->jobs[i]->job);
    printf("Queue: %s\nRunning: %zu; Queued: %zu; Pre-runned: 0; Free: %u of %u+0 (%u blocked)\n",
           queue->name, reply->n_jobs - queued, queued, processors->free, processors->total,
           processors->blocked);
    if (settings->limits)
        printf("Default time limit: %u, maximal: %u\n", queue->default_time_s ?: queue->max_time_s,
               queue->max_time_s);
    printf("%s%s", queue->closed ? "Queue is blocked for adding tasks\n" : "",
           queue->stopped ? "Queue is blocked for running new tasks\n" : "");
    if (queued < reply->n_jobs)
        puts("Running:\nID   :      User: NP:      Time :      Timelimit: Task");
    for (size_t i = 0; i < reply->n_jobs; i++)
        if (!is_queued(reply->jobs[i]->job))
            print_row(settings, reply->jobs[i]);
    if (queued)
        printf("Queued:\nID   :      User: NP:Pri:     When added:%s    Timelimit: Task\n",
               settings->estimates ? "    Estimated run:" : "");
    for (size_t i = 0; i < reply->n_jobs; i++)
        if (is_queued(reply->jobs[i]->job))
            print_row(settings, reply->jobs[i]);
    puts(repeated(arena, '=', 39));
}

/* Queued ones go first, so that none of them starts in the room that the others leave. */
static bool delete (const Reply *reply, Error *error)
{
    size_t deleted = 0;
    for (int queued = 1; queued >= 0; queued--) {
        for (size_t i = 0; i < reply->n_jobs; i++) {
            SCRATCH(scratch);
            const Job *job = reply->jobs[i]->job;
            if (is_queued(job) == queued)
                deleted += signal_job(
                    &scratch, filter_for_job(&scratch, job_submitted_id(job), job->request->array), 0, error);
        }
    }
    if (deleted)
        printf(" %zu task(s) deleted\n\n", deleted);
    return deleted || fail(error, reply->n_jobs && error->kind == REFUSAL__DENIED
                                      ? "Wrong permissions. No tasks deleted."
                                      : "No such task(s) found.");
}

/* "all" means the caller's own, unless it says whose. An id is found in any queue. */
static bool choose_jobs(Arena *arena, const Settings *settings, Strings ids, const QueueSettings *queue,
                        JobFilter *filter, Error *error)
{
    bool all = strings_contain(ids, "all");
    for (size_t i = 0; !all && i < ids.count; i++) {
        ADD(arena, filter, jobs, NEW(arena, job_name));
        if (!parse_number(ids.items[i], 1, INT64_MAX, &filter->jobs[i]->id, error))
            return false;
    }
    if (!filter->n_jobs)
        ADD(arena, filter, queues, queue->name);
    if (settings->deletes && !filter->n_jobs && !settings->users.count)
        ADD(arena, filter, uids, geteuid());
    filter_unfinished(arena, filter);
    return filter_add_users(arena, filter, settings->users, error);
}

int tasks_main(Arena *arena, Strings words, Error *error)
{
    static const FlagTable table = FLAG_TABLE(flags, WORDS, Settings);
    Settings settings = {0};
    FlagsRead read;
    if (!flags_parse(arena, &table, with_default_options(arena, "CLEO_TASKS_OPTS", words), OPTIONS_ANYWHERE,
                     &settings, &read, error)) {
        cleo_complain(error);
        return 1;
    }
    if (settings.help)
        return flags_print_help(USAGE, &table);
    Strings ids = split(arena, strings_join(arena, read.operands, ","), ",");
    if (settings.deletes && !ids.count && !settings.pattern) {
        puts("No task is specified!");
        return EXIT_NO_TASK;
    }
    if (settings.deletes)
        printf("Del %s\n", printable(arena, strings_join(arena, ids, ",")));
    Processors processors;
    JobFilter *filter = NEW(arena, job_filter);
    const Reply *nodes = fetch_nodes(arena, error);
    Reply *reply = nodes && count_processors(nodes, settings.queue, &processors, error) &&
                           choose_jobs(arena, &settings, ids, processors.queue, filter, error)
                       ? fetch_jobs(arena, filter, (Inquiry){0}, error)
                       : NULL;
    if (!reply || !narrow(&settings, reply, error) || (settings.deletes && !delete (reply, error)))
        return cleo_complain(error);
    if (!settings.deletes)
        list(arena, &settings, &processors, reply);
    return 0;
}
