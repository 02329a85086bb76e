#include "dialects/slurm/multi_prog.h"

#include "base/bounds.h"
#include "base/typed.h"
#include "base/units.h"
#include "client/submission.h"

#define UNASSIGNED UINT32_MAX

typedef struct {
    uint32_t first, last;
} Ranks;

typedef struct ProgramLine {
    Ranks *ranks; /* none for all that are left */
    size_t rank_count;
    Strings command;
} ProgramLine;

static bool read_line(Arena *arena, const char *text, Strings arguments, MultiProg *programs, Error *error)
{
    Strings words;
    if (!split_words(arena, plain_punctuation(arena, text), &words, error))
        return false;
    if (words.count < 2)
        return !words.count || fail(error, "ranks %s have no command", words.items[0]);
    ProgramLine line = {0};
    for (size_t i = 1; i < words.count + arguments.count; i++)
        strings_add(arena, &line.command,
                    i < words.count ? words.items[i] : arguments.items[i - words.count]);
    Strings ranges = split(arena, equal(words.items[0], "*") ? "" : words.items[0], ",");
    for (size_t i = 0; i < ranges.count; i++) {
        Ranks ranks;
        if (!parse_range(ranges.items[i], 0, MAX_STEP_TASKS - 1, &ranks.first, &ranks.last, error))
            return fail(error, "a line starts with ranks, as in 0,2-5 or *, but %s", error->message);
        APPEND(arena, line.ranks, line.rank_count, ranks);
        programs->tasks = MAX(programs->tasks, ranks.last + 1);
    }
    APPEND(arena, programs->lines, programs->line_count, line);
    return true;
}

bool multi_prog_read(Arena *arena, const char *path, Strings arguments, MultiProg *programs, Error *error)
{
    Bytes contents;
    *programs = (MultiProg){.path = path};
    if (!read_script(arena, path, &contents, error))
        return false;
    char *rest = (char *)contents.data;
    for (size_t number = 1; rest; number++)
        if (!read_line(arena, strsep(&rest, "\n"), arguments, programs, error))
            return fail_within(error, "%s:%zu", path, number);
    for (size_t i = 0; i < programs->line_count; i++)
        programs->tasks = programs->lines[i].rank_count ? programs->tasks : 0;
    return programs->line_count || fail(error, "%s names no program", path);
}

static void assign(Arena *arena, const ProgramLine *line, uint32_t rank, uint32_t offset, Brief *brief)
{
    CommandLine *command = NEW(arena, command_line);
    for (size_t i = 0; i < line->command.count; i++) {
        Text word = text_new(arena);
        for (const char *at = line->command.items[i]; *at; at++) {
            if (*at == '%' && (at[1] == 't' || at[1] == 'o'))
                text_format(&word, "%u", *++at == 't' ? rank : offset);
            else
                text_add_bytes(&word, at, 1);
        }
        ADD(arena, command, words, word.data);
    }
    if (!brief->n_commands || !message_equal(&command->base, &brief->commands[brief->n_commands - 1]->base))
        ADD(arena, brief, commands, command);
    brief->rank_commands[rank] = (uint32_t)brief->n_commands - 1;
}

bool multi_prog_assign(Arena *arena, const MultiProg *programs, Brief *brief, Error *error)
{
    uint32_t tasks = (uint32_t)brief->n_rank_nodes;
    for (uint32_t rank = 0; rank < tasks; rank++)
        ADD(arena, brief, rank_commands, UNASSIGNED);
    for (const ProgramLine *line = programs->lines; line < programs->lines + programs->line_count; line++) {
        uint32_t offset = 0;
        for (size_t i = 0; i < MAX(line->rank_count, 1); i++) {
            Ranks ranks = line->rank_count ? line->ranks[i] : (Ranks){0, tasks - 1};
            if (ranks.last >= tasks)
                return fail(error, "%s names rank %u, but the step has %u task%s", programs->path, ranks.last,
                            tasks, plural(tasks));
            for (uint32_t rank = ranks.first; rank <= ranks.last; rank++) {
                if (brief->rank_commands[rank] == UNASSIGNED)
                    assign(arena, line, rank, offset++, brief);
                else if (line->rank_count)
                    return fail(error, "%s names rank %u twice", programs->path, rank);
            }
        }
    }
    for (uint32_t rank = 0; rank < tasks; rank++)
        if (brief->rank_commands[rank] == UNASSIGNED)
            return fail(error, "%s has no command for rank %u", programs->path, rank);
    return true;
}
