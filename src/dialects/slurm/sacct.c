/* sacct: lists jobs and their steps from the store. */
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/indexes.h"
#include "base/moments.h"
#include "base/system.h"
#include "client/client.h"
#include "client/long_listing.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/documents.h"
#include "dialects/slurm/listings.h"
#include "dialects/slurm/operations.h"
#include "dialects/slurm/usage_columns.h"
#include "dialects/slurm/usage_terms.h"
#include "dialects/slurm/values.h"

#define USUAL_FIELDS "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
#define BRIEF_FIELDS "JobID,State,ExitCode"
#define LONG_FIELDS                                                                                          \
    "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,"    \
    "MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,"     \
    "NTasks,AllocCPUS,Elapsed,State,ExitCode,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,"   \
    "ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,"  \
    "MaxDiskWriteTask,AveDiskWrite,ReqTRES,AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,"      \
    "TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,"                \
    "TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot"

typedef struct {
    JobChoice jobs;
    Strings groups, constraints, reasons, fields;
    Span nodes, cpus;
    uint32_t least_limit_s, most_limit_s;
    Millis from, until;
    bool all_users, only_jobs, earlier_runs, truncate, brief, is_long, as_json, list_fields, script;
    char unit;
    ReportStyle style;
    About about;
} Settings;

#define AT(field) offsetof(Settings, field)

static bool set_unit(Arena *arena, void *field, const char *value, Error *error)
{
    *(char *)field = (char)toupper((unsigned char)*value);
    return (*value && strchr("KMGTP", *(char *)field)) || fail(error, "\"%s\" is not K, M, G, T or P", value);
}

static const Option options[] = {
    {"jobs", 'j', "IDS", "only these jobs or steps, however old", set_job_refs, AT(jobs.ids), NULL},
    {"user", 'u', "USERS", "these users' jobs, not your own", set_list, AT(jobs.users), NULL},
    {"uid", 0, "USERS", NULL, set_list, AT(jobs.users), NULL},
    {"allusers", 'a', NULL, "everyone's jobs", set_flag, AT(all_users), NULL},
    {"group", 'g', "GROUPS", "only jobs of these groups", set_list, AT(groups), NULL},
    {"gid", 0, "GROUPS", NULL, set_list, AT(groups), NULL},
    {"accounts", 'A', "NAMES", "only jobs of these accounts", set_list, AT(jobs.accounts), NULL},
    {"name", 0, "NAMES", "only jobs with these names", set_list, AT(jobs.names), NULL},
    {"partition", 'r', "QUEUES", "only jobs in these queues", set_list, AT(jobs.queues), NULL},
    {"qos", 'q', "NAMES", "only jobs with these qualities of service", set_list, AT(jobs.qos), NULL},
    {"wckeys", 'W', "KEYS", "only jobs with these keys", set_list, AT(jobs.labels), NULL},
    {"state", 's', "STATES", "only jobs that are now in these states", set_list, AT(jobs.states), NULL},
    {"reason", 'R', "REASONS", "only jobs with these reasons", set_list, AT(reasons), NULL},
    {"constraints", 'C', "FEATURES", "only jobs with these constraints", set_list, AT(constraints), NULL},
    {"nodelist", 'N', "NODES", "only jobs on these nodes", set_text, AT(jobs.nodes), NULL},
    {"nnodes", 'i', "MIN[-MAX]", "only jobs with that many nodes", set_span, AT(nodes), NULL},
    {"ncpus", 'I', "MIN[-MAX]", "only jobs with that many CPUs", set_span, AT(cpus), NULL},
    {"timelimit-min", 'k', "TIME", "only jobs with this limit; with -K, at least this", set_time_limit,
     AT(least_limit_s), NULL},
    {"timelimit-max", 'K', "TIME", "only jobs with at most this limit", set_time_limit, AT(most_limit_s),
     NULL},
    {"starttime", 'S', "TIME", "not jobs that ended before this; midnight by default", set_past_moment,
     AT(from), NULL},
    {"endtime", 'E', "TIME", "not jobs that were submitted after this", set_past_moment, AT(until), NULL},
    {"truncate", 'T', NULL, "cut each job's times to those two", set_flag, AT(truncate), NULL},
    {"allocations", 'X', NULL, "leave out the steps", set_flag, AT(only_jobs), NULL},
    {"duplicates", 'D', NULL, "add the earlier runs of requeued jobs", set_flag, AT(earlier_runs), NULL},
    {"format", 'o', "FIELDS", "these columns, as in JobID,JobName%30", set_fields, AT(fields), NULL},
    {"fields", 0, "FIELDS", NULL, set_fields, AT(fields), NULL},
    {"brief", 'b', NULL, "print fewer columns", set_flag, AT(brief), NULL},
    {"long", 'l', NULL, "print more columns", set_flag, AT(is_long), NULL},
    {"helpformat", 'e', NULL, "list the columns", set_flag, AT(list_fields), NULL},
    {"units", 0, "UNIT", "show sizes in K, M, G, T or P", set_unit, AT(unit), NULL},
    {"delimiter", 0, "TEXT", "use this in place of |", set_text, AT(style.delimiter), NULL},
    {"json", 0, NULL, "print the records as JSON", set_flag, AT(as_json), NULL},
    {"batch-script", 'B', NULL, "print the scripts, until some minutes after their jobs' end", set_flag,
     AT(script), NULL},
    REPORT_OPTIONS(Settings),
    {"help", 'h', NULL, NULL, set_flag, AT(about.help), NULL},
    ABOUT_OPTIONS(Settings),
    CLUSTERS_OPTION,
    IGNORED_OPTION("allclusters", 'L', NULL),
    IGNORED_OPTION("local", 0, NULL),
    IGNORED_OPTION("federation", 0, NULL),
    IGNORED_OPTION("completion", 'c', NULL),
    IGNORED_OPTION("noconvert", 0, NULL),
    IGNORED_OPTION("use-local-uid", 0, NULL),
    IGNORED_OPTION("whole-hetjob", 0, "[=yes|no]"),
    REFUSED_OPTION("associations", 'x', "IDS", "use --accounts and --user"),
    REFUSED_OPTION("flags", 'F', "FLAGS", "jobs have none"),
    REFUSED_OPTION("file", 'f', "FILE", "the history is in the cluster's store"),
    REFUSED_OPTION("env-vars", 0, NULL, "a job's variables are never shown"),
    REFUSED_OPTION("yaml", 0, NULL, "YAML readers can read --json"),
};

