/* squeue: lists jobs. */
#include <stdlib.h>

#include "base/indexes.h"
#include "client/client.h"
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

static int in_usual_order(const void *first, const void *second)
{
    const Job *a = (*(JobView *const *)first)->job, *b = (*(JobView *const *)second)->job;
    return strcmp(a->request->queue, b->request->queue) ?: COMPARE(a->state, b->state) ?: COMPARE(a->request->hold > 0, b->request->hold > 0) ?: job_order(*(JobView *const *)first, *(JobView *const *)second);
}

static void add_each_task(Arena *arena, Listing *rows, const JobView *view)
{
    INDEXES_FOREACH (walk, view->job->request->array) {
        JobView *task = arena_copy(arena, view, sizeof *view);
        task->job = arena_copy(arena, view->job, sizeof(Job));
        task->job->request = arena_copy(arena, view->job->request, sizeof(Request));
        task->job->request->array = indexes_of_one(arena, walk.index);
        APPEND(arena, rows->items, rows->count, task);
    }
}

static Listing rows_of(Arena *arena, const Settings *settings, const Reply *reply)
{
    Listing rows = {0};
    if (reply->n_jobs)
        qsort(reply->jobs, reply->n_jobs, sizeof *reply->jobs, in_usual_order);
    for (size_t i = 0; i < reply->n_jobs; i++) {
        if (settings->steps)
            add_step_rows(arena, &rows, reply->jobs[i], settings->jobs.ids);
        else if (settings->each_task && reply->jobs[i]->job->array)
            add_each_task(arena, &rows, reply->jobs[i]);
        else
            APPEND(arena, rows.items, rows.count, reply->jobs[i]);
    }
    return rows;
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
    Layout layout;
    if (!query.filter || !appearance_layout(&scratch, &settings->look, columns_for(settings),
                                            usual_format(settings), &layout, error))
        return false;
    query.forecast = settings->look.as_json;
    for (size_t i = 0; i < layout.count; i++)
        query.forecast |= layout.cells[i].column && layout.cells[i].column->letter &&
                          strchr("SY", layout.cells[i].column->letter);
    const Reply *reply = call_cluster(&scratch, CALL(LIST_JOBS, .list_jobs = &query), error);
    if (!reply) {
        explain_refusal("slurm_load_jobs error", error);
        return false;
    }
    if (!settings->look.as_json)
        return appearance_print(&settings->look, columns_for(settings), layout,
                                rows_of(&scratch, settings, reply), error);
    print_document("jobs", (Listing){(void **)reply->jobs, reply->n_jobs}, job_document);
    return true;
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
