/* Text as people really save, paste and mistype it, and as it is safe to show them. */
#pragma once

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"

/* Drops a byte-order mark and, if the first line ends in CR or CRLF, turns such ends into LF, in
 * place. A script with Unix line ends keeps every byte, so it may carry a binary payload. */
MUST_CHECK bool tidy_text_file(Bytes *contents, Error *error);

/* The length of the typographic dash, or quotation mark, that `text` starts with, or 0. */
size_t fancy_dash(const char *text);
size_t fancy_quote(const char *text);

char *plain_dashes(Arena *arena, const char *text);

/* Makes typographic quotes and spaces plain, and drops zero-width marks. An apostrophe inside a word stays.
 */
char *plain_punctuation(Arena *arena, const char *text);

/* Splits a line as a shell would, with quotes and a # comment but without any expansion. */
MUST_CHECK bool split_words(Arena *arena, const char *line, Strings *words, Error *error);

/* Finds the known word that a mistyped one is closest to. */
typedef struct {
    const char *typed;
    const char *best;
    size_t distance;
} Guess;

void guess_consider(Guess *guess, const char *known);

/* "; did you mean PREFIXword?", or "" when nothing came close. */
const char *guess_hint(Arena *arena, const Guess *guess, const char *prefix);

/* Each byte of a control character, and each that is not UTF-8, becomes "?", so that one user's text cannot
 * drive another's terminal or break the program that reads a listing. */
char *printable(Arena *arena, const char *text);

/* A job's name as part of a path: with "_" for whatever would make it a directory, an option or unprintable.
 */
char *as_file_name(Arena *arena, const char *text);

/* For a report that may be split at "|" and opened in a spreadsheet: it stays one field, and is no formula.
 */
char *as_report_field(Arena *arena, const char *text);

char *shell_quote(Arena *arena, const char *text);
/* Counts UTF-8 characters, up to `most`, and says how many bytes those are. */
size_t count_characters(const char *text, size_t most, size_t *bytes);
