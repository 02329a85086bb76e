/* roster submit: hands a command to sbatch, and a script to the command of its own dialect. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/typed.h"
#include "cli/commands.h"
#include "client/submission.h"
#include "dialects/gridengine/commands.h"
#include "dialects/pbs/commands.h"
#include "dialects/pbs/job_options.h"
#include "dialects/slurm/commands.h"
#include "everyday/asking.h"

static const struct {
    Command *run;
    const char *terse_flag;
} submitters[] = {[EITHER] = {sbatch_main, "--parsable"},
                  [PBS] = {pbs_qsub_main},
                  [GRID_ENGINE] = {ge_qsub_main, "-terse"}};

static bool names_a_shell(Arena *arena, const char *script)
{
    Strings words = split(arena, copy_bytes(arena, script, strcspn(script, "\n")), " \t");
    for (size_t i = 0; i < words.count; i++)
        if (strlen(words.items[i]) >= 2 && equal(strchr(words.items[i], '\0') - 2, "sh"))
            return true;
    return false;
}

/* It stays empty if the operand is no file that could be a script. */
static bool read_operand(Arena *arena, const char *path, Bytes *script, Error *error)
{
    struct stat status;
    *script = bytes_of("");
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > (off_t)MAX_SCRIPT_BYTES ||
        access(path, R_OK) != 0)
        return true;
    return read_script(arena, path, script, error) &&
           (script->len || fail(error, "%s is empty; write the job's commands in it", path));
}

/* A script is copied into the job. A program in another language runs where it is, beside its modules. */
static bool is_script(Arena *arena, const char *path, Bytes script, Side *side)
{
    const char *text = (char *)script.data, *start = text + strspn(text, " \t\r\n");
    if (strlen(text) < script.len && !after_prefix(text, "#!"))
        return false;
    bool is_slurms = after_prefix(text, "#SBATCH") || strstr(text, "\n#SBATCH");
    *side = is_slurms ? EITHER : side_of_script(text) ?: pbs_has_directives(text) ? PBS : EITHER;
    return is_slurms || *side ||
           (after_prefix(start, "#!") && (names_a_shell(arena, start) || access(path, X_OK) != 0));
}

static char *as_shell_words(Arena *arena, Strings words)
{
    Text line = text_new(arena);
    for (size_t i = 0; i < words.count; i++)
        text_format(&line, "%s%s", i ? " " : "", shell_quote(arena, words.items[i]));
    return line.data;
}

static void add_script(Arena *arena, Strings command, Side side, Strings *words)
{
    Strings arguments = {command.items + 1, command.count - 1};
    if (side == PBS && arguments.count) {
        strings_add(arena, words, "-F");
        strings_add(arena, words, as_shell_words(arena, arguments));
    }
    strings_add(arena, words, format(arena, "%s%s", *command.items[0] == '-' ? "./" : "", command.items[0]));
    for (size_t i = 0; side != PBS && i < arguments.count; i++)
        strings_add(arena, words, arguments.items[i]);
}

static void add_command(Arena *arena, const Asked *asking, Strings *words)
{
    const Wishes *wishes = &asking->wishes;
    bool has_many_tasks =
        wishes->tasks > 1 || wishes->nodes.most > 1 || wishes->required_nodes.in_order.count > 1;
    strings_add(arena, words, format(arena, "--job-name=%s", wishes->terms.name));
    if (!wishes->output)
        strings_add(arena, words,
                    wishes->terms.array ? "--output=roster-%A_%a.out" : "--output=roster-%j.out");
    strings_add(arena, words,
                format(arena, "--wrap=exec %s%s", has_many_tasks ? "srun --kill-on-bad-exit -- " : "",
                       as_shell_words(arena, asking->command)));
}

/* Each dialect prints an id in its own way, and each way starts with the number. */
static int submit_through(Arena *arena, Side side, Strings words, bool quiet, Error *error)
{
    char *printed = NULL;
    size_t length;
    FILE *real_output = stdout;
    insist((stdout = open_memstream(&printed, &length)) != NULL);
    int status = submitters[side].run(arena, words, error);
    insist(fclose(stdout) == 0);
    stdout = real_output;
    uint64_t id = isdigit((unsigned char)*printed) ? strtoull(printed, NULL, 10) : 0;
    if (id)
        printf("%" PRIu64 "\n", id);
    else
        fputs(printed, stdout);
    free(printed);
    if (id && !status && !quiet && isatty(STDOUT_FILENO))
        say("queued; `roster jobs %" PRIu64 "` shows it, and `roster logs -f` its output", id);
    /* The cause has been said, unless it is sbatch's last word. */
    bool is_said = side != EITHER || refusal_phrase(error->kind);
    if (status && is_said)
        error_set(error, error->kind, "%s",
                  id ? ""
                     : format(arena, "the job was not queued; %s",
                              advice_on_refusal(error->kind) ?: "put that right, and submit it again"));
    return status && !id ? 1 : status;
}

int submit_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] = "roster submit [OPTION]... COMMAND|SCRIPT [ARGUMENT]...\nQueues a command, "
                                "or a script with the directives "
                                "of Slurm, PBS or Grid Engine, and prints the job's id.";
    Asked asking;
    int status;
    if (!asking_read(arena, FOR_SUBMIT, usage, words, &asking, &status, error))
        return status;
    Side side = EITHER;
    Bytes script;
    if (!read_operand(arena, asking.command.items[0], &script, error))
        return 1;
    bool has_script = is_script(arena, asking.command.items[0], script, &side);
    Strings theirs = {0};
    if (submitters[side].terse_flag)
        strings_add(arena, &theirs, submitters[side].terse_flag);
    if (!asking_translate(arena, &asking, side, &theirs, error))
        return EXIT_USAGE;
    if (has_script)
        add_script(arena, asking.command, side, &theirs);
    else if (asking_take_command(arena, &asking, error))
        add_command(arena, &asking, &theirs);
    else
        return 1;
    return submit_through(arena, side, theirs, asking.wishes.quiet, error);
}
