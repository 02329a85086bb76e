#include "everyday/asking.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/request.h"
#include "cli/commands.h"

typedef struct {
    const char *name;
    char letter;
    const char *value, *help;
    const char *slurm_name;
    bool only_for_submit;
    const char *qsub_flag; /* for a script of PBS or Grid Engine; NULL if its directives must say */
} Wording;

/* clang-format off */
static const Wording wordings[] = {
    {"gpus", 'g', "[TYPE:]N", "GPUs on each node: 2, a100:2, or 0.25 for a part of one", "gpus-per-node"},
    {"gpu-memory", 0, "SIZE", "a part of a GPU with this much memory; with -g, the least that each has", "gpu-memory"},
    {"cpus", 'c', "N", "CPUs for each task", "cpus-per-task"},
    {"memory", 'm', "SIZE", "memory on each node, as in 16G", "mem"},
    {"time", 't', "TIME", "stop it after 90s, 1h30m, MINUTES or H:M:S; short jobs start sooner", "time", false, "-l"},
    {"nodes", 'N', "N", "use this many nodes, and start the command on each", "nodes"},
    {"tasks", 'n', "N", "start the command this many times in all, as for MPI", "ntasks"},
    {"on", 0, "NODES", "use these nodes", "nodelist"},
    {"feature", 0, "FEATURES", "only nodes with a, a&b or a|b", "constraint"},
    {"queue", 'q', "QUEUE", "run in this queue", "partition", false, "-q"},
    {"account", 'A', "NAME", "charge this account", "account", false, "-A"},
    {"name", 0, "NAME", "name the job", "job-name", false, "-N"},
    {"after", 0, "JOBS", "start once those jobs have completed", "dependency"},
    {"array", 'a', "INDEXES[%N]", "run once for each of 0-9 or 1,5, at most N at once; each has $SLURM_ARRAY_TASK_ID", "array", true},
    {"output", 'o', "FILE", "write its output there; %j is the job's id", "output", true, "-o"},
    {"quiet", 'Q', NULL, "show no progress and no hints", "quiet"},
    {"help", 'h', NULL, "show this help", "help"},
};
/* clang-format on */

static const Wording *wording_of(const Choice *choice)
{
    const Wording *wording = wordings;
    while (!equal(wording->name, choice->option->name))
        wording++;
    return wording;
}

static OptionTable options_for(Arena *arena, Purpose purpose)
{
    OptionTable slurms = sbatch_options(arena);
    Option *options = NULL;
    size_t count = 0;
    for (const Wording *wording = wordings; wording < wordings + LENGTH(wordings); wording++) {
        if (wording->only_for_submit && purpose != FOR_SUBMIT)
            continue;
        const Option *same = slurms.items;
        for (; !equal(same->name, wording->slurm_name); same++)
            assert(same + 1 < slurms.items + slurms.count);
        APPEND(
            arena, options, count,
            (Option){wording->name, wording->letter, wording->value, wording->help, same->set, same->offset});
    }
    return (OptionTable){options, count};
}

bool asking_read(Arena *arena, Purpose purpose, const char *usage, Strings words, Asked *asking, int *status,
                 Error *error)
{
    const char *command = purpose == FOR_RUN ? "run" : "submit";
    OptionTable table = options_for(arena, purpose);
    *asking = (Asked){.wishes.terms = REQUEST__INIT};
    *status = EXIT_USAGE;
    bool read = options_read(arena, table, words, OPTIONS_FIRST, &asking->choices, &asking->command, error);
    for (Choice *choice = asking->choices.items; choice < asking->choices.items + asking->choices.count;
         choice++)
        if (equal(choice->option->name, "after"))
            choice->value =
                format(arena, "afterok:%s", strings_join(arena, split(arena, choice->value, ", "), ":"));
    if (!read || !options_apply(arena, asking->choices, &asking->wishes, error))
        return fail(error, "%s; see `roster %s --help`", error->message, command);
    if (asking->wishes.about.help) {
        options_print_help(usage, table);
        *status = 0;
        return false;
    }
    return (asking->command.count && *asking->command.items[0]) ||
           fail(error, "name a command, as in `roster %s -g 1 python train.py`", command);
}

static bool translate_for_qsub(Arena *arena, const Asked *asking, const Choice *choice, Side side,
                               Strings *words, Error *error)
{
    const Wording *wording = wording_of(choice);
    uint32_t limit = asking->wishes.terms.time_limit_s;
    if (!wording->qsub_flag || (equal(wording->name, "time") && limit == LONGEST_ALLOWED))
        return fail(error,
                    "--%s does not go with a %s script; write it in the script's directives, or use qsub",
                    wording->name, side == PBS ? "PBS" : "Grid Engine");
    strings_add(arena, words, wording->qsub_flag);
    strings_add(arena, words,
                equal(wording->name, "time")
                    ? format(arena, "%s=%u", side == PBS ? "walltime" : "h_rt", limit)
                    : choice->value);
    return true;
}

