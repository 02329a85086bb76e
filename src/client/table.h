/* Tables for people. On a terminal they fit its width and have colour, unless NO_COLOR is set. */
#pragma once

#include "base/text.h"

#define MAX_TABLE_COLUMNS 16
#define COLUMN_GAP 2

typedef enum {
    PLAIN,
    HEADING,
    FAINT,
    GOOD,
    WARY,
    BAD,
} Tint;

typedef struct {
    const char *text;
    size_t width;
    Tint tint;
} TableCell;

typedef struct {
    bool to_the_right, may_cut, may_go;
    size_t widest;
    size_t width; /* once it is fitted; 0 if it is left out */
} TableColumn;

typedef struct {
    Arena *arena;
    TableColumn columns[MAX_TABLE_COLUMNS];
    size_t column_count;
    TableCell *cells; /* the titles come first */
    size_t cell_count;
} Table;

/* The titles have commas between them, and may start with marks: ">" aligns to the right; where the room is
 * short, "~" lets the column be cut and "?" lets it be left out. */
Table table_new(Arena *arena, const char *titles);
/* Fills the next cell, row by row. */
PRINTF_LIKE(2) void table_add(Table *table, const char *pattern, ...);
/* Of the latest cell. */
void table_tint(Table *table, Tint tint);
void table_print(Table *table);
/* For a listing of any length: prints the rows so far and clears the arena. Later rows keep their widths. */
void table_flush(Table *table);

/* For drawing it elsewhere: sets the widths, after which a cell comes cut or padded to its column's. */
void table_fit(Table *table, size_t room);
char *table_cell_text(Arena *arena, const Table *table, size_t cell);

/* In columns; SIZE_MAX if it is no terminal. */
size_t terminal_width(int descriptor);
bool colour_is_wanted(void);
/* Made printable, and cut with an ellipsis if it would take more columns. `width` gets what it does take. */
char *fit_text(Arena *arena, const char *text, size_t room, size_t *width);
