#include "client/columns.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/typed.h"
#include "base/units.h"

#define MAX_WIDTH 4096
#define NAMED_WIDTH 20

static const Column *find_letter(ColumnTable table, char letter, Error *error)
{
    for (size_t i = 0; letter && i < table.count; i++)
        if (table.items[i].letter == letter)
            return &table.items[i];
    return fail_null(error, "there is no field %%%.1s", &letter);
}

/* Blind to case, and to the difference between "-" and "_". */
static bool same_name(const char *known, const char *typed)
{
    for (; *known && (tolower((unsigned char)*known) == tolower((unsigned char)*typed) ||
                      (*known == '_' && *typed == '-'));
         known++)
        typed++;
    return !*known && !*typed;
}

static const Column *find_name(Arena *arena, ColumnTable table, const char *name, Error *error)
{
    Guess guess = {.typed = name};
    for (size_t i = 0; i < table.count; i++) {
        if (same_name(table.items[i].name, name))
            return &table.items[i];
        guess_consider(&guess, table.items[i].name);
    }
    return fail_null(error, "there is no field \"%s\"%s", name, guess_hint(arena, &guess, ""));
}

/* Returns what follows the width. */
static const char *read_width(const char *text, Cell *cell)
{
    cell->to_the_right = *text == '.';
    text += *text == '.' || *text == '-';
    cell->as_widest = *text == '#';
    for (text += cell->as_widest, cell->width = 0; *text >= '0' && *text <= '9'; text++)
        cell->width = MIN(cell->width * 10 + (size_t)(*text - '0'), MAX_WIDTH);
    return text;
}

static const char *every_letter(Arena *arena, ColumnTable table)
{
    Text pattern = text_new(arena);
    for (const char *letter = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"; *letter; letter++)
        if (find_letter(table, *letter, &(Error){0}))
            text_format(&pattern, "%s%%%c", pattern.length ? "|" : "", *letter);
    return pattern.data;
}

bool layout_from_letters(Arena *arena, ColumnTable table, const char *pattern, Layout *layout, Error *error)
{
    *layout = (Layout){0};
    if (strcasecmp(pattern, "%all") == 0)
        pattern = every_letter(arena, table);
    for (const char *at = pattern; *at;) {
        Cell cell = {0};
        size_t plain = strcspn(at, "%");
        if (plain || at[1] == '%') {
            cell.text = copy_bytes(arena, at, plain ?: 1);
            at += plain ?: 2;
        } else {
            at = read_width(at + 1, &cell);
            cell.column = find_letter(table, *at++, error);
            if (!cell.column)
                return false;
        }
        APPEND(arena, layout->cells, layout->count, cell);
    }
    return true;
}

bool layout_from_names(Arena *arena, ColumnTable table, const char *list, Layout *layout, Error *error)
{
    if (strcasecmp(list, "all") == 0)
        return layout_from_letters(arena, table, "%all", layout, error);
    *layout = (Layout){0};
    for (char *rest = copy_text(arena, list); rest;) {
        char *form = strsep(&rest, ",");
        if (!*form)
            continue;
        Cell cell = {.column = find_name(arena, table, trim(strsep(&form, ":")), error),
                     .width = NAMED_WIDTH};
        if (!cell.column)
            return false;
        Cell suffix = {.text = form ? read_width(form, &cell) : ""};
        APPEND(arena, layout->cells, layout->count, cell);
        APPEND(arena, layout->cells, layout->count, suffix);
    }
    return true;
}

typedef struct {
    void *row;
    const char *value;
    size_t place;
} Keyed;

static int by_value(const void *first, const void *second, void *direction)
{
    const Keyed *a = first, *b = second;
    return strverscmp(a->value, b->value) * *(int *)direction ?: COMPARE(a->place, b->place);
}

bool sort_keys_parse(Arena *arena, ColumnTable table, const char *text, SortKeys *keys, Error *error)
{
    Strings names = split(arena, text, ",");
    *keys = (SortKeys){0};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i] + strspn(names.items[i], "+-#");
        const Column *column =
            strlen(name) == 1 ? find_letter(table, *name, error) : find_name(arena, table, name, error);
        if (!column)
            return false;
        APPEND(arena, keys->items, keys->count, (SortKey){column, *names.items[i] == '-' ? -1 : 1});
    }
    return true;
}

bool listing_sort(Listing rows, ColumnTable table, const char *text, Error *error)
{
    SCRATCH(scratch);
    SortKeys keys;
    if (!sort_keys_parse(&scratch, table, text, &keys, error))
        return false;
    Keyed *keyed = arena_allocate(&scratch, rows.count * sizeof *keyed);
    while (keys.count--) {
        SortKey *key = &keys.items[keys.count];
        for (size_t i = 0; i < rows.count; i++)
            keyed[i] = (Keyed){rows.items[i], key->column->value(&scratch, rows.items[i]), i};
        qsort_r(keyed, rows.count, sizeof *keyed, by_value, &key->direction);
        for (size_t i = 0; i < rows.count; i++)
            rows.items[i] = keyed[i].row;
    }
    return true;
}

static void repeat(char character, size_t count)
{
    while (count--)
        putchar_unlocked(character);
}

