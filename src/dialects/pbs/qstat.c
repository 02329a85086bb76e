/* qstat and qselect, as PBS has them. */
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/config.h"
#include "base/request.h"
#include "base/system.h"
#include "client/settings.h"
#include "dialects/common/batch.h"
#include "dialects/common/queries.h"
#include "dialects/pbs/commands.h"
#include "dialects/pbs/job_tables.h"
#include "dialects/pbs/queues.h"
#include "dialects/pbs/terms.h"

#define USAGE "qstat [OPTION]... [JOB | QUEUE]...\n       qstat -Q | -q | -B [-f] [QUEUE]..."
#define HISTORY_SPAN SECONDS(14 * 86400)
#define EXIT_FINISHED 35

typedef struct {
    JobTable table;
    Strings users, queues, names, accounts, projects;
    const char *form, *states;
    bool full, history, only_finished, only_running, only_waiting, subjobs, only_arrays;
    bool queue_status, queue_limits, server_status, only_ids, help, version;
    AttributePrinter printer;
} Settings;

static bool set_form(Arena *arena, void *field, const char *value, Error *error)
{
    *(const char **)field = value;
    return strcasecmp(value, "json") == 0 || strcasecmp(value, "dsv") == 0 ||
           fail(error, "\"%s\" is neither json nor dsv", value);
}

#define AT(field) offsetof(Settings, field)

static const Flag qstat_flags[] = {
    {"a", NULL, "the long table", set_flag, AT(table.is_long)},
    {"u", "USERS", "only theirs, in the long table", set_list, AT(users)},
    {"r", NULL, "only running jobs", set_flag, AT(only_running)},
    {"i", NULL, "only waiting jobs", set_flag, AT(only_waiting)},
    {"n", NULL, "add each job's nodes", set_flag, AT(table.with_hosts)},
    {"s", NULL, "add why each job waits, or where it runs", set_flag, AT(table.with_comments)},
    {"1", NULL, "keep those on the job's line", set_flag, AT(table.on_one_line)},
    {"T", NULL, "show when jobs should start", set_flag, AT(table.with_start_times)},
    {"w", NULL, "wider columns, and no wrapping", set_flag, AT(table.is_wide)},
    {"f", NULL, "every attribute", set_flag, AT(full)},
    {"F", "json|dsv", "those, for programs", set_form, AT(form)},
    {"x", NULL, "finished jobs too", set_flag, AT(history)},
    {"H", NULL, "only finished jobs", set_flag, AT(only_finished)},
    {"t", NULL, "each array's subjobs too", set_flag, AT(subjobs)},
    {"J", NULL, "only arrays", set_flag, AT(only_arrays)},
    {"Q", NULL, "the queues", set_flag, AT(queue_status)},
    {"q", NULL, "the queues' limits", set_flag, AT(queue_limits)},
    {"B", NULL, "the server", set_flag, AT(server_status)},
    {"E", NULL, NULL, set_nothing, 0},
    {"G", NULL, NULL, set_nothing, 0},
    {"-version", NULL, "show the PBS release that this follows", set_flag, AT(version)},
    HELP_FLAG("-help", Settings),
};

static const Flag qselect_flags[] = {
    {"u", "USERS", "theirs", set_list, AT(users)},
    {"s", "STATES", "in one of those states, as in QH", set_text, AT(states)},
    {"q", "QUEUE", "in that queue", set_list, AT(queues)},
    {"N", "NAME", "with that name", set_list, AT(names)},
    {"A", "ACCOUNT", "under that account", set_list, AT(accounts)},
    {"P", "PROJECT", "of that project", set_list, AT(projects)},
    {"J", NULL, "only arrays", set_flag, AT(only_arrays)},
    {"T", NULL, "subjobs, in place of their arrays", set_flag, AT(subjobs)},
    {"x", NULL, "finished jobs too", set_flag, AT(history)},
    {"H", NULL, "only finished jobs", set_flag, AT(only_finished)},
    HELP_FLAG("-help", Settings),
};

const FlagTable pbs_qstat_flags = FLAG_TABLE(qstat_flags, LETTERS, Settings);

