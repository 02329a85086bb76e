#include "client/columns.h"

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

static const Column *find_name(Arena *arena, ColumnTable table, const char *name, Error *error)
{
    Guess guess = {.typed = name};
    for (size_t i = 0; i < table.count; i++) {
        if (strcasecmp(table.items[i].name, name) == 0)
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

bool layout_from_letters(Arena *arena, ColumnTable table, const char *pattern, Layout *layout, Error *error)
{
    *layout = (Layout){0};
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
    *layout = (Layout){0};
    for (char *rest = copy_text(arena, list); rest;) {
        char *form = strsep(&rest, ",");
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

bool listing_sort(Listing rows, ColumnTable table, const char *keys, Error *error)
{
    SCRATCH(scratch);
    Strings names = split(&scratch, keys, ",");
    Keyed *keyed = arena_allocate(&scratch, rows.count * sizeof *keyed);
    while (names.count--) {
        const char *key = names.items[names.count];
        int direction = *key == '-' ? -1 : 1;
        key += strspn(key, "+-#");
        const Column *column =
            strlen(key) == 1 ? find_letter(table, *key, error) : find_name(&scratch, table, key, error);
        if (!column)
            return false;
        for (size_t i = 0; i < rows.count; i++)
            keyed[i] = (Keyed){rows.items[i], column->value(&scratch, rows.items[i]), i};
        qsort_r(keyed, rows.count, sizeof *keyed, by_value, &direction);
        for (size_t i = 0; i < rows.count; i++)
            rows.items[i] = keyed[i].row;
    }
    return true;
}

/* Counts UTF-8 characters, up to `most`, and says how many bytes those are. */
static size_t count_characters(const char *text, size_t most, size_t *bytes)
{
    size_t count = 0;
    for (*bytes = 0; text[*bytes] && count < most; count++)
        while ((text[++*bytes] & 0xC0) == 0x80)
            continue;
    return count;
}

static void print_cell(const Cell *cell, const char *value, bool may_cut)
{
    size_t bytes, shown = count_characters(value, may_cut && cell->width ? cell->width : SIZE_MAX, &bytes);
    int padding = (int)minus_or_zero(cell->width, shown);
    printf("%*s%.*s%*s", cell->to_the_right ? padding : 0, "", (int)bytes, value,
           cell->to_the_right ? 0 : padding, "");
}

/* With no row, the titles. */
static void print_line(Layout layout, const void *row)
{
    SCRATCH(scratch);
    for (const Cell *cell = layout.cells; cell < layout.cells + layout.count; cell++) {
        if (!cell->column)
            fputs(cell->text, stdout);
        else if (!row)
            print_cell(cell, cell->column->title, true);
        else
            print_cell(cell, printable(&scratch, cell->column->value(&scratch, row)),
                       cell->column->kind == MAY_CUT);
    }
    putchar('\n');
}

void listing_print(Listing rows, Layout layout, bool with_titles)
{
    for (Cell *cell = layout.cells; cell < layout.cells + layout.count; cell++) {
        SCRATCH(scratch);
        for (size_t i = 0, bytes; cell->as_widest && i <= rows.count; i++) {
            const char *value =
                i < rows.count ? cell->column->value(&scratch, rows.items[i]) : cell->column->title;
            size_t width = count_characters(value, MAX_WIDTH, &bytes);
            cell->width = MAX(cell->width, width);
        }
    }
    if (with_titles)
        print_line(layout, NULL);
    for (size_t i = 0; i < rows.count; i++)
        print_line(layout, rows.items[i]);
}
