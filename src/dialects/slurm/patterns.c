#include "dialects/slurm/patterns.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/units.h"

#define MAX_PADDING 10
#define NO_ARRAY_TASK "4294967294"

/* NULL if there is no such field, or no value yet. */
static const char *field_value(Arena *arena, char letter, const Job *job)
{
    const char *id = job->id ? format(arena, "%" PRIu64, job->id) : NULL;
    const struct {
        char letter;
        const char *value;
    } fields[] = {
        {'j', id},
        {'J', id},
        {'A', id},
        {'a', NO_ARRAY_TASK},
        {'%', "%"},
        {'n', "0"},
        {'t', "0"},
        {'s', "batch"},
        {'x', job->request->name},
        {'u', job->owner ? job->owner->user : NULL},
        {'N', job->n_shares ? job->shares[0]->node : NULL},
    };
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (fields[i].letter == letter)
            return fields[i].value;
    return NULL;
}

char *pattern_expand(Arena *arena, const char *pattern, const Job *job)
{
    Text name = text_new(arena);
    bool literal = strchr(pattern, '\\') != NULL; /* one backslash turns every field off */
    for (const char *at = pattern; *at; at++) {
        size_t digits = *at == '%' ? strspn(at + 1, "0123456789") : 0;
        const char *value = *at == '%' && !literal ? field_value(arena, at[1 + digits], job) : NULL;
        if (!value) {
            text_add_bytes(&name, at, *at != '\\');
            continue;
        }
        size_t width =
            digits && strchr("jJAant", at[1 + digits]) ? MIN(strtoul(at + 1, NULL, 10), MAX_PADDING) : 0;
        text_format(&name, "%.*s%s", (int)minus_or_zero(width, strlen(value)), "0000000000", value);
        at += 1 + digits;
    }
    return path_from(arena, job->request->program->directory, name.data);
}
