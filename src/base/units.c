#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/text.h"

#define DIGITS "0123456789"

/* Reads digits and moves past them. Too large a number reads as UINT64_MAX. */
static bool take_digits(const char **text, uint64_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return true;
}

bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number, Error *error)
{
    const char *rest = text;
    if (!take_digits(&rest, number) || *rest)
        return fail(error, "\"%s\" is not a whole number", text);
    if (*number < least || *number > most)
        return fail(error, "%s is not between %" PRIu64 " and %" PRIu64, text, least, most);
    return true;
}

bool parse_count(const char *text, uint32_t least, uint32_t most, uint32_t *count, Error *error)
{
    uint64_t number;
    if (!parse_number(text, least, most, &number, error))
        return false;
    *count = (uint32_t)number;
    return true;
}

bool parse_range(const char *text, uint32_t least, uint32_t most, uint32_t *first, uint32_t *last,
                 Error *error)
{
    SCRATCH(scratch);
    char *end = copy_text(&scratch, text);
    char *start = trim(strsep(&end, "-"));
    if (end && (!*start || !*trim(end)))
        return fail(error, "\"%s\" is neither a whole number nor a range such as 2-8", text);
    if (!parse_count(start, least, most, first, error) ||
        !parse_count(end ? trim(end) : start, least, most, last, error))
        return false;
    return *first <= *last || fail(error, "the range %s runs backwards", text);
}

bool parse_size(const char *text, uint64_t *mib, Error *error)
{
    static const struct {
        char letter;
        double mib;
    } units[] = {{'K', 1.0 / 1024}, {'M', 1}, {'G', 1024}, {'T', 1024.0 * 1024}, {'\0', 1}};

    size_t length = strspn(text, DIGITS);
    if (length && text[length] == '.')
        length += 1 + strspn(text + length + 1, DIGITS);
    const char *unit = text + length + strspn(text + length, " ");
    const char *tail = *unit ? unit + 1 : unit;
    bool tail_fits = !*tail || strcasecmp(tail, "B") == 0 || strcasecmp(tail, "iB") == 0;
    for (size_t i = 0; length && tail_fits && i < LENGTH(units); i++) {
        if (toupper((unsigned char)*unit) != units[i].letter)
            continue;
        double exact = strtod(text, NULL) * units[i].mib;
        if (exact > (double)MAX_MEMORY_MIB)
            return fail(error, "%s is more memory than any machine has", text);
        *mib = (uint64_t)exact + ((double)(uint64_t)exact < exact);
        return true;
    }
    return fail(error, "\"%s\" is not a size such as 500M, 4G or 1.5T", text);
}

/* Each form is the characters that follow its numbers, with what each number is worth. */
static const struct {
    const char *marks;
    uint32_t seconds[4];
} duration_forms[] = {
    {"", {60}},
    {":", {60, 1}},
    {"::", {3600, 60, 1}},
    {":::", {86400, 3600, 60, 1}},
    {"-", {86400, 3600}},
    {"-:", {86400, 3600, 60}},
    {"-::", {86400, 3600, 60, 1}},
    {"s", {1}},
    {"m", {60}},
    {"h", {3600}},
    {"d", {86400}},
    {"ms", {60, 1}},
    {"hm", {3600, 60}},
    {"dh", {86400, 3600}},
    {"hms", {3600, 60, 1}},
};

bool parse_duration(const char *text, uint32_t *seconds, Error *error)
{
    if (strcasecmp(text, "unlimited") == 0 || strcasecmp(text, "infinite") == 0 || equal(text, "-1")) {
        *seconds = 0;
        return true;
    }
    uint64_t numbers[4] = {0};
    char marks[5] = {0};
    size_t count = 0;
    const char *rest = text;
    while (count < LENGTH(numbers) && take_digits(&rest, &numbers[count]))
        marks[count++] = (char)(*rest ? tolower((unsigned char)*rest++) : 0);

    for (size_t i = 0; count && !*rest && i < LENGTH(duration_forms); i++) {
        const uint32_t *worth = duration_forms[i].seconds;
        bool same_count = worth[count - 1] && (count == LENGTH(numbers) || !worth[count]);
        if (!same_count || !equal(marks, duration_forms[i].marks))
            continue;
        uint64_t total = 0;
        for (size_t n = 0; n < count; n++)
            total += MIN(numbers[n], MAX_SECONDS + 1) * worth[n];
        if (total > MAX_SECONDS)
            return fail(error, "%s is more than ten years; write \"unlimited\" for no limit", text);
        *seconds = (uint32_t)total;
        return true;
    }
    return fail(error, "\"%s\" is not a time such as 30 (minutes), 1:30:00, 2-12 (days and hours) or 90s",
                text);
}

char *format_size(Arena *arena, uint64_t mib)
{
    const char *unit = "MGT";
    for (; mib && mib % 1024 == 0 && unit[1]; unit++)
        mib /= 1024;
    return format(arena, "%" PRIu64 "%c", mib, *unit);
}

char *format_duration(Arena *arena, uint64_t seconds)
{
    Text text = text_new(arena);
    if (seconds >= 86400)
        text_format(&text, "%" PRIu64 "-", seconds / 86400);
    unsigned rest = (unsigned)(seconds % 86400);
    text_format(&text, "%02u:%02u:%02u", rest / 3600, rest / 60 % 60, rest % 60);
    return text.data;
}

char *format_thousandths(Arena *arena, uint64_t thousandths)
{
    return format(arena, "%.15g", (double)thousandths / WHOLE);
}

bool parse_thousandths(const char *text, uint32_t most, uint64_t *thousandths, Error *error)
{
    const char *point = strchr(text, '.');
    if (!point) {
        bool read = parse_number(text, 0, most, thousandths, error);
        *thousandths *= WHOLE;
        return read;
    }
    SCRATCH(scratch);
    uint64_t whole = 0, rest;
    bool read =
        (point == text ||
         parse_number(copy_bytes(&scratch, text, (size_t)(point - text)), 0, most, &whole, error)) &&
        point[1] && !point[1 + strspn(point + 1, "0123456789")] &&
        parse_number(format(&scratch, "%.3s", format(&scratch, "%s00", point + 1)), 0, WHOLE, &rest, error);
    if (!read)
        return fail(error, "\"%s\" is not a number such as 2 or 0.25", text);
    *thousandths = whole * WHOLE + rest;
    return *thousandths || !strpbrk(text, "123456789") || fail(error, "%s is less than a thousandth", text);
}

char *format_count(Arena *arena, uint64_t count)
{
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + count % 10);
    while (count /= 10);
    return copy_bytes(arena, first, (size_t)(digits + sizeof digits - first));
}
