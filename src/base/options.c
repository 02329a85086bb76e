#include "base/options.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/moments.h"
#include "base/system.h"
#include "base/typed.h"

typedef struct {
    Arena *arena;
    OptionTable table;
    Strings words;
    size_t next;
    Choices *choices;
    Error *error;
} Reader;

static bool needs_value(const Option *option)
{
    return option->value && !after_prefix(option->value, "[=");
}

static const Option *find_long(Reader *reader, const char *name)
{
    const Option *found = NULL;
    Text candidates = text_new(reader->arena);
    size_t matches = 0;
    Guess guess = {.typed = name};
    for (size_t i = 0; i < reader->table.count; i++) {
        const Option *option = &reader->table.items[i];
        if (equal(option->name, name))
            return option;
        if (*name && after_prefix(option->name, name)) {
            text_format(&candidates, " '--%s'", option->name);
            found = option;
            matches++;
        }
    }
    if (matches > 1)
        return fail_null(reader->error, "option '--%s' is ambiguous; possibilities:%s", name,
                         candidates.data);
    if (found)
        return found;
    for (size_t i = 0; i < reader->table.count; i++)
        guess_consider(&guess, reader->table.items[i].name);
    return fail_null(reader->error, "unrecognized option '--%s'%s", name,
                     guess_hint(reader->arena, &guess, "--"));
}

static bool refuse_option(const Option *option, Error *error)
{
    return fail(error, "option '--%s' is not supported%s%s", option->name, option->help ? ": " : "",
                option->help ?: "");
}

/* A shell does not split at a web page's non-breaking spaces. */
static void split_at_fancy_spaces(Reader *reader)
{
    Strings words = reader->words;
    const char *word = words.items[reader->next];
    if (strchr(word, ' ') || !strstr(word, "\u00A0"))
        return;
    Strings mended = {0};
    for (const char *space; (space = strstr(word, "\u00A0")); word = space + strlen("\u00A0"))
        if (space > word)
            strings_add(reader->arena, &mended, copy_bytes(reader->arena, word, (size_t)(space - word)));
    if (*word || !mended.count)
        strings_add(reader->arena, &mended, word);
    for (size_t i = reader->next + 1; i < words.count; i++)
        APPEND(reader->arena, mended.items, mended.count, words.items[i]);
    reader->words = mended;
    reader->next = 0;
}

/* A shell passes typographic quotes on, and splits what is between them. */
static bool rejoin_quoted(Reader *reader, const char **value)
{
    size_t mark = fancy_quote(*value);
    if (!mark || (strchr(*value, ' ') && !fancy_quote(*value + strlen(*value) - mark)))
        return true;
    Text joined = text_new(reader->arena);
    text_add(&joined, *value + mark);
    while (joined.length < mark || !fancy_quote(joined.data + joined.length - mark)) {
        if (reader->next == reader->words.count)
            return fail(reader->error, "the quotation that starts %s is not closed", *value);
        split_at_fancy_spaces(reader);
        text_format(&joined, " %s", reader->words.items[reader->next++]);
    }
    *value = copy_bytes(reader->arena, joined.data, joined.length - mark);
    return true;
}

static bool choose(Reader *reader, const Option *option, const char *value)
{
    if (!option->set)
        return refuse_option(option, reader->error);
    if (value && !option->value)
        return fail(reader->error, "option '--%s' takes no value", option->name);
    if (!value && needs_value(option)) {
        if (reader->next == reader->words.count)
            return fail(reader->error, "option '--%s' needs a value", option->name);
        value = reader->words.items[reader->next++];
        if (equal(value, "="))
            return fail(reader->error, "write --%s=%s without spaces around the \"=\"", option->name,
                        option->value);
    }
    if (value && !rejoin_quoted(reader, &value))
        return false;
    APPEND(reader->arena, reader->choices->items, reader->choices->count, (Choice){option, value, NULL});
    return true;
}

static bool read_long(Reader *reader, const char *word)
{
    char *value = copy_text(reader->arena, word);
    const Option *option = find_long(reader, strsep(&value, "="));
    return option && choose(reader, option, value);
}

static bool read_letters(Reader *reader, const char *letters)
{
    for (; *letters; letters++) {
        const Option *option = NULL;
        for (size_t i = 0; i < reader->table.count; i++)
            if (reader->table.items[i].letter == *letters)
                option = &reader->table.items[i];
        if (!option)
            return fail(reader->error, "unrecognized option '-%s'", letters);
        if (option->value)
            return choose(reader, option, letters[1] ? letters + 1 : NULL);
        if (!choose(reader, option, NULL))
            return false;
    }
    return true;
}

/* Web pages and word processors turn both "-" and "--" into one long dash, so its name decides. */
static const char *with_plain_dashes(Reader *reader, const char *word)
{
    const char *rest = word;
    size_t dashes = 0;
    for (; dashes < 2 && (*rest == '-' || fancy_dash(rest)); dashes++)
        rest += *rest == '-' ? 1 : fancy_dash(rest);
    if (!dashes || (dashes == 1 && *word == '-'))
        return word;
    Text name = text_new(reader->arena);
    for (; *rest && *rest != '='; rest += MAX(fancy_dash(rest), 1))
        text_add_bytes(&name, fancy_dash(rest) ? "-" : rest, 1);
    for (size_t i = 0; name.length > 1 && i < reader->table.count; i++)
        if (*rest || after_prefix(reader->table.items[i].name, name.data))
            dashes = 2;
    return format(reader->arena, "%s%s%s", dashes == 2 ? "--" : "-", name.data, rest);
}

