/* scancel: cancels or signals jobs. */
#include <stdlib.h>

#include "client/client.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/filters.h"
#include "dialects/slurm/terms.h"
#include "dialects/slurm/values.h"

#define EXIT_DENIED 210

typedef struct {
    JobChoice jobs;
    uint32_t signal;
    bool script_only, everything, quiet, interactive;
    About about;
} Settings;

#define AT(field) offsetof(Settings, field)

static const Option options[] = {
    {"user", 'u', "USER", "this user's jobs", set_list, AT(jobs.users), "SCANCEL_USER"},
    {"me", 0, NULL, "your own jobs", set_flag, AT(jobs.only_mine), NULL},
    {"name", 'n', "NAME", "jobs with this name", set_list, AT(jobs.names), "SCANCEL_NAME"},
    {"jobname", 0, "NAME", NULL, set_list, AT(jobs.names), NULL},
    {"partition", 'p', "QUEUE", "jobs in this queue", set_list, AT(jobs.queues), "SCANCEL_PARTITION"},
    {"account", 'A', "ACCOUNT", "jobs of this account", set_list, AT(jobs.accounts), "SCANCEL_ACCOUNT"},
    {"state", 't', "STATE", "jobs in this state", set_list, AT(jobs.states), "SCANCEL_STATE"},
    {"nodelist", 'w', "NODES", "jobs on these nodes", set_text, AT(jobs.nodes), NULL},
    {"signal", 's', "SIGNAL", "send this instead; KILL ends the job at once", set_signal, AT(signal), NULL},
    {"batch", 'b', NULL, "signal only the script's own process", set_flag, AT(script_only), "SCANCEL_BATCH"},
    {"full", 'f', NULL, "signal every process of the job, not only its steps'", set_flag, AT(everything),
     "SCANCEL_FULL"},
    {"quiet", 'Q', NULL, "say nothing of jobs that have ended", set_flag, AT(quiet), NULL},
    {"qos", 'q', "NAME", "jobs with this quality of service", set_list, AT(jobs.qos), "SCANCEL_QOS"},
    {"reservation", 'R', "NAME", "jobs in this reservation", set_list, AT(jobs.reservations), NULL},
    {"wckey", 0, "KEY", "jobs with this key", set_list, AT(jobs.labels), "SCANCEL_WCKEY"},
    {"interactive", 'i', NULL, "ask about each job first", set_flag, AT(interactive), "SCANCEL_INTERACTIVE"},
    ABOUT_OPTIONS(Settings),
    CLUSTERS_OPTION,
    IGNORED_OPTION("verbose", 'v', NULL),
    IGNORED_OPTION("ctld", 0, NULL),
    IGNORED_OPTION("hurry", 'H', NULL),
    REFUSED_OPTION("sibling", 0, "CLUSTER", "there is one cluster"),
};

static int report(const Settings *settings, const Objection *objection)
{
    if (objection->refusal == REFUSAL__ALREADY_ENDED && !settings->signal) {
        if (!settings->quiet)
            say("job %" PRIu64 ": %s", objection->job, objection->message);
        return 0;
    }
    bool denied = objection->refusal == REFUSAL__DENIED;
    const char *phrase = denied                                   ? "Access/permission denied: "
                         : objection->refusal == REFUSAL__INVALID ? ""
                                                                  : "Invalid job id specified: ";
    say("error: Kill job error on job id %" PRIu64 ": %s%s", objection->job, phrase, objection->message);
    return denied ? EXIT_DENIED : 1;
}

static bool names_no_job(const JobFilter *filter)
{
    return job_filter__get_packed_size(filter) == 0;
}

/* Leaves in the filter only the jobs that the user agrees to. */
static bool ask_about_each(Arena *arena, JobFilter *filter, Error *error)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = filter;
    const Reply *reply = call_cluster(arena, CALL(LIST_JOBS, .list_jobs = &query), error);
    JobChoice agreed = {0};
    for (size_t i = 0; reply && i < reply->n_jobs; i++) {
        const Job *job = reply->jobs[i]->job;
        const char *id = job_id_text(arena, job);
        if (job->state != JOB_STATE__ENDED &&
            user_agrees(format(arena, "Cancel job_id=%s name=%s partition=%s", id, job->request->name,
                               job->request->queue)) &&
            !set_job_refs(arena, &agreed.ids, id, error))
            return false;
    }
    const JobFilter *narrowed = reply ? filter_from(arena, &agreed, error) : NULL;
    if (narrowed)
        *filter = *narrowed;
    return narrowed != NULL;
}

/* `step` is as in a Cancellation. */
static int cancel(Arena *arena, const Settings *settings, uint32_t step, bool script_only, Error *error)
{
    Cancellation cancellation = CANCELLATION__INIT;
    cancellation.filter = filter_from(arena, &settings->jobs, error);
    cancellation.signal = settings->signal;
    cancellation.script_only = script_only;
    cancellation.everything = settings->everything && !step;
    cancellation.step = step;
    if (!cancellation.filter)
        return 1;
    if (names_no_job(cancellation.filter) || (settings->jobs.nodes && !*settings->jobs.nodes))
        return !fail(error, "No job identification provided");
    if (settings->interactive && !ask_about_each(arena, cancellation.filter, error))
        return 1;
    if (names_no_job(cancellation.filter))
        return 0;
    const Reply *reply = call_cluster(arena, CALL(CANCEL, .cancel = &cancellation), error);
    if (!reply)
        return 1;
    int status = 0;
    for (size_t i = 0; i < reply->n_objections; i++)
        status = report(settings, reply->objections[i]) ?: status;
    if (!reply->affected && !reply->n_objections && !settings->quiet)
        say("no job matches");
    return status;
}

static int cancel_step(Arena *arena, Settings settings, JobRef ref, Error *error)
{
    settings.jobs.ids = (JobRefs){&ref, 1};
    if (equal(ref.step, "extern"))
        return !fail(error, "Invalid job id %" PRIu64 ".extern: jobs have no such step", ref.id);
    bool is_script = equal(ref.step, "batch");
    return cancel(arena, &settings, is_script ? 0 : (uint32_t)strtoul(ref.step, NULL, 10) + 1, is_script,
                  error);
}

int scancel_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    Strings operands;
    JobRefs all = {0}, *jobs = &settings.jobs.ids;
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, &operands, error))
        return 1;
    if (answer_about(settings.about, "scancel [OPTION]... [JOB[_TASKS][.STEP]]...", OPTION_TABLE(options)))
        return 0;
    for (size_t i = 0; i < operands.count; i++)
        if (!set_job_refs(arena, &all, operands.items[i], error))
            return 1;
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i].step)
            APPEND(arena, jobs->items, jobs->count, all.items[i]);
    int status = !all.count || jobs->count ? cancel(arena, &settings, 0, settings.script_only, error) : 0;
    for (size_t i = 0; i < all.count && !*error->message; i++)
        if (all.items[i].step)
            status = cancel_step(arena, settings, all.items[i], error) ?: status;
    return status;
}