static bool within(Span span, uint32_t count)
{
    return !span.least || (count >= span.least && count <= span.most);
}

/* The controller has applied the rest. */
static bool is_wanted(const Settings *settings, const JobView *view)
{
    SCRATCH(scratch);
    const Job *job = view->job;
    uint32_t limit = job->request->time_limit_s ?: LONGEST_ALLOWED;
    return (!settings->until || job->submit_time / 1000 <= settings->until / 1000) &&
           (!job->ending || job->ending->time >= settings->from) &&
           (strings_allow(settings->groups, job->owner->group) || strings_allow(settings->groups, format(&scratch, "%u", job->owner->gid))) &&
           strings_allow(settings->constraints, job->request->parts[0]->constraint) && strings_allow(settings->reasons, job_reason(view)) &&
           within(settings->nodes, job_node_count(job)) && within(settings->cpus, job_cpus(job)) &&
           limit >= settings->least_limit_s && limit <= (settings->most_limit_s ?: settings->least_limit_s ?: limit);
}

static void cut_to_window(Arena *arena, const Settings *settings, Job *job)
{
    if (!job->start_time)
        return;
    Millis end = job->ending ? job->ending->time : wall_clock();
    job->start_time = MAX(job->start_time, settings->from);
    if (settings->until && settings->until < end) {
        job->ending = job->ending ?: NEW(arena, ending);
        job->ending->time = settings->until;
    }
}

typedef struct {
    const Settings *settings;
    JobRefs steps; /* if any are named */
    LongListing rows;
    int64_t tasks_to_come; /* of the arrays that have been met */
    size_t pages, documents;
} Gathering;