static void show_row(Arena *arena, const JobRow *row, void *context)
{
    Settings *settings = context;
    const char *states = settings->states
                             ?: settings->only_finished ? "FX"
                            : settings->only_running    ? "RSEB"
                            : settings->only_waiting    ? "QHW"
                                                        : NULL;
    if ((states && !strchr(states, row->state)) ||
        (settings->only_arrays && (!row->view->job->array || (settings->subjobs && !row->is_subjob))))
        return;
    if (settings->only_ids)
        puts(row->id);
    else if (settings->full)
        attributes_print(&settings->printer, row->id, row_attributes(arena, row));
    else
        job_table_print_row(arena, &settings->table, row);
}

/* A finished subjob is listed with its array for as long as that lasts. */
static void drop_finished(Reply *reply)
{
    size_t kept = 0;
    for (size_t first = 0, end; first < reply->n_jobs; first = end) {
        bool lasts = false;
        for (end = first; end < reply->n_jobs && job_submitted_id(reply->jobs[end]->job) ==
                                                     job_submitted_id(reply->jobs[first]->job);
             end++)
            lasts |= reply->jobs[end]->job->state != JOB_STATE__ENDED;
        for (size_t i = first; lasts && i < end; i++)
            reply->jobs[kept++] = reply->jobs[i];
    }
    reply->n_jobs = kept;
}

/* Fails with ALREADY_ENDED or NO_SUCH_JOB if one that is named is not listed. */
static bool list_jobs(Settings *settings, JobFilter filter, Error *error)
{
    SCRATCH(scratch);
    bool history = settings->history || settings->only_finished, is_named = filter.n_jobs > 0,
         names_tasks = is_named && filter.jobs[0]->tasks;
    if (!history && !is_named && !settings->subjobs)
        filter_unfinished(&scratch, &filter);
    Inquiry inquiry = {settings->full || settings->table.with_comments, history,
                       is_named ? 0 : wall_clock() - HISTORY_SPAN};
    Reply *reply = filter_add_users(&scratch, &filter, settings->users, error)
                       ? fetch_jobs(&scratch, &filter, inquiry, error)
                       : NULL;
    if (!reply)
        return false;
    size_t found = reply->n_jobs;
    if (!history && !names_tasks)
        drop_finished(reply);
    if (is_named && !reply->n_jobs && !settings->users.count)
        return refuse(error, found ? REFUSAL__ALREADY_ENDED : REFUSAL__NO_SUCH_JOB, "it is not listed");
    if (!settings->only_ids && !settings->table.is_long)
        measure_own_jobs(&scratch, reply);
    bool subjobs = settings->subjobs || names_tasks;
    walk_job_rows(reply,
                  &(RowWalk){!names_tasks && !(subjobs && settings->only_ids), subjobs, show_row, settings});
    return true;
}

static QueueSettings *find_queue(Arena *arena, const Config *config, const char *operand, Error *error)
{
    QueueSettings *queue = config_queue(config, copy_bytes(arena, operand, strcspn(operand, "@")));
    if (!queue)
        error_set(error, REFUSAL__NO_SUCH_QUEUE, "there is no queue %s", operand);
    return queue;
}

static int list_operand(Arena *arena, Settings *settings, const Config *config, const char *operand,
                        Error *error)
{
    JobFilter *filter = NEW(arena, job_filter);
    uint64_t id;
    Indexes *tasks;
    bool is_job = isdigit((unsigned char)*operand) && !config_queue(config, operand);
    if (is_job && !pbs_parse_id(arena, operand, &id, &tasks, error))
        return complain(error, 1);
    const QueueSettings *queue = is_job || *operand == '@' ? NULL : find_queue(arena, config, operand, error);
    if (!is_job && *operand != '@' && !queue)
        return pbs_complain(error, NULL);
    if (queue)
        ADD(arena, filter, queues, queue->name);
    if (list_jobs(settings, is_job ? *filter_for_job(arena, id, tasks) : *filter, error))
        return 0;
    const char *name = is_job ? pbs_full_name(arena, operand, config->name) : NULL;
    if (!name || error->kind != REFUSAL__ALREADY_ENDED)
        return error->kind == REFUSAL__INVALID ? complain(error, 1) : pbs_complain(error, name);
    say("%s Job has finished, use -x or -H to obtain historical job information", name);
    return EXIT_FINISHED;
}

