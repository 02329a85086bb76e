#include "dialects/slurm/listings.h"

#include <stdio.h>
#include <time.h>

#include "base/bounds.h"
#include "base/system.h"

bool set_letters(Arena *arena, void *field, const char *value, Error *error)
{
    Appearance *look = field;
    look->letters = value;
    look->names = NULL;
    return true;
}

bool set_names(Arena *arena, void *field, const char *value, Error *error)
{
    ((Appearance *)field)->names = value;
    return true;
}

bool set_period(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_count(value, 1, MAX_SECONDS, field, error);
}

bool set_fields(Arena *arena, void *field, const char *value, Error *error)
{
    return set_list(arena, field, strings_join(arena, split(arena, value, " "), ","), error);
}

bool appearance_repeats(const Appearance *look)
{
    if (!look->every_s || putchar('\n') == EOF || fflush(stdout) != 0)
        return false;
    pause_for(SECONDS(look->every_s));
    return true;
}

bool appearance_layout(Arena *arena, const Appearance *look, ColumnTable table, const char *usual,
                       Layout *layout, Error *error)
{
    bool read = look->names ? layout_from_names(arena, table, look->names, layout, error)
                            : layout_from_letters(arena, table, look->letters ?: usual, layout, error);
    return read || fail(error, "Invalid format specification: %s (--help lists them)", error->message);
}

void appearance_date(const Appearance *look)
{
    char date[32];
    if ((look->is_long || look->every_s) && !look->no_titles && ctime_r(&(time_t){time(NULL)}, date))
        fputs(date, stdout);
}

bool appearance_print(const Appearance *look, ColumnTable table, Layout layout, Listing rows, Error *error)
{
    if (look->sort && !listing_sort(rows, table, look->sort, error))
        return fail_within(error, "%s", "Invalid sort specification");
    appearance_date(look);
    listing_print(rows, layout, !look->no_titles);
    return true;
}

void print_columns_help(ColumnTable table)
{
    printf("\nColumns:");
    for (size_t i = 0; i < table.count; i++) {
        const Column *column = &table.items[i];
        printf("%s  %c%c %-18s", i % 4 ? "" : "\n", column->letter ? '%' : ' ', column->letter ?: ' ',
               column->name);
    }
    putchar('\n');
}
