/* The options with which the listing commands lay out what they print. */
#pragma once

#include "base/options.h"
#include "client/columns.h"

typedef struct {
    const char *letters, *names, *sort;
    bool no_titles, is_long, as_json;
    uint32_t every_s;
} Appearance;

/* clang-format off */
/* For the option table of a structure that has an `Appearance look`. */
#define APPEARANCE_OPTIONS(type, prefix) \
    {"format", 'o', "FORMAT", "columns by letter, as in \"%.10P %N\"", set_letters, offsetof(type, look), prefix "FORMAT"}, \
    {"Format", 'O', "FIELDS", "columns by name, as in partition:10,nodelist", set_names, offsetof(type, look), prefix "FORMAT2"}, \
    {"sort", 'S', "KEYS", "sort by these letters; -X descends", set_text, offsetof(type, look.sort), prefix "SORT"}, \
    {"noheader", 'h', NULL, "print no titles", set_flag, offsetof(type, look.no_titles), NULL}, \
    {"long", 'l', NULL, "print more columns", set_flag, offsetof(type, look.is_long), NULL}, \
    {"json", 0, NULL, "print the records as JSON", set_flag, offsetof(type, look.as_json), NULL}, \
    {"iterate", 'i', "SECONDS", "print again and again", set_period, offsetof(type, look.every_s), NULL}, \
    IGNORED_OPTION("all", 'a', NULL), IGNORED_OPTION("hide", 0, NULL), IGNORED_OPTION("local", 0, NULL), \
    IGNORED_OPTION("federation", 0, NULL), IGNORED_OPTION("noconvert", 0, NULL), IGNORED_OPTION("verbose", 'v', NULL), \
    REFUSED_OPTION("yaml", 0, NULL, "YAML readers can read --json"), CLUSTERS_OPTION

/* For one that has a `ReportStyle style`. */
#define REPORT_OPTIONS(type) \
    {"noheader", 'n', NULL, "print no titles", set_flag, offsetof(type, style.no_titles), NULL}, \
    {"parsable2", 'P', NULL, "join the values with |, uncut", set_flag, offsetof(type, style.parsable), NULL}, \
    {"parsable", 'p', NULL, "the same, with a | at the end", set_flag, offsetof(type, style.closed), NULL}, \
    IGNORED_OPTION("verbose", 'v', NULL)
/* clang-format on */

OptionSetter set_letters, set_names; /* Appearance; each replaces the other */
OptionSetter set_period;             /* uint32_t */
OptionSetter set_fields;             /* Strings, split at commas and spaces; repeats add up */

/* With --iterate, waits until it is time to print again and returns true. */
bool appearance_repeats(const Appearance *look);

/* `usual` is the format, by letter, for when the user gave none. */
MUST_CHECK bool appearance_layout(Arena *arena, const Appearance *look, ColumnTable table, const char *usual,
                                  Layout *layout, Error *error);

/* The line above the titles, if one is due. */
void appearance_date(const Appearance *look);
MUST_CHECK bool appearance_print(const Appearance *look, ColumnTable table, Layout layout, Listing rows,
                                 Error *error);

/* Follows a command's help. */
void print_columns_help(ColumnTable table);
