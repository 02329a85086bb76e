/* pbsdsh, and the remote shell through which MPI launchers reach a job's other nodes. */
#include "base/bounds.h"
#include "base/processes.h"
#include "dialects/common/batch.h"
#include "dialects/common/tasks.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/commands.h"

#define EXIT_LIKE_SSH 255

typedef struct {
    const char *copies, *index, *host;
    bool one_by_one, each_node, help;
} Settings;

#define AT(field) offsetof(Settings, field)

static const Flag flags[] = {
    {"c", "COUNT", "this many copies, going round the node file", set_text, AT(copies)},
    {"n", "LINE", "one, on that line of the node file, from 0", set_text, AT(index)},
    {"h", "NODE", "one, on that node", set_text, AT(host)},
    {"u", NULL, "one on each node", set_flag, AT(each_node)},
    {"s", NULL, "one after another", set_flag, AT(one_by_one)},
    {"o", NULL, NULL, set_nothing, 0},
    {"v", NULL, NULL, set_nothing, 0},
    HELP_FLAG("-help", Settings),
};

static bool choose_hosts(Arena *arena, const Settings *settings, const Job *job, Strings *hosts, Error *error)
{
    Strings lines = settings->each_node ? (Strings){0} : job_task_nodes(arena, job);
    for (size_t i = 0; settings->each_node && i < job->n_shares; i++)
        strings_add(arena, &lines, job->shares[i]->node);
    uint32_t first = 0, count = settings->index || settings->host ? 1 : (uint32_t)lines.count;
    if ((settings->copies && !parse_count(settings->copies, 1, MAX_STEP_TASKS, &count, error)) ||
        (settings->index && !parse_count(settings->index, 0, MAX_TASKS, &first, error)))
        return false;
    for (uint32_t i = 0; lines.count && i < count; i++)
        APPEND(arena, hosts->items, hosts->count,
               (char *)settings->host ?: lines.items[(first + i) % lines.count]);
    return true;
}

int pbsdsh_main(Arena *arena, Strings words, Error *error)
{
    static const FlagTable table = FLAG_TABLE(flags, LETTERS, Settings);
    Settings settings = {0};
    FlagsRead read;
    if (!flags_parse(arena, &table, words, OPTIONS_FIRST, &settings, &read, error) ||
        !(settings.help || read.operands.count || fail(error, "name a program")))
        return complain(error, PBS_EXIT_USAGE);
    if (settings.help)
        return flags_print_help("pbsdsh [OPTION]... [--] PROGRAM [ARGUMENT]...\nRuns it once for each line "
                                "of the job's node file.",
                                &table);
    Strings hosts = {0};
    const Reply *reply = fetch_own_job(arena, error);
    if (!reply || !choose_hosts(arena, &settings, reply->jobs[0]->job, &hosts, error))
        return complain(error, 1);
    int status = 0;
    for (size_t at = 0, each = settings.one_by_one ? 1 : hosts.count; at < hosts.count; at += each) {
        Tasks tasks = {.command = read.operands,
                       .hosts = {hosts.items + at, each},
                       .environment = environment_current(arena)};
        Ending ending = ENDING__INIT;
        if (!run_tasks(arena, reply, &tasks, &ending, error))
            return complain(error, 1);
        status = MAX(status, exit_code_of(&ending));
    }
    return status;
}

/* Launchers put ssh's and rsh's flags on either side of the host. */
int rsh_main(Arena *arena, Strings words, Error *error)
{
    const char *host = NULL;
    bool reads_input = true;
    size_t at = 0;
    for (; at < words.count && (!host || *words.items[at] == '-'); at++) {
        const char *word = words.items[at];
        reads_input &= !equal(word, "-n");
        host = *word == '-' ? host : word;
        at += equal(word, "-l") || equal(word, "-o");
    }
    if (at >= words.count) {
        say("usage: roster-rsh [-n] NODE COMMAND...; inside a job, it runs the command on one of the job's "
            "nodes");
        return EXIT_LIKE_SSH;
    }
    int status =
        run_remote_shell(arena, host, (Strings){words.items + at, words.count - at}, reads_input, error);
    return status < 0 ? complain(error, EXIT_LIKE_SSH) : status;
}
