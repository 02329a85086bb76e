#include "replay/rows.h"

#include <stdlib.h>
#include <strings.h>

#include "base/file.h"
#include "base/typed.h"
#include "replay/trace.h"

#define MAX_ROW_BYTES 65536

typedef bool LineHandler(Arena *arena, char *line, void *context, Error *error);

static bool read_lines(const char *path, LineHandler *handle, void *context, Error *error)
{
    SCRATCH(file);
    Bytes contents;
    if (!read_file(&file, path, MAX_TRACE_BYTES, &contents, error))
        return false;
    if (after_prefix((char *)contents.data, "\x1f\x8b"))
        return fail(error, "%s is compressed; unpack it with gunzip", path);
    if (!tidy_text_file(&contents, error) ||
        (strlen((char *)contents.data) != contents.len && !fail(error, "it is not a text file")))
        return fail_within(error, "%s", path);
    size_t number = 0;
    for (char *rest = (char *)contents.data; rest;) {
        SCRATCH(scratch);
        char *line = strsep(&rest, "\n");
        number++;
        if (strlen(line) > MAX_ROW_BYTES)
            return fail(error, "%s:%zu: a row can have at most %d bytes", path, number, MAX_ROW_BYTES);
        line = plain_punctuation(&scratch, line);
        if (line[strspn(line, " \t\r,;")] && !handle(&scratch, line, context, error))
            return fail_within(error, "%s:%zu", path, number);
    }
    return true;
}

typedef struct {
    RowHandler *handle;
    void *context;
    Strings wanted;
    size_t *places; /* of those among a row's fields */
    size_t title_count;
    char separator;
} Reading;

static bool take_spaced(Arena *arena, char *line, void *context, Error *error)
{
    const Reading *reading = context;
    return strchr(";#", *trim(line)) || reading->handle(split(arena, line, " \t\r"), reading->context, error);
}

bool read_spaced_rows(const char *path, RowHandler *handle, void *context, Error *error)
{
    return read_lines(path, take_spaced, &(Reading){handle, context}, error);
}

static Strings csv_fields(Arena *arena, char *line, char separator)
{
    Strings fields = {0};
    bool quoted = false;
    for (char *from = line, *to = line, *start = line;; from++) {
        if (*from == '"' && !(quoted && from[1] == '"')) {
            quoted = !quoted;
        } else if (*from && (quoted || *from != separator)) {
            from += *from == '"';
            *to++ = *from;
        } else {
            bool is_last = !*from;
            *to++ = '\0';
            APPEND(arena, fields.items, fields.count, trim(start));
            if (is_last)
                return fields;
            start = to;
        }
    }
}

static bool take_titles(Arena *arena, char *line, Reading *reading, Error *error)
{
    reading->separator = line[strcspn(line, ",;\t")];
    Strings titles = csv_fields(arena, line, reading->separator);
    reading->title_count = titles.count;
    for (size_t w = 0; w < reading->wanted.count; w++) {
        const char *name = reading->wanted.items[w];
        size_t at = 0;
        while (at < titles.count && strcasecmp(titles.items[at], name + (*name == '?')) != 0)
            at++;
        if (at == titles.count && *name != '?')
            return fail(error, "the first row has no column called %s", name);
        reading->places[w] = at;
    }
    return true;
}

static bool take_csv(Arena *arena, char *line, void *context, Error *error)
{
    Reading *reading = context;
    if (!reading->title_count)
        return take_titles(arena, line, reading, error);
    Strings fields = csv_fields(arena, line, reading->separator), chosen = {0};
    if (fields.count != reading->title_count)
        return fail(error, "it has %zu field%s, and the first row %zu", fields.count, plural(fields.count),
                    reading->title_count);
    for (size_t w = 0; w < reading->wanted.count; w++)
        APPEND(arena, chosen.items, chosen.count,
               reading->places[w] < fields.count ? fields.items[reading->places[w]] : "");
    return reading->handle(chosen, reading->context, error);
}

bool read_csv_rows(const char *path, const char *columns, RowHandler *handle, void *context, Error *error)
{
    SCRATCH(scratch);
    Reading reading = {handle, context, split(&scratch, columns, ",")};
    reading.places = arena_allocate(&scratch, reading.wanted.count * sizeof *reading.places);
    return read_lines(path, take_csv, &reading, error);
}

bool field_number(const char *text, const char *what, double least, double most, double *number, Error *error)
{
    char *end;
    *number = strtod(text, &end);
    if (!*text || *end || strpbrk(text, "xXnN"))
        return fail(error, "its %s, \"%.40s\", is not a number%s", what, text,
                    strchr(text, ',') ? "; write it with a decimal point and no commas" : "");
    return (*number >= least && *number <= most) ||
           fail(error, "its %s, %.40s, is not from %.0f to %.0f", what, text, least, most);
}