/* For the few bytes of a cell this is quicker than fwrite. */
static void put(const char *text, size_t most)
{
    for (; most && *text; most--)
        putchar_unlocked(*text++);
}

static void print_cell(const Cell *cell, const char *value, bool may_cut)
{
    size_t bytes, shown = count_characters(value, may_cut && cell->width ? cell->width : SIZE_MAX, &bytes),
                  padding = minus_or_zero(cell->width, shown);
    repeat(' ', cell->to_the_right ? padding : 0);
    put(value, bytes);
    repeat(' ', cell->to_the_right ? 0 : padding);
}

static void print_report_cell(Arena *arena, const Cell *cell, const char *value, bool is_title)
{
    size_t bytes;
    if (!is_title && cell->width && count_characters(value, SIZE_MAX, &bytes) > cell->width) {
        count_characters(value, cell->width - 1, &bytes);
        value = format(arena, "%.*s+", (int)bytes, value);
    }
    print_cell(cell, value, true);
    putchar_unlocked(' ');
}

/* With no values, the titles. */
void layout_print(Layout layout, const char *const *values, const ReportStyle *style)
{
    SCRATCH(scratch);
    for (size_t i = 0; i < layout.count; i++) {
        const Cell *cell = &layout.cells[i];
        const char *value = !cell->column ? cell->text
                            : values      ? printable(&scratch, values[i])
                                          : cell->column->title;
        if (!cell->column)
            put(value, SIZE_MAX);
        else if (!style)
            print_cell(cell, value, !values || cell->column->kind == MAY_CUT);
        else if (style->parsable || style->closed)
            printf("%s%s", value, i + 1 < layout.count || style->closed ? style->delimiter ?: "|" : "");
        else
            print_report_cell(&scratch, cell, value, !values);
    }
    putchar_unlocked('\n');
}

void cell_widen(Cell *cell, const char *value)
{
    size_t bytes, width = count_characters(value, MAX_WIDTH, &bytes);
    cell->width = MAX(cell->width, width);
}

void layout_start(Layout layout, bool with_titles, const ReportStyle *style)
{
    for (size_t i = 0; i < layout.count; i++)
        if (layout.cells[i].as_widest && !style)
            cell_widen(&layout.cells[i], layout.cells[i].column->title);
    if (with_titles)
        layout_print(layout, NULL, style);
    if (!with_titles || !style || style->parsable || style->closed)
        return;
    for (size_t i = 0; i < layout.count; i++) {
        repeat('-', layout.cells[i].width);
        putchar_unlocked(' ');
    }
    putchar_unlocked('\n');
}

static void print_rows(Listing rows, Layout layout, const ReportStyle *style)
{
    for (size_t row = 0; row < rows.count; row++) {
        SCRATCH(scratch);
        const char **values = arena_allocate(&scratch, layout.count * sizeof *values);
        for (size_t i = 0; i < layout.count; i++)
            values[i] =
                layout.cells[i].column ? layout.cells[i].column->value(&scratch, rows.items[row]) : NULL;
        layout_print(layout, values, style);
    }
}

void listing_print(Listing rows, Layout layout, bool with_titles)
{
    for (Cell *cell = layout.cells; cell < layout.cells + layout.count; cell++) {
        SCRATCH(scratch);
        for (size_t i = 0; cell->as_widest && i < rows.count; i++)
            cell_widen(cell, cell->column->value(&scratch, rows.items[i]));
    }
    layout_start(layout, with_titles, NULL);
    print_rows(rows, layout, NULL);
}

void report_print(Listing rows, Layout layout, ReportStyle style)
{
    layout_start(layout, !style.no_titles, &style);
    print_rows(rows, layout, &style);
}

static const Column *find_abbreviated(Arena *arena, ColumnTable table, const char *name, Error *error)
{
    const Column *column = find_name(arena, table, name, error);
    for (size_t i = 0; !column && *name && i < table.count; i++)
        if (strncasecmp(table.items[i].name, name, strlen(name)) == 0)
            column = &table.items[i];
    return column ?: fail_null(error, "Invalid field requested: \"%s\": %s", name, error->message);
}

static void add_to_report(Arena *arena, Layout *layout, const Column *column, const char *width)
{
    Cell cell = {.column = column, .width = (size_t)abs(column->width)};
    if (width)
        read_width(width, &cell);
    cell.to_the_right = width ? *width != '-' : column->width > 0;
    APPEND(arena, layout->cells, layout->count, cell);
}

bool layout_for_report(Arena *arena, ColumnTable table, Strings fields, Layout *layout, Error *error)
{
    *layout = (Layout){0};
    for (size_t f = 0; f < fields.count; f++) {
        char *width = copy_text(arena, fields.items[f]), *name = strsep(&width, "%");
        bool all = strcasecmp(name, "all") == 0;
        const Column *column = all ? table.items : find_abbreviated(arena, table, name, error);
        if (!column)
            return false;
        for (size_t i = 0; i < (all ? table.count : 1); i++)
            add_to_report(arena, layout, column + i, width);
    }
    return true;
}

const char *show_nothing(Arena *arena, const void *row)
{
    return "";
}
