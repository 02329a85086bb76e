#include "client/table.h"

#include <stdio.h>

#include "base/typed.h"

Table table_new(Arena *arena, const char *titles)
{
    Table table = {arena, split(arena, titles, ",")};
    for (size_t i = 0; i < table.titles.count; i++)
        table_add(&table, "%s", table.titles.items[i] + (*table.titles.items[i] == '>'));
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
    APPEND(table->arena, table->cells.items, table->cells.count, printable(table->arena, text.data));
}

void table_print(const Table *table)
{
    size_t columns = table->titles.count, bytes,
           *widths = arena_allocate(table->arena, columns * sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % columns] =
            MAX(widths[i % columns], count_characters(table->cells.items[i], SIZE_MAX, &bytes));
    for (size_t i = 0; i < table->cells.count; i++) {
        const char *cell = table->cells.items[i];
        bool is_last = i % columns == columns - 1, to_the_right = *table->titles.items[i % columns] == '>';
        int padding = (int)(widths[i % columns] - count_characters(cell, SIZE_MAX, &bytes));
        printf("%*s%s%*s%s", to_the_right ? padding : 0, "", cell, to_the_right || is_last ? 0 : padding, "",
               is_last ? "\n" : "  ");
    }
}
