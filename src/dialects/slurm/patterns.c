#include "dialects/slurm/patterns.h"

#include <stdlib.h>

#include "base/indexes.h"
#include "base/typed.h"
#include "base/units.h"

#define MAX_PADDING 10
#define NO_ARRAY_TASK "4294967294"

/* NULL if there is no such field, or no value yet. */
static const char *field_value(Arena *arena, char letter, const TaskView *task)
{
    const Job *job = task->job;
    const Step *step = task->step;
    const Indexes *tasks = job->request->array;
    const char *id = job->id ? format(arena, "%" PRIu64, job->id) : NULL;
    const struct {
        char letter;
        const char *value;
    } fields[] = {
        {'j', id},
        {'J', step ? format(arena, "%s.%u", id, step->id) : id},
        {'A', job->array ? format(arena, "%" PRIu64, job->array->id) : id},
        {'a', !tasks                             ? NO_ARRAY_TASK
              : job->id && indexes_is_one(tasks) ? format(arena, "%u", indexes_first(tasks))
                                                 : NULL},
        {'%', "%"},
        {'n', format(arena, "%u", task->node)},
        {'t', format(arena, "%u", task->rank)},
        {'s', step ? format(arena, "%u", step->id) : "batch"},
        {'x', letter == 'x' ? as_file_name(arena, job->request->name) : NULL},
        {'u', job->owner ? job->owner->user : NULL},
        {'N', job->n_shares ? job->shares[step ? step->shares[task->node]->share : 0]->node : NULL},
    };
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (fields[i].letter == letter)
            return fields[i].value;
    return NULL;
}

char *pattern_expand(Arena *arena, const char *pattern, const TaskView *task)
{
    Text name = text_new(arena);
    bool literal = strchr(pattern, '\\') != NULL; /* one backslash turns every field off */
    for (const char *at = pattern; *at; at++) {
        size_t digits = *at == '%' ? strspn(at + 1, "0123456789") : 0;
        const char *value = *at == '%' && !literal ? field_value(arena, at[1 + digits], task) : NULL;
        if (!value) {
            text_add_bytes(&name, at, *at != '\\');
            continue;
        }
        size_t width =
            digits && strchr("jJAant", at[1 + digits]) ? MIN(strtoul(at + 1, NULL, 10), MAX_PADDING) : 0;
        text_format(&name, "%.*s%s", (int)minus_or_zero(width, strlen(value)), "0000000000", value);
        at += 1 + digits;
    }
    return name.data;
}

bool pattern_is_for_tasks(const char *pattern)
{
    for (const char *at = strchr(pattern, '\\') ? "" : pattern; (at = strchr(at, '%')); at += *at != '\0') {
        at += 1 + strspn(at + 1, "0123456789");
        if (*at && strchr("tnN", *at))
            return true;
    }
    return false;
}
