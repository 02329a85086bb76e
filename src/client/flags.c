#include "client/flags.h"

#include <stdio.h>

#include "base/typed.h"

#define FANCY_SPACE "\u00A0"

typedef struct {
    Arena *arena;
    const FlagTable *table;
    Strings words; /* still to be read */
    void *target;
    FlagsRead *read;
    Error *error;
} Reader;

const Flag *flag_find(const FlagTable *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (equal(table->items[i].name, name))
            return &table->items[i];
    return NULL;
}

const char *flag_name(const char *word)
{
    size_t dash = *word == '-' ? 1 : fancy_dash(word);
    return dash && word[dash] ? word + dash : NULL;
}

size_t flag_arity(const Flag *flag, Strings after)
{
    SCRATCH(scratch);
    if (flag->value && *flag->value == '[' && strchr(flag->value, ' '))
        return 1 + (after.count && strings_contain(split(&scratch, flag->value, "[|]"), after.items[0]));
    if (flag->value && *flag->value == '[')
        return after.count && !flag_name(after.items[0]);
    size_t count = flag->value != NULL;
    for (const char *at = flag->value; at && *at; at++)
        count += *at == ' ';
    return count;
}

static char *take_word(Reader *reader)
{
    reader->words.count--;
    return *reader->words.items++;
}

/* A shell does not split at a web page's non-breaking spaces. */
static void split_at_fancy_spaces(Reader *reader)
{
    const char *word = reader->words.items[0];
    if (strchr(word, ' ') || !strstr(word, FANCY_SPACE))
        return;
    Strings words = split(reader->arena, plain_punctuation(reader->arena, take_word(reader)), " ");
    while (reader->words.count)
        APPEND(reader->arena, words.items, words.count, take_word(reader));
    reader->words = words;
}

/* Nor does it take typographic quotes away. */
static const char *unquoted(Arena *arena, const char *value)
{
    size_t mark = fancy_quote(value), length = strlen(value);
    return mark && length >= 2 * mark && fancy_quote(value + length - mark)
               ? copy_bytes(arena, value + mark, length - 2 * mark)
               : value;
}

static bool apply(Reader *reader, const Flag *flag, const char *joined)
{
    Arena *arena = reader->arena;
    Error *error = reader->error;
    size_t arity = joined ? 0 : flag_arity(flag, reader->words);
    if (!flag->set)
        return fail(error, "option -%s is not supported: %s", flag->name, flag->help);
    if (arity > reader->words.count)
        return fail(error, "option -%s needs a value: -%s %s", flag->name, flag->name, flag->value);
    const char *value = joined;
    while (arity--)
        value = value ? format(arena, "%s %s", value, take_word(reader)) : unquoted(arena, take_word(reader));
    void *field = (char *)reader->target + flag->offset;
    /* Free text keeps its dashes; in a range, a long one can only be a slip. */
    if (flag->set(arena, field, value, error) || (value && !equal(plain_dashes(arena, value), value) &&
                                                  flag->set(arena, field, plain_dashes(arena, value), error)))
        return true;
    reader->read->had_bad_value = true;
    return reader->table->style == LETTERS
               ? fail_within(error, "illegal -%s value", flag->name)
               : fail_within(error, "invalid option argument \"-%s %.200s\"", flag->name, value ?: "");
}

static bool refuse_unknown(Reader *reader, const char *name)
{
    Guess guess = {.typed = name};
    for (size_t i = 0; name[1] && i < reader->table->count; i++)
        if (reader->table->items[i].name[1])
            guess_consider(&guess, reader->table->items[i].name);
    return fail(reader->error, "invalid option argument \"-%.200s\"%s", name,
                guess_hint(reader->arena, &guess, "-"));
}

static bool read_option(Reader *reader, const char *name)
{
    bool is_help = equal(name, "help") || equal(name, "-help"); /* either spelling, in any dialect */
    const Flag *whole = flag_find(reader->table, name)
                            ?: is_help ? flag_find(reader->table, *name == '-' ? "help" : "-help")
                                       : NULL;
    if (whole || reader->table->style == WORDS)
        return whole ? apply(reader, whole, NULL) : refuse_unknown(reader, name);
    for (const char *at = name; *at; at++) {
        const Flag *flag = flag_find(reader->table, (char[]){*at, '\0'});
        if (!flag)
            return refuse_unknown(reader, name);
        if (flag->value)
            return apply(reader, flag, at[1] ? at + 1 : NULL);
        if (!apply(reader, flag, NULL))
            return false;
    }
    return true;
}

bool flags_parse(Arena *arena, const FlagTable *table, Strings words, OptionOrder order, void *target,
                 FlagsRead *read, Error *error)
{
    FlagsRead own;
    Reader reader = {arena, table, words, target, read ?: &own, error};
    *reader.read = (FlagsRead){0};
    for (bool only_operands = false; reader.words.count;) {
        if (!only_operands && flag_name(reader.words.items[0]))
            split_at_fancy_spaces(&reader);
        const char *word = take_word(&reader), *name = only_operands ? NULL : flag_name(word);
        if (!name && !read)
            return fail(error, "unexpected argument \"%.200s\"", word);
        if (!name) {
            strings_add(arena, &read->operands, word);
            only_operands |= order == OPTIONS_FIRST;
        } else if (equal(name, "-")) {
            only_operands = reader.read->after_dashes = true;
        } else if (!read_option(&reader, name)) {
            return false;
        }
    }
    return true;
}

int flags_print_help(const char *usage, const FlagTable *table)
{
    SCRATCH(scratch);
    printf("Usage: %s\n\n", usage);
    for (const Flag *flag = table->items; flag < table->items + table->count; flag++)
        if (flag->help && flag->set)
            printf("  %-28s %s\n", format(&scratch, "-%s %s", flag->name, flag->value ?: ""), flag->help);
    return 0;
}
