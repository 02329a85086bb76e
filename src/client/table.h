/* Tables for people: each column as wide as its widest value. */
#pragma once

#include "base/text.h"

typedef struct {
    Arena *arena;
    Strings titles; /* one that starts with ">" is a column of numbers, aligned to the right */
    Strings cells;
} Table;

/* The titles have commas between them. */
Table table_new(Arena *arena, const char *titles);
/* Fills the next cell, row by row. */
PRINTF_LIKE(2) void table_add(Table *table, const char *pattern, ...);
void table_print(const Table *table);
