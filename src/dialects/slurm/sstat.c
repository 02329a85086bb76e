/* sstat: shows what the steps of running jobs have used so far. */
#include "client/client.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/listings.h"
#include "dialects/slurm/step_terms.h"
#include "dialects/slurm/usage_columns.h"

#define USUAL_FIELDS                                                                                         \
    "JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,"    \
    "MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,AveCPUFreq,"              \
    "ReqCPUFreqMin,"                                                                                         \
    "ReqCPUFreqMax,ReqCPUFreqGov,ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,"    \
    "MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,TRESUsageInAve,TRESUsageInMax,"             \
    "TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,"            \
    "TRESUsageInTot,TRESUsageOutAve,TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,"                \
    "TRESUsageOutMin,"                                                                                       \
    "TRESUsageOutMinNode,TRESUsageOutMinTask,TRESUsageOutTot"

typedef struct {
    JobChoice jobs;
    Strings fields;
    bool all_steps, list_fields;
    ReportStyle style;
    About about;
} Settings;

#define AT(field) offsetof(Settings, field)

static const Option options[] = {
    {"jobs", 'j', "IDS", "these jobs or steps", set_job_refs, AT(jobs.ids), NULL},
    {"allsteps", 'a', NULL, "the script and every step, not only the first", set_flag, AT(all_steps), NULL},
    {"format", 'o', "FIELDS", "these columns, as in JobID,MaxRSS,AveCPU", set_fields, AT(fields), NULL},
    {"fields", 0, "FIELDS", NULL, set_fields, AT(fields), NULL},
    {"helpformat", 'e', NULL, "list the columns", set_flag, AT(list_fields), NULL},
    REPORT_OPTIONS(Settings),
    {"help", 'h', NULL, NULL, set_flag, AT(about.help), NULL},
    ABOUT_OPTIONS(Settings),
    IGNORED_OPTION("noconvert", 0, NULL),
    REFUSED_OPTION("pidformat", 'i', NULL, "process ids stay on their nodes"),
};

static bool measure(Arena *arena, const Settings *settings, uint64_t id, Listing *rows, Error *error)
{
    const Reply *reply = call_cluster(arena, CALL(MEASURE, .measure = id), error);
    if (!reply || !reply->n_jobs)
        return reply != NULL;
    Listing steps = {0};
    add_step_rows(arena, &steps, reply->jobs[0], settings->jobs.ids);
    bool only_first = !settings->all_steps && refs_mean_step(settings->jobs.ids, reply->jobs[0]->job, "");
    size_t first = only_first && steps.count > 1 && step_is_script(((StepRow *)steps.items[0])->step);
    for (size_t i = first; i < steps.count && (!only_first || i == first); i++)
        APPEND(arena, rows->items, rows->count, steps.items[i]);
    return true;
}

static bool list(Arena *arena, Settings *settings, Error *error)
{
    Layout layout;
    JobQuery query = JOB_QUERY__INIT;
    if (!settings->jobs.ids.count)
        return fail(error, "No job identification provided");
    settings->jobs.states = split(arena, "R,S", ",");
    if (!layout_for_report(arena, usage_columns(),
                           settings->fields.count ? settings->fields : split(arena, USUAL_FIELDS, ","),
                           &layout, error) ||
        !(query.filter = filter_from(arena, &settings->jobs, error)))
        return false;
    const Reply *reply = call_cluster(arena, CALL(LIST_JOBS, .list_jobs = &query), error);
    Listing rows = {0};
    for (size_t i = 0; reply && i < reply->n_jobs; i++)
        if (!measure(arena, settings, reply->jobs[i]->job->id, &rows, error))
            return false;
    if (!reply)
        return false;
    report_print(rows, layout, settings->style);
    if (!rows.count)
        say("error: no steps running for job %" PRIu64 "; sacct shows those that have ended",
            settings->jobs.ids.items[0].id);
    return true;
}

int sstat_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    Strings ids;
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, &ids, error))
        return 1;
    if (answer_about(settings.about, "sstat [OPTION]... [JOB[.STEP]]...", OPTION_TABLE(options)))
        return 0;
    if (settings.list_fields) {
        print_field_names(usage_columns());
        return 0;
    }
    for (size_t i = 0; i < ids.count; i++)
        if (!set_job_refs(arena, &settings.jobs.ids, ids.items[i], error))
            return 1;
    return !list(arena, &settings, error);
}
