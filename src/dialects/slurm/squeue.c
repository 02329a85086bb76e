/* squeue: lists jobs. */
#include <stdlib.h>

#include "client/client.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/filters.h"
#include "dialects/slurm/job_columns.h"
#include "dialects/slurm/listings.h"

#define USUAL_FORMAT "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
#define LONG_FORMAT "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"

typedef struct {
    JobChoice jobs;
    Appearance look;
    About about;
} Settings;

#define AT(field) offsetof(Settings, field)

/* Its value is optional, so `-j 12` leaves the ids among the operands. */
static bool set_ids(Arena *arena, void *field, const char *value, Error *error)
{
    return !value || set_list(arena, field, value, error);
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
    APPEARANCE_OPTIONS(Settings, "SQUEUE_"),
    ABOUT_OPTIONS(Settings),
    {"all", 'a', NULL, NULL, set_nothing, 0, NULL},
    {"array", 'r', NULL, NULL, set_nothing, 0, NULL},
    {"local", 0, NULL, NULL, set_nothing, 0, NULL},
    {"verbose", 'v', NULL, NULL, set_nothing, 0, NULL},
    {"start", 0, NULL, NULL, NULL, 0, NULL},
    {"steps", 's', NULL, NULL, NULL, 0, NULL},
    {"iterate", 'i', "SECONDS", NULL, NULL, 0, NULL},
    {"json", 0, NULL, NULL, NULL, 0, NULL},
};

static int by_queue_and_state(const void *first, const void *second)
{
    const Job *a = (*(JobView *const *)first)->job, *b = (*(JobView *const *)second)->job;
    return strcmp(a->request->queue, b->request->queue) ?: COMPARE(a->state, b->state) ?: COMPARE(a->id, b->id);
}

static bool list(Arena *arena, Settings *settings, Error *error)
{
    if (!settings->jobs.states.count)
        settings->jobs.states = split(arena, "PD,R,S,CG", ",");
    JobQuery query = JOB_QUERY__INIT;
    query.filter = filter_from(arena, &settings->jobs, error);
    Layout layout;
    if (!query.filter ||
        !appearance_layout(arena, &settings->look, job_columns(),
                           settings->look.is_long ? LONG_FORMAT : USUAL_FORMAT, &layout, error))
        return false;
    const Reply *reply = call_cluster(arena, CALL(LIST_JOBS, .list_jobs = &query), error);
    if (!reply) {
        explain_refusal("slurm_load_jobs error", error);
        return false;
    }
    if (reply->n_jobs)
        qsort(reply->jobs, reply->n_jobs, sizeof *reply->jobs, by_queue_and_state);
    return appearance_print(&settings->look, job_columns(), layout,
                            (Listing){(void **)reply->jobs, reply->n_jobs}, error);
}

int squeue_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    Strings ids;
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, &ids, error))
        return 1;
    if (answer_about(settings.about, "squeue [OPTION]...", OPTION_TABLE(options))) {
        if (settings.about.help)
            print_columns_help(job_columns());
        return 0;
    }
    for (size_t i = 0; i < ids.count; i++)
        if (!set_list(arena, &settings.jobs.ids, ids.items[i], error))
            return 1;
    return !list(arena, &settings, error);
}