bool asking_translate(Arena *arena, const Asked *asking, Side side, Strings *words, Error *error)
{
    for (size_t i = 0; i < asking->choices.count; i++) {
        const Choice *choice = &asking->choices.items[i];
        if (choice->value && side == EITHER)
            strings_add(arena, words,
                        format(arena, "--%s=%s", wording_of(choice)->slurm_name, choice->value));
        else if (choice->value && !translate_for_qsub(arena, asking, choice, side, words, error))
            return false;
    }
    return true;
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool is_on_path(Arena *arena, const char *name)
{
    Strings directories = split(arena, getenv("PATH") ?: "", ":");
    for (size_t i = 0; i < directories.count; i++)
        if (is_program(path_from(arena, directories.items[i], name)))
            return true;
    return false;
}

/* The nodes may have programs that this machine lacks, so only what looks like a file of the user's must be
 * here. */
static bool find_program(Arena *arena, char **name, Error *error)
{
    const char *dot = strrchr(*name, '.');
    if (strchr(*name, '/') ? is_program(*name) : is_on_path(arena, *name))
        return true;
    if (is_program(*name)) {
        *name = format(arena, "./%s", *name);
        return true;
    }
    if (file_exists(*name))
        return fail(error,
                    "%s cannot be run; put its interpreter first, as in `%s %s`, or make it executable",
                    *name, dot && equal(dot, ".py") ? "python" : "bash", *name);
    if (**name != '/' && (strchr(*name, '/') || (dot && isalpha((unsigned char)dot[1]))))
        return fail(error, "there is no file %s; check its name, or give its full path on the nodes", *name);
    say("warning: there is no %s on this machine; the job will fail unless its nodes have it", *name);
    return true;
}

/* "python train.py" is better called "train.py". */
static char *name_for(Arena *arena, Strings command)
{
    static const char interpreters[] = "python bash sh zsh perl julia Rscript torchrun";
    char *program = basename(command.items[0]);
    bool interprets = strings_contain(split(arena, interpreters, " "),
                                      copy_bytes(arena, program, strcspn(program, "0123456789.")));
    for (size_t i = 1; interprets && i < command.count; i++)
        if (*command.items[i] != '-' && strchr(command.items[i], '.') && file_exists(command.items[i]))
            return basename(command.items[i]);
    return program;
}

bool asking_take_command(Arena *arena, Asked *asking, Error *error)
{
    Strings *command = &asking->command, spelt = *command;
    char *first = command->items[0];
    if (command->count == 1 && strchr(trim(copy_text(arena, first)), ' ') && !file_exists(first)) {
        spelt = split(arena, first, " \t\n");
        *command = split(arena, "/bin/sh -c", " ");
        strings_add(arena, command, first);
    } else if (!find_program(arena, &command->items[0], error)) {
        return false;
    }
    asking->wishes.terms.name = (char *)or_else(asking->wishes.terms.name, name_for(arena, spelt));
    return true;
}

const char *advice_on_refusal(Refusal refusal)
{
    static const char see_hardware[] = "ask for less, or for another kind; `roster gpus` shows what there is",
                      see_settings[] = "`roster config show` has the names and limits that are set";
    static const char *const advice[] = {
        [REFUSAL__NEVER_FITS] = see_hardware,
        [REFUSAL__NO_SUCH_RESOURCE] = see_hardware,
        [REFUSAL__NO_SUCH_NODE] = "`roster gpus` lists the nodes",
        [REFUSAL__NO_SUCH_QUEUE] = see_settings,
        [REFUSAL__NO_SUCH_FEATURE] = see_settings,
        [REFUSAL__NO_SUCH_LICENCE] = see_settings,
        [REFUSAL__NO_SUCH_RESERVATION] = see_settings,
        [REFUSAL__OVER_LIMIT] = see_settings,
        [REFUSAL__OVER_TIME_LIMIT] = "ask for less time with -t, or for another queue with -q",
        [REFUSAL__QUEUE_CLOSED] = "choose another queue with -q",
        [REFUSAL__BAD_DEPENDENCY] = "`roster jobs --all` lists the jobs",
        [REFUSAL__DENIED] = "ask whoever runs the cluster",
    };
    return refusal < LENGTH(advice) ? advice[refusal] : NULL;
}
