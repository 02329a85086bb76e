#include "base/hostlist.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "base/units.h"

#define MAX_DIGITS 9
#define MAX_PATTERN_NAME 255

typedef struct {
    Arena *arena;
    Strings *names;
    Error *error;
    char name[MAX_PATTERN_NAME + MAX_DIGITS + 1];
} Expansion;

/* Extends the first `length` bytes of the name in every way that `pattern` allows. */
static bool expand(Expansion *expansion, size_t length, const char *pattern)
{
    Error *error = expansion->error;
    size_t plain = strcspn(pattern, "[]");
    if (length + plain > MAX_PATTERN_NAME)
        return fail(error, "a name is longer than %d characters", MAX_PATTERN_NAME);
    memcpy(expansion->name + length, pattern, plain);
    length += plain;
    expansion->name[length] = '\0';
    if (!pattern[plain]) {
        if (expansion->names->count == MAX_HOSTS)
            return fail(error, "it has more than %d names", MAX_HOSTS);
        strings_add(expansion->arena, expansion->names, expansion->name);
        return true;
    }

    const char *inside = pattern + plain + 1;
    size_t span = strcspn(inside, "[]");
    if (pattern[plain] != '[' || inside[span] != ']')
        return fail(error, "its brackets do not match");
    SCRATCH(scratch);
    Strings ranges = split(&scratch, copy_bytes(&scratch, inside, span), ",");
    for (size_t i = 0; i < ranges.count; i++) {
        uint32_t first, last;
        if (!parse_range(ranges.items[i], 0, 999999999, &first, &last, error))
            return false;
        int width = (int)MIN(strspn(ranges.items[i], "0123456789"), MAX_DIGITS);
        for (uint32_t number = first; number <= last; number++) {
            int digits = snprintf(expansion->name + length, MAX_DIGITS + 1, "%0*u", width, number);
            if (!expand(expansion, length + (size_t)digits, inside + span + 1))
                return false;
        }
    }
    return ranges.count || fail(error, "it has empty brackets");
}

bool hostlist_expand(Arena *arena, const char *list, Strings *names, Error *error)
{
    SCRATCH(scratch);
    Expansion expansion = {.arena = arena, .names = names, .error = error};
    *names = (Strings){0};
    for (const char *start = list, *end = list; *start; start = *end ? ++end : end) {
        for (bool bracketed = false; *end && (bracketed || !strchr(", \t\r\n", *end)); end++)
            bracketed = *end == '[' || (bracketed && *end != ']');
        /* What follows a range is read again for each of its numbers, so it has to be short. */
        const char *range_end = memchr(start, ']', (size_t)(end - start));
        if (range_end && end - range_end > MAX_PATTERN_NAME)
            return fail(error, "bad host list \"%.80s\": too much follows its first range", list);
        if (end > start && !expand(&expansion, 0, copy_bytes(&scratch, start, (size_t)(end - start))))
            return fail_within(error, "bad host list \"%.80s\"", list);
    }
    return true;
}

/* A name as a prefix and the number that ends it. */
typedef struct {
    const char *name;
    size_t prefix;
    size_t digits;
    uint32_t number;
} Numbered;

static Numbered take_apart(const char *name)
{
    Numbered host = {.name = name, .prefix = strlen(name)};
    for (; host.prefix && host.digits < MAX_DIGITS && isdigit((unsigned char)name[host.prefix - 1]);
         host.prefix--)
        host.digits++;
    host.number = (uint32_t)strtoul(name + host.prefix, NULL, 10);
    return host;
}

static bool same_family(Numbered a, Numbered b)
{
    return a.digits && b.digits && a.prefix == b.prefix && strncmp(a.name, b.name, a.prefix) == 0;
}

/* Whether a range that starts at `first` spells its member number `offset` as `host`. */
static bool continues(Numbered first, size_t offset, Numbered host)
{
    bool padded_alike =
        host.digits == first.digits || (host.digits > first.digits && host.name[host.prefix] != '0');
    return same_family(first, host) && host.number == first.number + offset && padded_alike;
}

char *hostlist_format(Arena *arena, Strings names)
{
    Text text = text_new(arena);
    for (size_t start = 0, end; start < names.count; start = end) {
        Numbered family = take_apart(names.items[start]);
        for (end = start + 1; end < names.count && same_family(family, take_apart(names.items[end]));)
            end++;
        text_separate(&text, ",");
        if (end == start + 1) {
            text_add(&text, family.name);
            continue;
        }
        text_add_bytes(&text, family.name, family.prefix);
        for (size_t first = start, next; first < end; first = next) {
            Numbered low = take_apart(names.items[first]);
            for (next = first + 1; next < end && continues(low, next - first, take_apart(names.items[next]));)
                next++;
            text_format(&text, "%c%s", first == start ? '[' : ',', low.name + low.prefix);
            if (next > first + 1)
                text_format(&text, "-%s", names.items[next - 1] + low.prefix);
        }
        text_add(&text, "]");
    }
    return text.data;
}

int host_compare(const char *a, const char *b)
{
    return strverscmp(a, b);
}

static int compare_names(const void *a, const void *b)
{
    return host_compare(*(char *const *)a, *(char *const *)b);
}

void hostlist_sort(Strings *names)
{
    if (!names->count)
        return;
    qsort(names->items, names->count, sizeof *names->items, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < names->count; i++)
        if (!equal(names->items[i], names->items[kept - 1]))
            names->items[kept++] = names->items[i];
    names->count = kept;
}

size_t hostlist_position(Strings sorted, const char *name)
{
    char **found =
        sorted.count ? bsearch(&name, sorted.items, sorted.count, sizeof *sorted.items, compare_names) : NULL;
    return found ? (size_t)(found - sorted.items) : sorted.count;
}

bool hostlist_has(Strings sorted, const char *name)
{
    return hostlist_position(sorted, name) < sorted.count;
}

bool hostlist_set(Arena *arena, const char *list, Strings *names, Error *error)
{
    if (!hostlist_expand(arena, list, names, error))
        return false;
    hostlist_sort(names);
    return true;
}
