/* sprio: lists what the priorities of waiting jobs are made of. */
#include "base/config.h"
#include "client/client.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/filters.h"
#include "dialects/slurm/listings.h"
#include "dialects/slurm/terms.h"

#define USUAL_FORMAT "%.15i %9r %.10Y %.10S %.10A %.10F %.10J %.10P %.10Q"
#define LONG_FORMAT "%.15i %9r %.8u %.8o %.10Y %.10S %.10A %.10B %.10F %.10J %.10P %.10n %.10Q %.11N"

/* Letter, name, title, and the value in terms of `job` and `priority`. Its size counts for nothing; what
 * stands in that place is what it gains by a short time limit. */
/* clang-format off */
#define COLUMNS(X) \
    X('i', jobid, "JOBID", job_id_text(arena, job)) \
    X('r', partition, "PARTITION", job_queues(arena, job)) \
    X('u', user, "USER", job->owner->user) \
    X('o', account, "ACCOUNT", or_null(job->request->account)) \
    X('n', qosname, "QOSNAME", or_else(job->request->qos, DEFAULT_QOS)) \
    X('Y', priority, "PRIORITY", COUNT(priority->total)) \
    X('A', age, "AGE", COUNT(priority->age)) \
    X('F', fairshare, "FAIRSHARE", COUNT(priority->fair_share)) \
    X('J', jobsize, "JOBSIZE", COUNT(priority->brevity)) \
    X('P', partitionpriority, "PARTITION", COUNT(priority->queue)) \
    X('Q', qos, "QOS", COUNT(priority->qos)) \
    X('N', nice, "NICE", format(arena, "%d", job->request->nice)) \
    X('S', site, "SITE", "0") \
    X('B', assoc, "ASSOC", "0") \
    X('T', tres, "TRES", "")

#define DEFINE(letter, name, title, expression) \
    static const char *show_##name(Arena *arena, const void *row) \
    { \
        __attribute__((unused)) const Job *job = ((const JobView *)row)->job; \
        __attribute__((unused)) const Priority *priority = ((const JobView *)row)->priority; \
        return expression; \
    }
#define LIST(letter, name, title, expression) {letter, #name, title, show_##name, NEVER_CUT, 0},

COLUMNS(DEFINE)
static const Column columns[] = {COLUMNS(LIST)};
/* clang-format on */

typedef struct {
    JobChoice jobs;
    Appearance look;
    About about;
} Settings;

#define AT(field) offsetof(Settings, field)
static const Option options[] = {
    {"jobs", 'j', "IDS", "only these jobs", set_job_refs, AT(jobs.ids), NULL},
    {"user", 'u', "USERS", "only these users' jobs", set_list, AT(jobs.users), NULL},
    {"partition", 'p', "QUEUES", "only jobs in these queues", set_list, AT(jobs.queues), NULL},
    {"format", 'o', "FORMAT", "columns by letter, as in \"%.10i %Y\"", set_letters, AT(look), "SPRIO_FORMAT"},
    {"sort", 'S', "KEYS", "sort by these letters; -X descends", set_text, AT(look.sort), "SPRIO_SORT"},
    {"noheader", 'h', NULL, "print no titles", set_flag, AT(look.no_titles), NULL},
    {"long", 'l', NULL, "print more columns", set_flag, AT(look.is_long), NULL},
    REFUSED_OPTION("norm", 'n', NULL, "there are no factors behind the points; each is a minute of waiting"),
    REFUSED_OPTION("weights", 'w', NULL, "there are no weights to set; a point is a minute of waiting"),
    IGNORED_OPTION("verbose", 'v', NULL),
    IGNORED_OPTION("local", 0, NULL),
    CLUSTERS_OPTION,
    ABOUT_OPTIONS(Settings),
};

static bool list(Arena *arena, Settings *settings, Error *error)
{
    Layout layout;
    JobQuery query = JOB_QUERY__INIT;
    settings->jobs.states = split(arena, "PD", ",");
    query.filter = filter_from(arena, &settings->jobs, error);
    if (!query.filter ||
        !appearance_layout(arena, &settings->look, COLUMN_TABLE(columns),
                           settings->look.is_long ? LONG_FORMAT : USUAL_FORMAT, &layout, error))
        return false;
    const Reply *reply = call_cluster(arena, CALL(LIST_JOBS, .list_jobs = &query), error);
    Listing rows = {0};
    for (size_t i = 0; reply && i < reply->n_jobs; i++)
        if (reply->jobs[i]->priority)
            APPEND(arena, rows.items, rows.count, reply->jobs[i]);
    settings->look.is_long = false; /* which would print the date */
    return reply && appearance_print(&settings->look, COLUMN_TABLE(columns), layout, rows, error);
}

int sprio_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, NULL, error))
        return 1;
    if (!answer_about(settings.about, "sprio [OPTION]...", OPTION_TABLE(options)))
        return !list(arena, &settings, error);
    if (settings.about.help)
        print_columns_help(COLUMN_TABLE(columns));
    return 0;
}
