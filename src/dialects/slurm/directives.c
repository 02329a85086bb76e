#include "dialects/slurm/directives.h"

#include "base/typed.h"
#include "dialects/slurm/foreign.h"

#define MAX_WARNINGS 10

static const struct {
    const char *prefix;
    Translator *translate;
} kinds[] = {{"#SBATCH", NULL}, {"#SLURM", NULL}, {"#PBS", from_pbs}, {"#BSUB", from_lsf}};

typedef struct {
    Arena *arena;
    OptionTable table;
    ScriptText script;
    bool foreign; /* which of the two kinds it reads */
    Choices *choices;
    Strings *warnings;
    size_t line;
} Reader;

static void warn(const Reader *reader, const char *message)
{
    if (reader->warnings->count < MAX_WARNINGS)
        strings_add(reader->arena, reader->warnings,
                    format(reader->arena, "%s:%zu: %s", reader->script.name, reader->line, message));
}

static bool take_directive(const Reader *reader, const char *text, Translator *translate, Error *error)
{
    Arena *arena = reader->arena;
    Strings words, unknown = {0}, strays;
    if (!split_words(arena, text, &words, error))
        return false;
    words = translate ? translate(arena, words, &unknown) : words;
    if (unknown.count)
        warn(reader,
             format(arena, "sbatch ignores %s in this directive", strings_join(arena, unknown, ", ")));
    size_t first = reader->choices->count;
    if (!options_read(arena, reader->table, words, OPTIONS_FIRST, reader->choices, &strays, error))
        return false;
    for (size_t i = first; i < reader->choices->count; i++)
        reader->choices->items[i].origin = format(arena, "%s:%zu", reader->script.name, reader->line);
    if (strays.count && (equal(strays.items[0], "hetjob") || equal(strays.items[0], "packjob")))
        return fail(error, "heterogeneous jobs are not supported; submit the parts as jobs of their own");
    return !strays.count ||
           fail(error, "Invalid directive found in batch script: %s (a value with spaces needs quotes)",
                strays.items[0]);
}

/* A late directive may be part of a here-document, so it cannot be taken; but its writer should know. */
static bool read_comment(const Reader *reader, const char *line, bool after_commands, Error *error)
{
    const char *comment = line + strspn(line, " \t");
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        const char *rest = after_prefix(comment, kinds[i].prefix);
        if (!rest || reader->foreign != (kinds[i].translate != NULL) ||
            (*rest && !strchr(" \t-", *rest) && !fancy_dash(rest)))
            continue;
        if (comment == line && !after_commands)
            return take_directive(reader, rest, kinds[i].translate, error);
        warn(reader, after_commands ? "this directive comes after the first command, so it is ignored"
                                    : "this directive is indented, so it is ignored");
    }
    return true;
}

static bool read_directives(Reader reader, Error *error)
{
    bool after_commands = false;
    for (const char *start = reader.script.text; *start;) {
        SCRATCH(scratch);
        size_t length = strcspn(start, "\n");
        const char *line = plain_punctuation(&scratch, copy_bytes(&scratch, start, length));
        char first = line[strspn(line, " \t\r")];
        reader.line++;
        after_commands |= first && first != '#';
        if (first == '#' && !read_comment(&reader, line, after_commands, error))
            return fail_within(error, "%s:%zu", reader.script.name, reader.line);
        start += length + (start[length] != '\0');
    }
    return true;
}

bool directives_gather(Arena *arena, ScriptText script, const Choices above[2], Wishes *wishes,
                       Strings *warnings, Error *error)
{
    Choices layers[] = {{0}, {0}, above[0], above[1]};
    Reader reader = {.arena = arena,
                     .table = sbatch_options(arena),
                     .script = script,
                     .choices = &layers[1],
                     .warnings = warnings};
    if (!read_directives(reader, error) ||
        !wishes_gather(arena, layers, LENGTH(layers), wishes, &(Strings){0}, error))
        return false;
    reader.foreign = true;
    reader.choices = &layers[0];
    return (wishes->ignore_foreign || read_directives(reader, error)) &&
           wishes_gather(arena, layers, LENGTH(layers), wishes, warnings, error);
}

Request *slurm_read_script(Arena *arena, const char *name, const char *text, Strings *warnings, Error *error)
{
    Wishes wishes;
    bool read = directives_gather(arena, (ScriptText){name, text}, (Choices[2]){0}, &wishes, warnings, error);
    return read ? wishes_to_request(arena, &wishes, warnings, error) : NULL;
}