bool options_read(Arena *arena, OptionTable table, Strings words, OptionOrder order, Choices *choices,
                  Strings *operands, Error *error)
{
    Reader reader = {.arena = arena, .table = table, .words = words, .choices = choices, .error = error};
    *operands = (Strings){0};
    for (bool only_operands = false; reader.next < reader.words.count;) {
        const char *next = reader.words.items[reader.next];
        if (!only_operands && (*next == '-' || fancy_dash(next)))
            split_at_fancy_spaces(&reader);
        const char *typed = reader.words.items[reader.next++];
        const char *word = only_operands ? typed : with_plain_dashes(&reader, typed);
        if (only_operands || word[0] != '-' || !word[1]) {
            strings_add(arena, operands, typed);
            only_operands |= order == OPTIONS_FIRST;
        } else if (equal(word, "--")) {
            only_operands = true;
        } else if (!(word[1] == '-' ? read_long(&reader, word + 2) : read_letters(&reader, word + 1))) {
            return false;
        }
    }
    return true;
}

Choices options_from_environment(Arena *arena, OptionTable table)
{
    Choices choices = {0};
    for (size_t i = 0; i < table.count; i++) {
        const Option *option = &table.items[i];
        const char *value = option->variable ? getenv(option->variable) : NULL;
        if (!value || (needs_value(option) && !*value))
            continue;
        if (!needs_value(option) && (equal(value, "0") || equal(value, "no")))
            continue;
        APPEND(arena, choices.items, choices.count,
               (Choice){option, needs_value(option) ? value : NULL, option->variable});
    }
    return choices;
}

static bool apply(Arena *arena, const Choice *choice, void *target, Error *error)
{
    const Option *option = choice->option;
    if (!option->set)
        return refuse_option(option, error);
    void *field = (char *)target + option->offset;
    const char *value = choice->value, *plain = value ? plain_dashes(arena, value) : NULL;
    /* Free text keeps its dashes; in a range or a time, a long one can only be a slip. */
    return option->set(arena, field, value, error) ||
           (value && !equal(plain, value) && option->set(arena, field, plain, error)) ||
           fail_within(error, "Invalid --%s specification", option->name);
}

bool options_apply(Arena *arena, Choices choices, void *target, Error *error)
{
    for (size_t i = 0; i < choices.count; i++)
        if (!apply(arena, &choices.items[i], target, error))
            return choices.items[i].origin && fail_within(error, "%s", choices.items[i].origin);
    return true;
}

bool options_parse(Arena *arena, OptionTable table, Strings words, void *target, Strings *operands,
                   Error *error)
{
    Choices choices = options_from_environment(arena, table);
    Strings others;
    if (!options_read(arena, table, words, OPTIONS_ANYWHERE, &choices, &others, error))
        return false;
    if (operands)
        *operands = others;
    else if (others.count)
        return fail(error, "unexpected argument \"%s\"", others.items[0]);
    return options_apply(arena, choices, target, error);
}

void options_print_help(const char *usage, OptionTable table)
{
    SCRATCH(scratch);
    printf("Usage: %s\n\n", usage);
    for (size_t i = 0; i < table.count; i++) {
        const Option *option = &table.items[i];
        if (!option->help || !option_is_honoured(option))
            continue;
        Text form = text_new(&scratch);
        text_add(&form, option->letter ? format(&scratch, "-%c, ", option->letter) : "    ");
        text_format(&form, "--%s%s%s", option->name, needs_value(option) ? "=" : "",
                    or_else(option->value, ""));
        printf("  %-32s %s\n", form.data, option->help);
    }
}

bool set_flag(Arena *arena, void *field, const char *value, Error *error)
{
    *(bool *)field = true;
    return true;
}

bool set_text(Arena *arena, void *field, const char *value, Error *error)
{
    *(const char **)field = value;
    return true;
}

bool set_text_or_all(Arena *arena, void *field, const char *value, Error *error)
{
    *(const char **)field = value ?: "*";
    return true;
}

bool set_list(Arena *arena, void *field, const char *value, Error *error)
{
    Strings pieces = split(arena, value, ",");
    for (size_t i = 0; i < pieces.count; i++)
        strings_add(arena, field, pieces.items[i]);
    return pieces.count || fail(error, "the list is empty");
}

bool set_nothing(Arena *arena, void *field, const char *value, Error *error)
{
    return true;
}

bool set_unheeded(Arena *arena, void *field, const char *value, Error *error)
{
    return true;
}

bool option_is_honoured(const Option *option)
{
    return option->set && option->set != set_nothing && option->set != set_unheeded;
}

bool set_past_moment(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_moment(value, wall_clock(), LOOKING_BACK, field, error);
}
