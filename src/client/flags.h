/* Options with one dash, read from a table that also makes the help: getopt's letters, or whole words. */
#pragma once

#include "base/options.h"

typedef struct {
    const char *name;  /* after the dash */
    const char *value; /* its placeholder in the help: NULL for none, "[X]" if optional, "X Y" for two words,
                        * "[a|b] X" if one of those words may come first */
    const char *help;  /* NULL leaves it out of the help; for one that is refused, why */
    OptionSetter *set; /* NULL if it is known but refused. It gets several words with a space between them. */
    size_t offset;
} Flag;

typedef struct {
    const Flag *items;
    size_t count;
    enum {
        LETTERS,
        WORDS
    } style;
    size_t target_size;
} FlagTable;

#define FLAG_TABLE(array, style, target)                                                                     \
    {                                                                                                        \
        array, LENGTH(array), style, sizeof(target)                                                          \
    }

/* For the table of a structure that has a `bool help`. */
#define HELP_FLAG(name, type)                                                                                \
    {                                                                                                        \
        name, NULL, "show this help", set_flag, offsetof(type, help)                                         \
    }

typedef struct {
    Strings operands;
    bool after_dashes;  /* they follow "--" */
    bool had_bad_value; /* rather than an unknown option, if it failed */
} FlagsRead;

const Flag *flag_find(const FlagTable *table, const char *name);
/* How many of the words after it are its value. */
size_t flag_arity(const Flag *flag, Strings after);
/* What follows the word's dash, typographic or not; NULL if it is an operand. */
const char *flag_name(const char *word);

/* Applies each to `target`, in order. With `read` NULL, any operand is an error. */
MUST_CHECK bool flags_parse(Arena *arena, const FlagTable *table, Strings words, OptionOrder order,
                            void *target, FlagsRead *read, Error *error);
/* Returns 0, for the command to return. */
int flags_print_help(const char *usage, const FlagTable *table);
