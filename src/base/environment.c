#include "base/environment.h"

#include <stdarg.h>
#include <unistd.h>

Environment environment_unpack(Arena *arena, Bytes packed)
{
    Environment environment = {.arena = arena};
    char *text = copy_bytes(arena, packed.data, packed.len);
    for (size_t at = 0; at < packed.len; at += strlen(text + at) + 1)
        if (strchr(text + at, '='))
            APPEND(arena, environment.entries.items, environment.entries.count, text + at);
    return environment;
}

Bytes environment_pack(const Environment *environment)
{
    Text text = text_new(environment->arena);
    for (size_t i = 0; i < environment->entries.count; i++)
        text_add_bytes(&text, environment->entries.items[i], strlen(environment->entries.items[i]) + 1);
    return (Bytes){text.length, (uint8_t *)text.data};
}

Environment environment_current(Arena *arena)
{
    Environment environment = {.arena = arena};
    for (char **entry = environ; *entry; entry++)
        APPEND(arena, environment.entries.items, environment.entries.count, *entry);
    return environment;
}

const char *environment_get(const Environment *environment, const char *name)
{
    for (size_t i = 0; i < environment->entries.count; i++) {
        const char *rest = after_prefix(environment->entries.items[i], name);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}

static void drop(Environment *environment, const char *start, size_t length)
{
    Strings *entries = &environment->entries;
    size_t kept = 0;
    for (size_t i = 0; i < entries->count; i++)
        if (strncmp(entries->items[i], start, length) != 0)
            entries->items[kept++] = entries->items[i];
    entries->count = kept;
}

void environment_unset(Environment *environment, const char *name)
{
    size_t length = strcspn(name, "*");
    drop(environment, name[length] ? name : format(environment->arena, "%s=", name), length + !name[length]);
}

void environment_put(Environment *environment, const char *entry)
{
    drop(environment, entry, strcspn(entry, "=") + 1);
    strings_add(environment->arena, &environment->entries, entry);
}

void environment_set(Environment *environment, const char *name, const char *pattern, ...)
{
    SCRATCH(scratch);
    Text entry = text_new(&scratch);
    text_format(&entry, "%s=", name);
    va_list arguments;
    va_start(arguments, pattern);
    text_format_list(&entry, pattern, arguments);
    va_end(arguments);
    environment_put(environment, entry.data);
}

void environment_apply(Environment *environment, const Setting *settings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (settings[i].value)
            environment_set(environment, settings[i].name, "%s", settings[i].value);
        else
            environment_unset(environment, settings[i].name);
    }
}

/* Where one name starts another, as HOST does HOSTNAME, the longer is meant. */
char *expand_names(Arena *arena, const char *text, const Setting *settings, size_t count)
{
    Text expanded = text_new(arena);
    while (*text) {
        const char *value = NULL, *next = text + 1;
        bool is_braced = text[1] == '{';
        for (size_t i = 0; *text == '$' && i < count; i++) {
            const char *rest =
                settings[i].value ? after_prefix(text + 1 + is_braced, settings[i].name) : NULL;
            if (rest && rest >= next && (!is_braced || *rest == '}')) {
                value = settings[i].value;
                next = rest + is_braced;
            }
        }
        text_add_bytes(&expanded, value ?: text, value ? strlen(value) : 1);
        text = next;
    }
    return expanded.data;
}
