#include "dialects/slurm/assignments.h"

#include <strings.h>

#include "base/typed.h"

bool abbreviates(const char *typed, const char *word)
{
    size_t length = strcspn(typed, "=");
    return length && strncasecmp(typed, word, length) == 0;
}

static const Option *find_key(Arena *arena, OptionTable table, const char *word, Error *error)
{
    const Option *found = NULL;
    Guess guess = {.typed = copy_bytes(arena, word, strcspn(word, "="))};
    Strings names = {0};
    for (size_t i = 0; i < table.count; i++) {
        const Option *option = &table.items[i];
        if (strcasecmp(option->name, guess.typed) == 0 || (!found && abbreviates(word, option->name)))
            found = option;
        guess_consider(&guess, option->name);
        strings_add(arena, &names, option->name);
    }
    return found
               ?: fail_null(error, "Invalid input: %s%s", word,
                            or_else(guess_hint(arena, &guess, ""), format(arena, "; the keys here are %s",
                                                                          strings_join(arena, names, ", "))));
}

bool assignments_read(Arena *arena, OptionTable table, Strings words, Choices *choices, Error *error)
{
    for (size_t i = 0; i < words.count; i++) {
        const Option *option = find_key(arena, table, words.items[i], error);
        const char *value = strchr(words.items[i], '=');
        if (!option || (!value && i + 1 == words.count))
            return option && fail(error, "Invalid input: %s needs a value", words.items[i]);
        APPEND(arena, choices->items, choices->count,
               (Choice){option, value ? value + 1 : words.items[++i], NULL});
    }
    return true;
}

bool assignments_parse(Arena *arena, OptionTable table, Strings words, void *target, Error *error)
{
    Choices choices = {0};
    if (!assignments_read(arena, table, words, &choices, error))
        return false;
    for (const Choice *choice = choices.items; choice && choice < choices.items + choices.count; choice++)
        if (!choice->option->set(arena, (char *)target + choice->option->offset, choice->value, error))
            return fail_within(error, "Invalid %s value", choice->option->name);
    return true;
}
