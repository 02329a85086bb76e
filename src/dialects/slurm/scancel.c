/* scancel: cancels or signals jobs. */
#include "base/signals.h"
#include "client/client.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/filters.h"

#define EXIT_DENIED 210

typedef struct {
    JobChoice jobs;
    uint32_t signal;
    bool script_only, everything, quiet;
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
    {"full", 'f', NULL, "signal every process of the job, not only its steps'", set_flag, AT(everything),
     NULL},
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

/* JOB.STEP or JOB.batch */
static int cancel_step(Arena *arena, Settings settings, char *id, Error *error)
{
    const char *whole = copy_text(arena, id);
    settings.jobs.ids = split(arena, strsep(&id, "."), ",");
    uint32_t step = 0;
    bool is_script = equal(id, "batch");
    if (!settings.jobs.ids.count || (!is_script && !parse_count(id, 0, UINT32_MAX - 1, &step, error)))
        return !fail(error, "Invalid job id %s", whole);
    return cancel(arena, &settings, is_script ? 0 : step + 1, is_script, error);
}

int scancel_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    Strings operands, ids = {0}, steps = {0};
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, &operands, error))
        return 1;
    if (answer_about(settings.about, "scancel [OPTION]... [JOB[.STEP]]...", OPTION_TABLE(options)))
        return 0;
    for (size_t i = 0; i < operands.count; i++)
        if (!set_list(arena, &ids, operands.items[i], error))
            return !fail(error, "Invalid job id \"%s\"", operands.items[i]);
    for (size_t i = 0; i < ids.count; i++)
        strings_add(arena, strchr(ids.items[i], '.') ? &steps : &settings.jobs.ids, ids.items[i]);
    int status = !steps.count || settings.jobs.ids.count
                     ? cancel(arena, &settings, 0, settings.script_only, error)
                     : 0;
    for (size_t i = 0; i < steps.count && !*error->message; i++)
        status = cancel_step(arena, settings, steps.items[i], error) ?: status;
    return status;
}
