#include "base/typed.h"

#include <ctype.h>

#include "base/bounds.h"

#define BYTE_ORDER_MARK "\uFEFF"

bool tidy_text_file(Bytes *contents, Error *error)
{
    char *text = (char *)contents->data;
    if (after_prefix(text, "\xFF\xFE") || after_prefix(text, "\xFE\xFF"))
        return fail(error, "it is saved as UTF-16; save it as UTF-8");
    size_t from = after_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    bool foreign_ends = text[strcspn(text, "\r\n")] == '\r';
    size_t to = 0;
    for (; from < contents->len; from++) {
        if (!foreign_ends || text[from] != '\r')
            text[to++] = text[from];
        else if (text[from + 1] != '\n' && text[from + 1] != '\r')
            text[to++] = '\n';
    }
    text[to] = '\0';
    contents->len = to;
    return true;
}

size_t fancy_dash(const char *text)
{
    static const char *const dashes[] = {"\u2010", "\u2011", "\u2012", "\u2013",
                                         "\u2014", "\u2015", "\u2212"};
    for (size_t i = 0; i < LENGTH(dashes); i++)
        if (after_prefix(text, dashes[i]))
            return strlen(dashes[i]);
    return 0;
}

size_t fancy_quote(const char *text)
{
    static const char *const quotes[] = {"\u201C", "\u201D", "\u201E", "\u2018", "\u2019"};
    for (size_t i = 0; i < LENGTH(quotes); i++)
        if (after_prefix(text, quotes[i]))
            return strlen(quotes[i]);
    return 0;
}

char *plain_dashes(Arena *arena, const char *text)
{
    Text plain = text_new(arena);
    for (; *text; text += MAX(fancy_dash(text), 1))
        text_add_bytes(&plain, fancy_dash(text) ? "-" : text, 1);
    return plain.data;
}

char *plain_punctuation(Arena *arena, const char *text)
{
    static const struct {
        const char *fancy, *plain;
    } marks[] = {
        {"\u201C", "\""}, {"\u201D", "\""}, {"\u201E", "\""},      {"\u2018", "'"},
        {"\u2019", "'"},  {"\u00A0", " "},  {"\u202F", " "},       {"\u2009", " "},
        {"\u3000", " "},  {"\u200B", ""},   {BYTE_ORDER_MARK, ""},
    };
    Text plain = text_new(arena);
    while (*text) {
        bool is_apostrophe = after_prefix(text, "\u2019") && plain.length &&
                             isalpha((unsigned char)plain.data[plain.length - 1]) &&
                             isalpha((unsigned char)text[strlen("\u2019")]);
        size_t i = (unsigned char)*text < 0x80 || is_apostrophe ? LENGTH(marks) : 0;
        while (i < LENGTH(marks) && !after_prefix(text, marks[i].fancy))
            i++;
        if (i < LENGTH(marks)) {
            text_add(&plain, marks[i].plain);
            text += strlen(marks[i].fancy);
        } else {
            text_add_bytes(&plain, text++, 1);
        }
    }
    return plain.data;
}

bool split_words(Arena *arena, const char *line, Strings *words, Error *error)
{
    *words = (Strings){0};
    for (const char *at = line;;) {
        while (isspace((unsigned char)*at))
            at++;
        if (!*at || *at == '#')
            return true;
        Text word = text_new(arena);
        char quote = '\0';
        for (; *at && (quote || (!isspace((unsigned char)*at) && *at != '#')); at++) {
            if (*at == quote)
                quote = '\0';
            else if (!quote && (*at == '"' || *at == '\''))
                quote = *at;
            else
                text_add_bytes(&word, *at == '\\' && quote != '\'' && at[1] ? ++at : at, 1);
        }
        if (quote)
            return fail(error, "a closing %c is missing", quote);
        APPEND(arena, words->items, words->count, word.data);
    }
}

/* Levenshtein's, blind to case. Both are at most MAX_NAME_LENGTH long. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    size_t row[MAX_NAME_LENGTH + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            size_t shifted = MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = MIN(replaced, shifted);
        }
    }
    return row[length];
}

void guess_consider(Guess *guess, const char *known)
{
    size_t length = strlen(guess->typed);
    if (length > MAX_NAME_LENGTH || strlen(known) > MAX_NAME_LENGTH)
        return;
    size_t distance = edit_distance(guess->typed, known);
    if (distance <= (length < 4 ? 1U : 2U) && (!guess->best || distance < guess->distance)) {
        guess->best = known;
        guess->distance = distance;
    }
}

const char *guess_hint(Arena *arena, const Guess *guess, const char *prefix)
{
    return guess->best ? format(arena, "; did you mean %s%s?", prefix, guess->best) : "";
}

/* The length of the UTF-8 character that `text` starts with; 0 if it is malformed or not to be shown. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    static const struct {
        uint32_t first, last;
    } unshown[] = {
        {0, 0x1F},
        {0x7F, 0x9F}, /* controls */
        {0x2028, 0x202E},
        {0x2066, 0x2069}, /* they break the line, or turn the rest of it round */
        {0xD800, 0xDFFF},
        {0xFFFE, 0xFFFF}, /* no characters, and forbidden in XML */
        {0x110000, UINT32_MAX},
    };
    size_t length = *text < 0x80 ? 1 : *text < 0xC0 ? 0 : *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
    uint32_t code = length == 1 ? *text : *text & 0xFFU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    for (size_t i = 0; i < LENGTH(unshown); i++)
        if (code >= unshown[i].first && code <= unshown[i].last)
            return 0;
    return code >= least[length] ? length : 0;
}

static char *mask_unprintable(Arena *arena, const char *text, char mask)
{
    char *copy = copy_text(arena, text);
    for (char *at = copy; *at;) {
        size_t length = *at >= ' ' && *at <= '~' ? 1 : printable_length((unsigned char *)at);
        if (!length)
            *at = mask;
        at += MAX(length, 1);
    }
    return copy;
}

char *printable(Arena *arena, const char *text)
{
    return mask_unprintable(arena, text, '?');
}

char *as_file_name(Arena *arena, const char *text)
{
    char *name = mask_unprintable(arena, text, '_');
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    if (*name == '-' || equal(name, ".") || equal(name, ".."))
        *name = '_';
    return name;
}

char *as_report_field(Arena *arena, const char *text)
{
    char *field = format(arena, "%s%s", *text && strchr("=+-@\"", *text) ? "'" : "", text);
    for (char *bar = field; (bar = strchr(bar, '|'));)
        *bar = '?';
    return field;
}

char *shell_quote(Arena *arena, const char *text)
{
    Text quoted = text_new(arena);
    text_add(&quoted, "'");
    for (; *text; text++)
        text_add_bytes(&quoted, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    text_add(&quoted, "'");
    return quoted.data;
}

size_t count_characters(const char *text, size_t most, size_t *bytes)
{
    size_t count = 0;
    for (*bytes = 0; text[*bytes] && count < most; count++)
        while ((text[++*bytes] & 0xC0) == 0x80)
            continue;
    return count;
}
