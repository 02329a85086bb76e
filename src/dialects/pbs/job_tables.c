#include "dialects/pbs/job_tables.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/request.h"
#include "base/system.h"
#include "base/typed.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/terms.h"

#define ABSENT " -- "

typedef struct {
    const char *above, *title;
    int width, wide; /* negative to the left */
    const char *after;
} TableColumn;

static const TableColumn short_columns[] = {
    {"", "Job id", -17, -30, " "}, {"", "Name", -16, -15, " "}, {"", "User", -16, -15, "  "},
    {"", "Time Use", 8, 8, " "},   {"", "S", 1, 1, " "},        {"", "Queue", -16, -15, ""},
};

static const TableColumn long_columns[] = {
    {"", "Job ID", -15, -30, " "},  {"", "Username", -8, -15, " "}, {"", "Queue", -8, -15, " "},
    {"", "Jobname", -10, -15, " "}, {"", "SessID", 6, 8, " "},      {"", "NDS", 3, 4, " "},
    {"", "TSK", 3, 5, " "},         {"Req'd", "Memory", 6, 6, " "}, {"Req'd", "Time", 5, 5, " "},
    {"", "S", 1, 1, " "},           {"Elap", "Time", 5, 5, ""},
};

static int width_of(const JobTable *table, const TableColumn *column)
{
    return table->is_wide ? column->wide : column->width;
}

static void print_heading(Arena *arena, const JobTable *table, const TableColumn *columns, size_t count,
                          const char *server)
{
    Text above = text_new(arena), titles = text_new(arena), rule = text_new(arena);
    for (const TableColumn *column = columns; column < columns + count; column++) {
        int width = abs(width_of(table, column));
        bool is_start = table->with_start_times && column == columns + count - 1;
        text_format(&above, "%-*s%s", width, is_start ? "Start" : column->above, column->after);
        text_format(&titles, "%-*s%s", width, column->title, column->after);
        bool is_shorter = !table->is_long && (column == columns || column == columns + count - 1);
        int dashes = !is_shorter ? width : column == columns ? width - 1 : (int)strlen(column->title);
        text_format(&rule, "%-*s%s", *column->after ? width : 0, repeated(arena, '-', (size_t)dashes),
                    column->after);
    }
    if (table->is_long)
        printf("\n%s: \n%s\n", server, above.data);
    printf("%s\n%s\n", trim(titles.data), rule.data);
}

/* A part of an id or of a number would read as another, so those are never cut. */
static void print_cells(Arena *arena, const JobTable *table, const TableColumn *columns,
                        const char *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int width = width_of(table, &columns[i]);
        bool is_whole = width > 0 || i == 0;
        printf("%s%s",
               is_whole ? format(arena, "%*s", width, cells[i]) : in_column(arena, cells[i], width, "*"),
               columns[i].after);
    }
}

static const char *hours_and_minutes(Arena *arena, uint64_t seconds)
{
    return format(arena, "%.5s", format_clock(arena, seconds));
}

static void print_long_row(Arena *arena, const JobTable *table, const JobRow *row)
{
    const Job *job = row->view->job;
    uint64_t memory_mib = job->expected_memory_mib;
    const char *last = row_has_run(row)
                           ? hours_and_minutes(arena, (uint64_t)job_elapsed(job, wall_clock()) / 1000)
                       : table->with_start_times && row->view->expected_start
                           ? format_date(arena, "%H:%M", row->view->expected_start)
                           : ABSENT;
    const char *cells[] = {
        row->id,
        job->owner->user,
        job->request->queue,
        job->request->name,
        ABSENT,
        format(arena, "%u", row_chunks(arena, row)),
        format(arena, "%u", job->expected_cpus),
        memory_mib
            ? pbs_format_size(arena, memory_mib > 9999 ? divide_up(memory_mib, 1024) * 1024 : memory_mib)
            : ABSENT,
        job->request->time_limit_s ? hours_and_minutes(arena, job->request->time_limit_s) : ABSENT,
        format(arena, "%c", row->state),
        last,
    };
    print_cells(arena, table, long_columns, cells, LENGTH(cells));
    const char *gap = table->on_one_line ? " " : "\n   ";
    if (table->with_hosts)
        printf("%s%s", gap, or_else(row_hosts(arena, row), ABSENT));
    if (table->with_comments)
        printf("%s%s", gap, printable(arena, or_else(row_comment(arena, row), ABSENT)));
}

void job_table_print_row(Arena *arena, JobTable *table, const JobRow *row)
{
    const Job *job = row->view->job;
    if (!table->has_heading)
        print_heading(arena, table, table->is_long ? long_columns : short_columns,
                      table->is_long ? LENGTH(long_columns) : LENGTH(short_columns), row->server);
    table->has_heading = true;
    const char *cells[] = {row->id,
                           job->request->name,
                           job->owner->user,
                           row_has_run(row) ? format_clock(arena, job_cpu_ms(job) / 1000) : "0",
                           format(arena, "%c", row->state),
                           job->request->queue};
    if (table->is_long)
        print_long_row(arena, table, row);
    else
        print_cells(arena, table, short_columns, cells, LENGTH(cells));
    putchar('\n');
}
