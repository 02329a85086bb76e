/* Strings, lists of strings and a growing buffer, all owned by an arena. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"

char *copy_text(Arena *arena, const char *text);
char *copy_bytes(Arena *arena, const void *bytes, size_t length);
PRINTF_LIKE(2) char *format(Arena *arena, const char *pattern, ...);

static inline bool equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline const char *or_else(const char *text, const char *fallback)
{
    return text && *text ? text : fallback;
}

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *after_prefix(const char *text, const char *prefix);

/* Drops white space from both ends, in place. */
char *trim(char *text);

/* Whether it can name a node, queue, feature or type, and so a file. */
bool is_name(const char *text);

typedef struct {
    char **items;
    size_t count;
} Strings;

/* A repeated string field of a message, as a list. */
#define STRINGS_OF(message, field) ((Strings){(message)->field, (message)->n_##field})
#define SET_STRINGS_OF(message, field, list)                                                                 \
    ((message)->field = (list).items, (message)->n_##field = (list).count)

void strings_add(Arena *arena, Strings *list, const char *text);
bool strings_contain(Strings list, const char *text);
/* As a filter: an empty list lets everything through. */
bool strings_allow(Strings list, const char *text);
char *strings_join(Arena *arena, Strings list, const char *separator);

/* The items with a NULL after them, as execve wants them. */
char **strings_vector(Arena *arena, Strings list);

/* Splits at any of `separators`; pieces are trimmed, and empty ones dropped. */
Strings split(Arena *arena, const char *text, const char *separators);

/* `data` is always a valid string. */
typedef struct {
    Arena *arena;
    char *data;
    size_t length;
} Text;

Text text_new(Arena *arena);
void text_add(Text *text, const char *more);
void text_add_bytes(Text *text, const char *more, size_t length);
PRINTF_LIKE(2) void text_format(Text *text, const char *pattern, ...);
__attribute__((format(printf, 2, 0))) void text_format_list(Text *text, const char *pattern,
                                                            va_list arguments);

/* Adds `separator` unless the text is empty. */
void text_separate(Text *text, const char *separator);
