/* The options with which squeue and sinfo lay out what they print. */
#pragma once

#include "base/options.h"
#include "client/columns.h"

typedef struct {
    const char *letters, *names, *sort;
    bool no_titles, is_long;
} Appearance;

/* For the option table of a structure that has an `Appearance look`. */
#define APPEARANCE_OPTIONS(type, prefix)                                                                       \
    {"format",       'o',                                                                                      \
     "FORMAT",       "columns by letter, as in \"%.10P %N\"",                                                  \
     set_letters,    offsetof(type, look),                                                                     \
     prefix "FORMAT"},                                                                                         \
        {"Format",        'O',                                                                                 \
         "FIELDS",        "columns by name, as in partition:10,nodelist",                                      \
         set_names,       offsetof(type, look),                                                                \
         prefix "FORMAT2"},                                                                                    \
        {"sort",       'S', "KEYS", "sort by these letters; -X descends", set_text, offsetof(type, look.sort), \
         prefix "SORT"},                                                                                       \
        {"noheader", 'h', NULL, "print no titles", set_flag, offsetof(type, look.no_titles), NULL},            \
    {                                                                                                          \
        "long", 'l', NULL, "print more columns", set_flag, offsetof(type, look.is_long), NULL                  \
    }

OptionSetter set_letters, set_names; /* Appearance; each replaces the other */

/* `usual` is the format, by letter, for when the user gave none. */
MUST_CHECK bool appearance_layout(Arena *arena, const Appearance *look, ColumnTable table, const char *usual,
                                  Layout *layout, Error *error);

MUST_CHECK bool appearance_print(const Appearance *look, ColumnTable table, Layout layout, Listing rows,
                                 Error *error);

/* Follows a command's help. */
void print_columns_help(ColumnTable table);
