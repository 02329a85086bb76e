/* squeue: lists jobs. */
#include <stdlib.h>

#include "base/indexes.h"
#include "client/client.h"
#include "client/long_listing.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/documents.h"
#include "dialects/slurm/filters.h"
#include "dialects/slurm/job_columns.h"
#include "dialects/slurm/listings.h"
#include "dialects/slurm/step_terms.h"

#define USUAL_FORMAT "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
#define LONG_FORMAT "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
#define START_FORMAT "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R"
#define STEPS_FORMAT "%.15i %.8j %.9P %.8u %.9M %N"
#define STATE_FORMAT "%.18i %.2t"
/* The columns that a brief listing has all that is needed for. */
#define BRIEF_COLUMNS "iAFKjPuUgGaqtTrRNBnxDCcmbfEvWhyMlL"

typedef struct {
    JobChoice jobs;
    bool each_task, steps, starts, only_states;
    Appearance look;
    About about;
} Settings;

#define AT(field) offsetof(Settings, field)

/* Its value is optional, so `-j 12` leaves the ids among the operands. */
static bool set_ids(Arena *arena, void *field, const char *value, Error *error)
{
    return !value || set_job_refs(arena, field, value, error);
}

static bool set_steps(Arena *arena, void *field, const char *value, Error *error)
{
    Settings *settings = field;
    settings->steps = true;
    return set_ids(arena, &settings->jobs.ids, value, error);
}

static const Option options[] = {
    {"jobs", 'j', "[=IDS]", "only these jobs", set_ids, AT(jobs.ids), NULL},
    {"user", 'u', "USERS", "only these users' jobs", set_list, AT(jobs.users), "SQUEUE_USERS"},
    {"users", 0, "USERS", NULL, set_list, AT(jobs.users), NULL},
    {"me", 0, NULL, "only your own jobs", set_flag, AT(jobs.only_mine), NULL},
    {"name", 'n', "NAMES", "only jobs with these names", set_list, AT(jobs.names), "SQUEUE_NAMES"},
    {"partition", 'p', "QUEUES", "only jobs in these queues", set_list, AT(jobs.queues), "SQUEUE_PARTITION"},
    {"account", 'A', "ACCOUNTS", "only jobs of these accounts", set_list, AT(jobs.accounts),
     "SQUEUE_ACCOUNT"},
    {"states", 't', "STATES", "only jobs in these states, or all", set_list, AT(jobs.states),
     "SQUEUE_STATES"},
    {"nodelist", 'w', "NODES", "only jobs on these nodes", set_text, AT(jobs.nodes), NULL},
    {"qos", 'q', "NAMES", "only jobs with these qualities of service", set_list, AT(jobs.qos), "SQUEUE_QOS"},
    {"licenses", 'L', "NAMES", "only jobs that ask for these", set_list, AT(jobs.licences),
     "SQUEUE_LICENSES"},
    {"reservation", 'R', "NAME", "only jobs in this reservation", set_list, AT(jobs.reservations), NULL},
    {"array", 'r', NULL, "a line for each task of an array", set_flag, AT(each_task), "SQUEUE_ARRAY"},
    {"array-unique", 0, NULL, NULL, set_flag, AT(each_task), NULL},
    {"steps", 's', "[=IDS]", "list steps instead", set_steps, 0, NULL},
    {"start", 0, NULL, "when the waiting jobs should start", set_flag, AT(starts), NULL},
    {"only-job-state", 0, NULL, "only ids and states", set_flag, AT(only_states), NULL},
    APPEARANCE_OPTIONS(Settings, "SQUEUE_"),
    ABOUT_OPTIONS(Settings),
    IGNORED_OPTION("sibling", 0, NULL),
    IGNORED_OPTION("priority", 'P', NULL),
};

typedef struct {
    const Settings *settings;
    LongListing rows;
    size_t pages, documents;
} Gathering;

static Place usual_place(const JobView *view)
{
    const Job *job = view->job;
    const Priority *priority = view->priority ?: &(Priority){.tier = UINT32_MAX};
    return (Place){job->request->queue,
                   {job->state, job->request->hold > 0, priority->tier, priority->order,
                    (int64_t)job_submitted_id(job), job->array ? indexes_first(job->request->array) : 0}};
}

