/* Command-line options, read from a table that also makes the help.
 *
 * Reading and applying are separate steps, so that a command can apply a script's directives, then
 * variables, then its command line, whatever order it found them in. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* `field` is the target plus the option's offset. `value` is NULL if there is none. */
typedef bool OptionSetter(Arena *arena, void *field, const char *value, Error *error);

typedef struct {
    const char *name;
    char letter;
    const char *value; /* its placeholder in the help; NULL for a flag; "[=X]" if optional */
    const char *help;  /* NULL leaves it out of the help; for one that is not honoured, why not */
    OptionSetter *set; /* NULL for an option that is known but refused */
    size_t offset;
    const char *variable; /* an environment variable that sets it too */
} Option;

typedef struct {
    const Option *items;
    size_t count;
} OptionTable;

#define OPTION_TABLE(array) ((OptionTable){array, LENGTH(array)})

typedef struct {
    const Option *option;
    const char *value;
    const char *origin; /* such as "job.sh:3"; NULL for the command line */
} Choice;

typedef struct {
    Choice *items;
    size_t count;
} Choices;

typedef enum {
    OPTIONS_FIRST,
    OPTIONS_ANYWHERE
} OptionOrder;

/* Adds to `choices`, and puts the other words in `operands`. Long names may be abbreviated. */
MUST_CHECK bool options_read(Arena *arena, OptionTable table, Strings words, OptionOrder order,
                             Choices *choices, Strings *operands, Error *error);

Choices options_from_environment(Arena *arena, OptionTable table);

MUST_CHECK bool options_apply(Arena *arena, Choices choices, void *target, Error *error);

/* The variables, then the words. With `operands` NULL, any operand is an error. */
MUST_CHECK bool options_parse(Arena *arena, OptionTable table, Strings words, void *target, Strings *operands,
                              Error *error);

void options_print_help(const char *usage, OptionTable table);

OptionSetter set_flag;        /* bool */
OptionSetter set_text;        /* const char * */
OptionSetter set_text_or_all; /* the same; "*" with no value */
OptionSetter set_list;        /* Strings, from a comma-separated value; repeats add up */
OptionSetter set_past_moment; /* Millis */
OptionSetter set_nothing;     /* for hints that cannot change the result */
OptionSetter set_unheeded;    /* for those that a user would miss, and is warned of */

bool option_is_honoured(const Option *option);

#define IGNORED_OPTION(name, letter, value)                                                                  \
    {                                                                                                        \
        name, letter, value, NULL, set_nothing, 0, NULL                                                      \
    }
#define REFUSED_OPTION(name, letter, value, why)                                                             \
    {                                                                                                        \
        name, letter, value, why, NULL, 0, NULL                                                              \
    }