static int list_queues(Arena *arena, Settings *settings, const Config *config, Strings names, Error *error)
{
    JobFilter *filter = NEW(arena, job_filter);
    filter_unfinished(arena, filter);
    const Reply *jobs = fetch_jobs(arena, filter, (Inquiry){0}, error);
    if (!jobs)
        return complain(error, 1);
    QueueSettings **queues = names.count ? NULL : config->queues;
    size_t count = names.count ? 0 : config->n_queues;
    for (size_t i = 0; !settings->server_status && i < names.count; i++) {
        APPEND(arena, queues, count, find_queue(arena, config, names.items[i], error));
        if (!queues[i])
            return pbs_complain(error, NULL);
    }
    settings->printer.key = settings->server_status ? "Server" : "Queue";
    settings->printer.heading = format(arena, "%s: ", settings->printer.key);
    if (settings->server_status && settings->full)
        attributes_print(&settings->printer, config->name, server_attributes(arena, config, jobs));
    else if (settings->server_status)
        print_server_status(config->name, jobs);
    else if (settings->queue_limits)
        print_queue_limits(queues, count, jobs, config->name);
    else if (!settings->full)
        print_queue_status(queues, count, jobs);
    else
        for (size_t i = 0; i < count; i++)
            attributes_print(&settings->printer, queues[i]->name, queue_attributes(arena, queues[i], jobs));
    return 0;
}

int pbs_qstat_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    JobTable *table = &settings.table;
    FlagsRead read;
    if (!flags_parse(arena, &pbs_qstat_flags, words, OPTIONS_ANYWHERE, &settings, &read, error) ||
        !(settings.full || !settings.form || fail(error, "-F needs -f")))
        return complain(error, PBS_EXIT_USAGE);
    if (settings.help || settings.version)
        return settings.help ? flags_print_help(USAGE, &pbs_qstat_flags) : pbs_print_version();
    table->is_long |= settings.users.count || settings.only_running || settings.only_waiting ||
                      settings.only_finished || table->with_hosts || table->with_comments ||
                      table->with_start_times;
    table->is_long &= !settings.full;
    settings.printer =
        (AttributePrinter){settings.form ? tolower((unsigned char)*settings.form) == 'j' ? AS_JSON : AS_DSV
                           : table->is_wide || table->on_one_line ? UNWRAPPED
                                                                  : WRAPPED,
                           4, "Job Id: ", "Jobs"};
    const Config *config = fetch_config(arena, error);
    if (!config)
        return complain(error, 1);
    int status = 0;
    if (settings.queue_status || settings.queue_limits || settings.server_status)
        status = list_queues(arena, &settings, config, read.operands, error);
    else
        for (size_t i = 0; i < MAX(read.operands.count, 1); i++)
            status = list_operand(arena, &settings, config,
                                  read.operands.count ? read.operands.items[i] : "@", error)
                         ?: status;
    attributes_finish(&settings.printer, config->name);
    return status;
}

int qselect_main(Arena *arena, Strings words, Error *error)
{
    static const FlagTable table = FLAG_TABLE(qselect_flags, LETTERS, Settings);
    Settings settings = {.only_ids = true};
    if (!flags_parse(arena, &table, words, OPTIONS_ANYWHERE, &settings, NULL, error))
        return complain(error, PBS_EXIT_USAGE);
    if (settings.help)
        return flags_print_help("qselect [OPTION]...\nPrints the ids of the jobs that match.", &table);
    JobFilter filter = JOB_FILTER__INIT;
    SET_STRINGS_OF(&filter, queues, settings.queues);
    SET_STRINGS_OF(&filter, names, settings.names);
    SET_STRINGS_OF(&filter, accounts, settings.accounts);
    SET_STRINGS_OF(&filter, labels, settings.projects);
    return list_jobs(&settings, filter, error) ? 0 : complain(error, 1);
}