static bool add_each_task(LongListing *rows, const JobView *view, Error *error)
{
    Request *request = view->job->request;
    INDEXES_FOREACH (walk, request->array) {
        SCRATCH(scratch);
        request->array = indexes_of_one(&scratch, walk.index);
        if (!long_listing_add(rows, view, usual_place(view), error))
            return false;
    }
    return true;
}

static bool add_rows(Gathering *gathering, const JobView *view, Error *error)
{
    SCRATCH(scratch);
    const Settings *settings = gathering->settings;
    if (!settings->steps)
        return settings->each_task && view->job->array
                   ? add_each_task(&gathering->rows, view, error)
                   : long_listing_add(&gathering->rows, view, usual_place(view), error);
    Listing steps = {0};
    add_step_rows(&scratch, &steps, view, settings->jobs.ids);
    for (size_t i = 0; i < steps.count; i++)
        if (!long_listing_add(&gathering->rows, steps.items[i], usual_place(view), error))
            return false;
    return true;
}

static bool read_page(const Reply *page, void *context, Error *error)
{
    Gathering *gathering = context;
    bool as_json = gathering->settings->look.as_json;
    if (as_json && !gathering->pages++)
        document_open("jobs");
    for (size_t i = 0; i < page->n_jobs; i++) {
        if (as_json)
            document_add(page->jobs[i], job_document, &gathering->documents);
        else if (!add_rows(gathering, page->jobs[i], error))
            return false;
    }
    return true;
}

static void ask_for(JobQuery *query, const Column *column)
{
    query->forecast |= column && column->letter && strchr("SY", column->letter);
    query->brief &= !column || (column->letter && strchr(BRIEF_COLUMNS, column->letter));
}

static const char *usual_format(const Settings *settings)
{
    if (settings->steps)
        return STEPS_FORMAT;
    return settings->starts         ? START_FORMAT
           : settings->only_states  ? STATE_FORMAT
           : settings->look.is_long ? LONG_FORMAT
                                    : USUAL_FORMAT;
}

static ColumnTable columns_for(const Settings *settings)
{
    return settings->steps ? step_columns() : job_columns();
}

static bool list(const Settings *settings, Error *error)
{
    SCRATCH(scratch);
    JobQuery query = JOB_QUERY__INIT;
    query.filter = filter_from(&scratch, &settings->jobs, error);
    query.steps = settings->steps;
    query.explain = settings->look.names && strcasestr(settings->look.names, "system_comment");
    Gathering gathering = {settings, {.with_titles = !settings->look.no_titles}};
    LongListing *rows = &gathering.rows;
    if (!query.filter || !appearance_layout(&scratch, &settings->look, columns_for(settings),
                                            usual_format(settings), &rows->layout, error))
        return false;
    if (!sort_keys_parse(&scratch, columns_for(settings), settings->look.sort ?: "", &rows->keys, error))
        return fail_within(error, "%s", "Invalid sort specification");
    query.forecast = settings->look.as_json;
    query.brief = !settings->look.as_json && !settings->steps;
    for (size_t i = 0; i < rows->layout.count; i++)
        ask_for(&query, rows->layout.cells[i].column);
    for (size_t i = 0; i < rows->keys.count; i++)
        ask_for(&query, rows->keys.items[i].column);
    bool listed = call_for_pages(route_to(&scratch, NULL), CALL(LIST_JOBS, .list_jobs = &query), read_page,
                                 &gathering, error);
    if (!listed) {
        explain_refusal("slurm_load_jobs error", error);
    } else if (settings->look.as_json) {
        document_close();
    } else {
        appearance_date(&settings->look);
        listed = long_listing_flush(rows, error);
    }
    long_listing_clear(rows);
    return listed;
}

int squeue_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    Strings ids;
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, &ids, error))
        return 1;
    if (answer_about(settings.about, "squeue [OPTION]...", OPTION_TABLE(options))) {
        if (settings.about.help)
            print_columns_help(columns_for(&settings));
        return 0;
    }
    for (size_t i = 0; i < ids.count; i++)
        if (!set_job_refs(arena, &settings.jobs.ids, ids.items[i], error))
            return 1;
    if (!settings.jobs.states.count)
        settings.jobs.states = split(arena, settings.starts ? "PD" : "PD,R,S,CG", ",");
    if (settings.starts && !settings.look.sort)
        settings.look.sort = "S";
    while (list(&settings, error))
        if (!appearance_repeats(&settings.look))
            return 0;
    return 1;
}
