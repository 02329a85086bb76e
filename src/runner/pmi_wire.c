#include "runner/pmi_wire.h"

#include <stdlib.h>

#define LENGTH_DIGITS 6
#define LONGEST_LINE 65536

static PmiReading read_version_1(struct evbuffer *input, Fields *fields)
{
    char *line = evbuffer_readln(input, NULL, EVBUFFER_EOL_LF);
    if (!line)
        return evbuffer_get_length(input) > LONGEST_LINE ? PMI_GARBLED : PMI_INCOMPLETE;
    fields->entries = split(fields->arena, line, " ");
    free(line);
    return PMI_READ;
}

/* A semicolon in a value is doubled. */
static PmiReading read_version_2(struct evbuffer *input, Fields *fields)
{
    char digits[LENGTH_DIGITS + 1] = {0}, *end;
    if (evbuffer_copyout(input, digits, LENGTH_DIGITS) != LENGTH_DIGITS)
        return PMI_INCOMPLETE;
    long length = strtol(digits, &end, 10);
    if (length <= 0 || end[strspn(end, " ")])
        return PMI_GARBLED;
    if (evbuffer_get_length(input) < LENGTH_DIGITS + (size_t)length)
        return PMI_INCOMPLETE;
    char *text = arena_allocate(fields->arena, (size_t)length + 1);
    insist(evbuffer_drain(input, LENGTH_DIGITS) == 0 &&
           evbuffer_remove(input, text, (size_t)length) == length);
    Text field = text_new(fields->arena);
    for (const char *at = text; *at; at++) {
        if (*at != ';' || at[1] == ';') {
            text_add_bytes(&field, at, 1);
            at += *at == ';';
        } else {
            strings_add(fields->arena, &fields->entries, field.data);
            field = text_new(fields->arena);
        }
    }
    return PMI_READ;
}

PmiReading pmi_read(struct evbuffer *input, int version, Fields *fields)
{
    return (version == 2 ? read_version_2 : read_version_1)(input, fields);
}

void pmi_write(struct evbuffer *output, int version, const Fields *fields)
{
    SCRATCH(scratch);
    if (version != 2) {
        insist(evbuffer_add_printf(output, "%s\n", strings_join(&scratch, fields->entries, " ")) > 0);
        return;
    }
    Text text = text_new(&scratch);
    for (size_t i = 0; i < fields->entries.count; i++) {
        for (const char *at = fields->entries.items[i]; *at; at++)
            text_add_bytes(&text, *at == ';' ? ";;" : at, *at == ';' ? 2 : 1);
        text_add(&text, ";");
    }
    insist(evbuffer_add_printf(output, "%-*zu%s", LENGTH_DIGITS, text.length, text.data) > 0);
}

static size_t run_length(const uint32_t *rank_nodes, size_t from, size_t count)
{
    size_t end = from;
    while (end < count && rank_nodes[end] == rank_nodes[from])
        end++;
    return end - from;
}

/* Every rank is spelled out, since libraries disagree on what a short list means. */
char *pmi_process_mapping(Arena *arena, const uint32_t *rank_nodes, size_t count)
{
    Text text = text_new(arena);
    text_add(&text, "(vector");
    for (size_t rank = 0; rank < count;) {
        uint32_t first = rank_nodes[rank], nodes = 0;
        size_t each = run_length(rank_nodes, rank, count);
        for (;
             rank < count && rank_nodes[rank] == first + nodes && run_length(rank_nodes, rank, count) == each;
             rank += each)
            nodes++;
        text_format(&text, ",(%u,%u,%zu)", first, nodes, each);
    }
    text_add(&text, ")");
    return text.data;
}