static bool add_rows(Gathering *gathering, const JobView *view, Error *error)
{
    SCRATCH(scratch);
    const Job *job = view->job;
    Listing rows = {0};
    if (refs_mean_step(gathering->steps, job, ""))
        APPEND(&scratch, rows.items, rows.count,
               arena_copy(&scratch, &(StepRow){.view = view}, sizeof(StepRow)));
    if (!gathering->settings->only_jobs)
        add_step_rows(&scratch, &rows, view, gathering->steps);
    for (size_t i = 0; i < rows.count; i++) {
        ((StepRow *)rows.items[i])->unit = gathering->settings->unit;
        Place place = {.numbers = {(int64_t)job_submitted_id(job), !job->start_time && !job->restarts,
                                   job->array ? indexes_first(job->request->array) : 0, job->restarts,
                                   (int64_t)i}};
        if (!long_listing_add(&gathering->rows, rows.items[i], place, error))
            return false;
    }
    return true;
}

/* Jobs come by their own ids, and an array's tasks are shown together, so rows are held back while more may
 * come. */
static bool read_page(const Reply *page, void *context, Error *error)
{
    SCRATCH(scratch);
    Gathering *gathering = context;
    const Settings *settings = gathering->settings;
    if (settings->as_json && !gathering->pages++)
        document_open("jobs");
    for (size_t i = 0; i < page->n_jobs; i++) {
        Job *job = page->jobs[i]->job;
        if (job->array)
            gathering->tasks_to_come += (int64_t)(job->id == job->array->id ? job->array->count : 0) -
                                        indexes_count(job->request->array);
        if (!is_wanted(settings, page->jobs[i]))
            continue;
        if (settings->truncate)
            cut_to_window(&scratch, settings, job);
        if (settings->as_json)
            document_add(page->jobs[i], history_document, &gathering->documents);
        else if (!add_rows(gathering, page->jobs[i], error))
            return false;
    }
    bool is_settled = !page->cursor || (!gathering->tasks_to_come && !settings->jobs.ids.count);
    return settings->as_json || !is_settled || long_listing_flush(&gathering->rows, error);
}

static bool list(Arena *arena, Settings *settings, Error *error)
{
    Strings fields = split(arena, settings->is_long ? LONG_FIELDS : settings->brief ? BRIEF_FIELDS : "", ",");
    for (size_t i = 0; i < settings->fields.count; i++)
        strings_add(arena, &fields, settings->fields.items[i]);
    Layout layout;
    if ((!fields.count &&
         !set_fields(arena, &fields, or_else(getenv("SACCT_FORMAT"), USUAL_FIELDS), error)) ||
        !layout_for_report(arena, usage_columns(), fields, &layout, error) ||
        (!settings->from && !settings->jobs.ids.count &&
         !set_past_moment(arena, &settings->from, "midnight", error)))
        return false;
    JobChoice *choice = &settings->jobs;
    choice->only_mine = geteuid() && !settings->all_users && !choice->users.count && !choice->ids.count;
    JobQuery query = JOB_QUERY__INIT;
    query.filter = filter_from(arena, choice, error);
    query.history = true;
    query.steps = !settings->only_jobs;
    query.since = settings->from;
    query.earlier_runs = settings->earlier_runs;
    Gathering gathering = {
        settings,
        .rows = {.layout = layout, .style = &settings->style, .with_titles = !settings->style.no_titles}};
    for (size_t i = 0; i < choice->ids.count; i++)
        gathering.steps = choice->ids.items[i].step ? choice->ids : gathering.steps;
    bool listed = query.filter && call_for_pages(route_to(arena, NULL), CALL(LIST_JOBS, .list_jobs = &query),
                                                 read_page, &gathering, error);
    if (listed && settings->as_json)
        document_close();
    long_listing_clear(&gathering.rows);
    return listed;
}

int sacct_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, NULL, error))
        return 1;
    if (answer_about(settings.about, "sacct [OPTION]...", OPTION_TABLE(options)))
        return 0;
    if (settings.list_fields) {
        print_field_names(usage_columns());
        return 0;
    }
    for (size_t i = 0; settings.script && i < settings.jobs.ids.count; i++)
        if (!write_script(arena, settings.jobs.ids.items[i].id, "-", error))
            return 1;
    if (settings.script)
        return !settings.jobs.ids.count && !fail(error, "--batch-script needs --jobs");
    return !list(arena, &settings, error);
}
