/* roster jobs */
#include <stdio.h>
#include <unistd.h>

#include "base/system.h"
#include "cli/commands.h"
#include "cli/jobs.h"
#include "client/client.h"
#include "everyday/job_row.h"
#include "everyday/json_list.h"
#include "everyday/selection.h"

#define USUAL_SPAN SECONDS(86400)
#define ROWS_AT_ONCE 2000

typedef struct {
    Common common;
    JobChoice choice;
    Millis since;
    bool all, as_json;
} Settings;

static const Option options[] = {
    JOB_CHOICE_OPTIONS(Settings),
    {"all", 'a', NULL, "also those that ended in the last day", set_flag, offsetof(Settings, all), NULL},
    {"since", 0, "TIME", "also those that ended since 16:00, now-2hours or 2026-01-30", set_past_moment,
     offsetof(Settings, since), NULL},
    {"json", 0, NULL, "print it as JSON", set_flag, offsetof(Settings, as_json), NULL},
    HELP_OPTION,
};

typedef struct {
    bool as_json;
    Table table;
    JsonList list;
    uint64_t rows;
} Printer;

static bool print_page(const Reply *page, void *context, Error *error)
{
    Printer *printer = context;
    Millis now = wall_clock();
    for (size_t i = 0; i < page->n_jobs; i++) {
        SCRATCH(scratch);
        const JobRow *row = job_row_new(&scratch, page->jobs[i], now);
        if (printer->as_json)
            json_list_add(&printer->list, job_json(row));
        else
            job_table_add(&printer->table, row, now);
        if (++printer->rows % ROWS_AT_ONCE == 0 && !printer->as_json)
            table_flush(&printer->table);
    }
    return !ferror(stdout);
}

static bool list_jobs(Arena *arena, const Settings *settings, Strings ids, Error *error)
{
    JobQuery query = JOB_QUERY__INIT;
    query.explain = query.forecast = true;
    query.history = settings->all || settings->since || ids.count;
    query.since = settings->since ?: ids.count || !settings->all ? 0 : wall_clock() - USUAL_SPAN;
    query.filter = query.history ? NEW(arena, job_filter) : filter_of_live_jobs(arena);
    if (!filter_choose(arena, query.filter, &settings->choice, ids, error) ||
        !check_jobs_exist(query.filter, error))
        return false;
    SCRATCH(rows);
    Printer printer = {settings->as_json, job_table_new(&rows)};
    if (!call_for_pages(route_to(arena, NULL), CALL(LIST_JOBS, .list_jobs = &query), print_page, &printer,
                        error))
        return false;
    if (settings->as_json)
        json_list_end(&printer.list);
    else if (printer.rows || !isatty(STDOUT_FILENO))
        table_print(&printer.table);
    else
        puts(query.history
                 ? "No jobs. `roster submit COMMAND` queues one."
                 : "No jobs are running or waiting. `roster jobs --all` adds those that have ended.");
    return true;
}

int jobs_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] = "roster jobs [OPTION]... [JOB]...\nLists the jobs that are running or "
                                "waiting, or those that are named.";
    Settings settings = {0};
    Strings ids;
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, &ids,
                           &status, error))
        return status;
    return !list_jobs(arena, &settings, ids, error);
}
