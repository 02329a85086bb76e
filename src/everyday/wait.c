/* roster wait */
#include <stdlib.h>

#include "base/processes.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/jobs.h"
#include "client/client.h"
#include "dialects/slurm/terms.h"
#include "everyday/progress.h"
#include "everyday/selection.h"

/* As timeout(1) has it. */
#define EXIT_TIMED_OUT 124
#define MAX_COUNTED_RECORDS 500
#define MAX_NAMED_FAILURES 10

typedef struct {
    Common common;
    JobChoice choice;
    const char *timeout;
    bool quiet;
} Settings;

static const Option options[] = {
    JOB_CHOICE_OPTIONS(Settings),
    {"timeout", 't', "TIME", "give up after 90s, 1h30m or H:M:S, and exit with 124", set_text,
     offsetof(Settings, timeout), NULL},
    {"quiet", 'Q', NULL, "show no progress", set_flag, offsetof(Settings, quiet), NULL},
    HELP_OPTION,
};

/* Of the jobs that have yet to end. */
typedef struct {
    Arena *arena;
    uint64_t running, waiting, records;
    bool has_more;
    const char *first;
} Census;

/* A job that waits for its owner's others does not wait for itself. */
static bool encloses_this_command(const Job *job)
{
    const char *id = after_prefix(getenv(LABEL_VARIABLE) ?: "", "roster-");
    return id && strtoull(id, NULL, 10) == job->id;
}

static bool count_page(const Reply *page, void *context, Error *error)
{
    Census *census = context;
    for (size_t i = 0; i < page->n_jobs; i++) {
        const Job *job = page->jobs[i]->job;
        if (encloses_this_command(job))
            continue;
        *(job->state == JOB_STATE__PENDING ? &census->waiting : &census->running) += jobs_in_record(job);
        census->first = census->first ?: job_progress(census->arena, page->jobs[i]);
        census->records++;
    }
    census->has_more = page->cursor && census->records >= MAX_COUNTED_RECORDS;
    return !census->has_more;
}

static const char *census_text(const Census *census)
{
    return census->running + census->waiting == 1
               ? census->first
               : format(census->arena, "%s%" PRIu64 " running and %" PRIu64 " waiting; %s",
                        census->has_more ? "at least " : "", census->running, census->waiting, census->first);
}

static int await_all(Arena *arena, JobFilter *filter, Progress *progress, Millis patience, Error *error)
{
    Route route = route_to(arena, NULL);
    JobQuery query = JOB_QUERY__INIT;
    query.filter = filter;
    query.explain = true;
    for (;;) {
        SCRATCH(scratch);
        Census census = {&scratch};
        if (!call_for_pages(route, CALL(LIST_JOBS, .list_jobs = &query), count_page, &census, error) &&
            !census.has_more)
            return 1;
        if (!census.records)
            return 0;
        Millis left = patience - (steady_clock() - progress->start);
        if (left <= 0) {
            error_set(error, REFUSAL__TRY_AGAIN, "the time is up; wait again, or use `roster cancel`. %s",
                      census_text(&census));
            return EXIT_TIMED_OUT;
        }
        progress_show(progress, census_text(&census));
        route.patience = patience == NEVER ? NEVER : left;
        pause_for(MIN(progress_pause(progress), left));
    }
}

typedef struct {
    uint64_t failures;
    int worst_status;
} Verdicts;

static bool judge_page(const Reply *page, void *context, Error *error)
{
    Verdicts *verdicts = context;
    for (size_t i = 0; i < page->n_jobs; i++) {
        SCRATCH(scratch);
        const Job *job = page->jobs[i]->job;
        int status = job->ending ? job_exit_status(job->ending) : 0;
        verdicts->worst_status = MAX(verdicts->worst_status, status);
        const char *id = job_id_text(&scratch, job);
        if (status && verdicts->failures++ < MAX_NAMED_FAILURES)
            say("job %s (%s) %s; see `roster %s %s`", id, job->request->name,
                ending_words(&scratch, job->ending), job->ending->outcome == OUTCOME__FAILED ? "logs" : "why",
                id);
    }
    return true;
}

static int wait_for(Arena *arena, Settings *settings, Strings ids, Millis patience, Error *error)
{
    settings->choice.mine |= !ids.count && !settings->choice.users.count;
    JobFilter *filter = filter_of_live_jobs(arena);
    JobQuery ended = JOB_QUERY__INIT;
    ended.history = true;
    ended.since = ids.count ? 0 : wall_clock();
    ended.filter = filter;
    if (!filter_choose(arena, filter, &settings->choice, ids, error) || !check_jobs_exist(filter, error))
        return 1;
    Progress progress = progress_start(settings->quiet);
    int status = await_all(arena, filter, &progress, patience, error);
    progress_clear(&progress);
    if (status)
        return status;
    filter->n_states = 0;
    Verdicts verdicts = {0};
    if (!call_for_pages(route_to(arena, NULL), CALL(LIST_JOBS, .list_jobs = &ended), judge_page, &verdicts,
                        error))
        return 1;
    if (verdicts.failures > MAX_NAMED_FAILURES)
        say("and %" PRIu64 " more; `roster jobs --all` lists them", verdicts.failures - MAX_NAMED_FAILURES);
    *error->message = '\0'; /* from a try that was repeated */
    return verdicts.worst_status;
}

int wait_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] =
        "roster wait [OPTION]... [JOB]...\nWaits for those jobs to end, or for all of yours. "
        "Exits with 0 if they completed, and otherwise as the worst did.";
    Settings settings = {0};
    Strings ids;
    int status;
    uint32_t seconds = 0;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, &ids,
                           &status, error))
        return status;
    if (settings.timeout && !parse_duration(settings.timeout, &seconds, error))
        return EXIT_USAGE;
    return wait_for(arena, &settings, ids, seconds ? SECONDS(seconds) : NEVER, error);
}
