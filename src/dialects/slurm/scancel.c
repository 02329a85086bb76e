/* scancel: cancels or signals jobs. */
#include "base/signals.h"
#include "client/client.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/filters.h"

#define EXIT_DENIED 210

typedef struct {
    JobChoice jobs;
    uint32_t signal;
    bool script_only, quiet;
    About about;
} Settings;

#define AT(field) offsetof(Settings, field)

static bool set_signal(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_signal(value, field, error);
}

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
    {"full", 'f', NULL, "signal every process of the job", set_nothing, 0, NULL},
    {"quiet", 'Q', NULL, "say nothing of jobs that have ended", set_flag, AT(quiet), NULL},
    ABOUT_OPTIONS(Settings),
    {"verbose", 'v', NULL, NULL, set_nothing, 0, NULL},
    {"clusters", 'M', "NAMES", NULL, NULL, 0, NULL},
    {"interactive", 'i', NULL, NULL, NULL, 0, NULL},
};

static int report(const Settings *settings, const Objection *objection)
{
    if (objection->refusal == REFUSAL__ALREADY_ENDED && !settings->signal) {
        if (!settings->quiet)
            say("job %" PRIu64 " had already ended", objection->job);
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

int scancel_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    Strings ids;
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, &ids, error))
        return 1;
    if (answer_about(settings.about, "scancel [OPTION]... [JOB]...", OPTION_TABLE(options)))
        return 0;
    for (size_t i = 0; i < ids.count; i++)
        if (!set_list(arena, &settings.jobs.ids, ids.items[i], error))
            return !fail(error, "Invalid job id \"%s\"", ids.items[i]);
    Cancellation cancellation = CANCELLATION__INIT;
    cancellation.filter = filter_from(arena, &settings.jobs, error);
    cancellation.signal = settings.signal;
    cancellation.script_only = settings.script_only;
    if (!cancellation.filter)
        return 1;
    if (names_no_job(cancellation.filter) || (settings.jobs.nodes && !*settings.jobs.nodes))
        return !fail(error, "No job identification provided");
    const Reply *reply = call_cluster(arena, CALL(CANCEL, .cancel = &cancellation), error);
    if (!reply)
        return 1;
    int status = 0;
    for (size_t i = 0; i < reply->n_objections; i++)
        status = report(&settings, reply->objections[i]) ?: status;
    if (!reply->affected && !reply->n_objections && !settings.quiet)
        say("no job matches");
    return status;
}
