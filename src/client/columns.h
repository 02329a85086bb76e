/* Listings whose columns the user chooses. */
#pragma once

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

typedef struct {
    char letter; /* or 0 */
    const char *name, *title;
    const char *(*value)(Arena *arena, const void *row);
    enum {
        MAY_CUT,
        NEVER_CUT, /* a part of it would read as another value */
        TOTAL,     /* never cut, and it sums up the members of a row */
    } kind;
    int width; /* in a report, unless the user says otherwise; negative to the left */
} Column;

typedef struct {
    const Column *items;
    size_t count;
} ColumnTable;

#define COLUMN_TABLE(array) ((ColumnTable){array, LENGTH(array)})

/* For the value of a column that is a number. It needs an `arena`. */
#define COUNT(number) format_count(arena, (uint64_t)(number))

typedef struct {
    const Column *column; /* NULL for plain text */
    const char *text;
    size_t width; /* in characters; 0 for as many as it takes */
    bool to_the_right, as_widest;
} Cell;

typedef struct {
    Cell *cells;
    size_t count;
} Layout;

/* "%.18i %9P %#N": a dot aligns to the right, and # is as wide as the widest value. */
MUST_CHECK bool layout_from_letters(Arena *arena, ColumnTable table, const char *pattern, Layout *layout,
                                    Error *error);

/* "jobid:.10,name:8|,state": each is 20 wide unless it says otherwise. */
MUST_CHECK bool layout_from_names(Arena *arena, ColumnTable table, const char *list, Layout *layout,
                                  Error *error);

typedef struct {
    void **items;
    size_t count;
} Listing;

typedef struct {
    const Column *column;
    int direction;
} SortKey;

typedef struct {
    SortKey *items;
    size_t count;
} SortKeys;

MUST_CHECK bool sort_keys_parse(Arena *arena, ColumnTable table, const char *text, SortKeys *keys,
                                Error *error);
/* "P,-i": by those columns, with a minus for descending. Equal rows keep their order. */
MUST_CHECK bool listing_sort(Listing rows, ColumnTable table, const char *text, Error *error);

void listing_print(Listing rows, Layout layout, bool with_titles);

/* A report has ruled titles and marks what it cuts with a plus; or it is made for programs to read. */
typedef struct {
    bool no_titles;
    bool parsable, closed; /* `closed` ends each line with a delimiter, too */
    const char *delimiter; /* NULL for "|" */
} ReportStyle;

/* "jobid,name%20,state%-12". A name may be cut short, and then means the first that starts so. */
MUST_CHECK bool layout_for_report(Arena *arena, ColumnTable table, Strings fields, Layout *layout,
                                  Error *error);

void report_print(Listing rows, Layout layout, ReportStyle style);

/* For printing a row at a time. `style` is NULL for a listing that is no report. */
void cell_widen(Cell *cell, const char *value);
void layout_start(Layout layout, bool with_titles, const ReportStyle *style);
/* `values` has one for each cell. */
void layout_print(Layout layout, const char *const *values, const ReportStyle *style);

/* The value of a column that is always empty. */
const char *show_nothing(Arena *arena, const void *row);
