#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

#include "base/bounds.h"

char *copy_bytes(Arena *arena, const void *bytes, size_t length)
{
    char *copy = arena_allocate(arena, length + 1);
    return length ? memcpy(copy, bytes, length) : copy;
}

char *copy_text(Arena *arena, const char *text)
{
    return copy_bytes(arena, text, strlen(text));
}

void text_format_list(Text *text, const char *pattern, va_list arguments)
{
    char usual[256];
    va_list again;
    va_copy(again, arguments);
    int needed = vsnprintf(usual, sizeof usual, pattern, again);
    va_end(again);
    if (needed < (int)sizeof usual) {
        text_add_bytes(text, usual, needed > 0 ? (size_t)needed : 0);
        return;
    }
    text->data = arena_grow(text->arena, text->data, text->length + (size_t)needed + 1);
    vsnprintf(text->data + text->length, (size_t)needed + 1, pattern, arguments);
    text->length += (size_t)needed;
}

char *format(Arena *arena, const char *pattern, ...)
{
    Text text = text_new(arena);
    va_list arguments;
    va_start(arguments, pattern);
    text_format_list(&text, pattern, arguments);
    va_end(arguments);
    return text.data;
}

const char *after_prefix(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

bool is_name(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("._-+", text[length])))
        length++;
    return length > 0 && length <= MAX_NAME_LENGTH && !text[length] && !strchr(".-", text[0]);
}

void strings_add(Arena *arena, Strings *list, const char *text)
{
    APPEND(arena, list->items, list->count, copy_text(arena, text));
}

bool strings_contain(Strings list, const char *text)
{
    for (size_t i = 0; i < list.count; i++)
        if (equal(list.items[i], text))
            return true;
    return false;
}

bool strings_allow(Strings list, const char *text)
{
    return !list.count || strings_contain(list, text);
}

char *strings_join(Arena *arena, Strings list, const char *separator)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < list.count; i++) {
        text_add(&text, i ? separator : "");
        text_add(&text, list.items[i]);
    }
    return text.data;
}

char **strings_vector(Arena *arena, Strings list)
{
    char **vector = arena_allocate(arena, (list.count + 1) * sizeof *vector);
    for (size_t i = 0; i < list.count; i++)
        vector[i] = list.items[i];
    return vector;
}

Strings split(Arena *arena, const char *text, const char *separators)
{
    Strings pieces = {0};
    for (char *rest = copy_text(arena, text); rest;) {
        char *piece = trim(strsep(&rest, separators));
        if (*piece)
            APPEND(arena, pieces.items, pieces.count, piece);
    }
    return pieces;
}

Text text_new(Arena *arena)
{
    return (Text){.arena = arena, .data = arena_allocate(arena, 32)};
}

void text_add_bytes(Text *text, const char *more, size_t length)
{
    text->data = arena_grow(text->arena, text->data, text->length + length + 1);
    memcpy(text->data + text->length, more, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(Text *text, const char *more)
{
    text_add_bytes(text, more, strlen(more));
}

void text_format(Text *text, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    text_format_list(text, pattern, arguments);
    va_end(arguments);
}

void text_separate(Text *text, const char *separator)
{
    if (text->length)
        text_add(text, separator);
}
