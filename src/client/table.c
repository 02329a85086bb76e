#include "client/table.h"

#include <assert.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#define ELLIPSIS "\u2026"
#define USUAL_TERMINAL_WIDTH 80
/* Columns are cut to the first before any is left out, and to the second after. */
#define READABLE_WIDTH 20
#define LEAST_WIDTH 4

size_t terminal_width(int descriptor)
{
    struct winsize size;
    return ioctl(descriptor, TIOCGWINSZ, &size) != 0 ? SIZE_MAX : size.ws_col ?: USUAL_TERMINAL_WIDTH;
}

bool colour_is_wanted(void)
{
    return isatty(STDOUT_FILENO) && !or_else(getenv("NO_COLOR"), NULL) &&
           !equal(getenv("TERM") ?: "", "dumb");
}

char *fit_text(Arena *arena, const char *text, size_t room, size_t *width)
{
    static locale_t unicode;
    unicode = unicode ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(unicode);
    Text fitted = text_new(arena);
    size_t cut_length = 0, cut_width = 0;
    *width = 0;
    for (size_t left = strlen(text), length; left && *width <= room; text += length, left -= length) {
        wchar_t letter;
        length = mbrtowc(&letter, text, left, &(mbstate_t){0});
        int columns = length <= left ? wcwidth(letter) : -1;
        length = length <= left ? length : 1;
        text_add_bytes(&fitted, columns < 0 ? "?" : text, columns < 0 ? 1 : length);
        *width += (size_t)abs(columns);
        if (*width < room) {
            cut_length = fitted.length;
            cut_width = *width;
        }
    }
    uselocale(before);
    if (*width <= room)
        return fitted.data;
    *width = room ? cut_width + 1 : 0;
    return format(arena, "%.*s%s", (int)cut_length, fitted.data, room ? ELLIPSIS : "");
}

Table table_new(Arena *arena, const char *titles)
{
    Strings list = split(arena, titles, ",");
    assert(list.count && list.count <= MAX_TABLE_COLUMNS);
    Table table = {.arena = arena, .column_count = list.count};
    for (size_t i = 0; i < list.count; i++) {
        const char *title = list.items[i];
        size_t marks = strspn(title, ">~?");
        table.columns[i] =
            (TableColumn){memchr(title, '>', marks), memchr(title, '~', marks), memchr(title, '?', marks)};
        table_add(&table, "%s", title + marks);
        table_tint(&table, HEADING);
    }
    return table;
}

void table_add(Table *table, const char *pattern, ...)
{
    SCRATCH(scratch);
    Text text = text_new(&scratch);
    va_list arguments;
    va_start(arguments, pattern);
    text_format_list(&text, pattern, arguments);
    va_end(arguments);
    TableCell cell = {0};
    cell.text = copy_text(table->arena, fit_text(&scratch, text.data, SIZE_MAX, &cell.width));
    TableColumn *column = &table->columns[table->cell_count % table->column_count];
    column->widest = MAX(column->widest, cell.width);
    APPEND(table->arena, table->cells, table->cell_count, cell);
}

void table_tint(Table *table, Tint tint)
{
    table->cells[table->cell_count - 1].tint = tint;
}

/* Returns the width of a row, if those that may be cut are no wider than `most`. */
static size_t cut_columns(Table *table, size_t most)
{
    size_t total = 0;
    for (TableColumn *column = table->columns; column < table->columns + table->column_count; column++) {
        if (!column->width)
            continue;
        column->width = column->may_cut ? MIN(column->widest, most) : column->widest;
        total += column->width + (total ? COLUMN_GAP : 0);
    }
    return total;
}

void table_fit(Table *table, size_t room)
{
    for (size_t i = 0; i < table->column_count; i++)
        table->columns[i].width = table->columns[i].widest;
    if (cut_columns(table, SIZE_MAX) <= room)
        return;
    for (size_t i = table->column_count; i-- && cut_columns(table, READABLE_WIDTH) > room;)
        if (table->columns[i].may_go)
            table->columns[i].width = 0;
    for (size_t most = MAX(room, LEAST_WIDTH); cut_columns(table, most) > room && most > LEAST_WIDTH;)
        most--;
}

char *table_cell_text(Arena *arena, const Table *table, size_t cell)
{
    const TableColumn *column = &table->columns[cell % table->column_count];
    size_t width = table->cells[cell].width;
    const char *text = table->cells[cell].text;
    if (width > column->width)
        text = fit_text(arena, text, column->width, &width);
    int padding = (int)(column->width - width);
    return format(arena, "%*s%s%*s", column->to_the_right ? padding : 0, "", text,
                  column->to_the_right ? 0 : padding, "");
}

static void print_row(const Table *table, size_t first_cell, bool in_colour)
{
    static const char *const codes[] = {
        [HEADING] = "1", [FAINT] = "2", [GOOD] = "32", [WARY] = "33", [BAD] = "31"};
    SCRATCH(scratch);
    Text line = text_new(&scratch);
    size_t owed = 0; /* spaces, which are written only if something follows them */
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].width)
            continue;
        const char *text = table_cell_text(&scratch, table, first_cell + i);
        const char *code = in_colour ? codes[table->cells[first_cell + i].tint] : NULL;
        size_t length = strlen(text);
        while (length && text[length - 1] == ' ')
            length--;
        if (length)
            text_format(&line, "%*s%s%.*s%s", (int)owed, "", code ? format(&scratch, "\033[%sm", code) : "",
                        (int)length, text, code ? "\033[0m" : "");
        owed = (length ? 0 : owed) + strlen(text + length) + COLUMN_GAP;
    }
    puts(line.data);
}

void table_print(Table *table)
{
    bool in_colour = colour_is_wanted();
    table_fit(table, terminal_width(STDOUT_FILENO));
    for (size_t cell = 0; cell + table->column_count <= table->cell_count; cell += table->column_count)
        print_row(table, cell, in_colour);
}

void table_flush(Table *table)
{
    table_print(table);
    arena_clear(table->arena);
    table->cells = NULL;
    table->cell_count = 0;
}
