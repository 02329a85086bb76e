/* cleo-submit, and Cleo's mpirun: they queue a program and return at once. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/processes.h"
#include "base/system.h"
#include "client/flags.h"
#include "client/submission.h"
#include "dialects/cleo/commands.h"
#include "dialects/cleo/processors.h"
#include "dialects/cleo/profile.h"
#include "dialects/common/batch.h"
#include "dialects/common/queries.h"
#include "dialects/common/tasks.h"
#include "dialects/common/terms.h"

#define USAGE "cleo-submit -np <np> [OPTION]... PROGRAM [ARGUMENT]..."
#define EXIT_NO_PROGRAM 2

typedef struct {
    const char *queue, *profile, *input, *output, *error, *directory, *joining;
    uint32_t ranks, minutes, seconds, priority;
    Strings after_success, after_failure, after_end;
    bool help;
} Settings;

static bool set_number(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_count(value, 0, MAX_SECONDS, field, error);
}

#define AT(field) offsetof(Settings, field)

static const Flag flags[] = {
    {"np", "N", "how many ranks: one for each GPU", set_number, AT(ranks)},
    {"as", "single", "one rank for each whole node instead", set_text, AT(profile)},
    {"q", "QUEUE", "the queue", set_text, AT(queue)},
    {"maxtime", "MINUTES", "the time limit", set_number, AT(minutes)},
    {"l", "SECONDS", "the same", set_number, AT(seconds)},
    {"p", "PRIORITY", "higher goes first; usually 10", set_number, AT(priority)},
    {"stdin", "FILE", "the input of rank 0", set_text, AT(input)},
    {"stdout", "FILE", "rather than PROGRAM.out-ID", set_text, AT(output)},
    {"stderr", "FILE", "the same for errors", set_text, AT(error)},
    {"w", "DIRECTORY", "run there", set_text, AT(directory)},
    {"Y", "IDS", "wait for those to succeed", set_list, AT(after_success)},
    {"Z", "IDS", "wait for those to fail", set_list, AT(after_failure)},
    {"r", "IDS", "wait for those to end", set_list, AT(after_end)},
    {"z", "and|or", "for all of them, or for any", set_text, AT(joining)},
    {"n", "N", NULL, set_number, AT(ranks)},
    {"t", "ATTRIBUTE", NULL, set_nothing, 0},
    {"k", "CHOICE", NULL, set_nothing, 0},
    {"P", "PORT", NULL, set_nothing, 0},
    {"f", "FILE", "name the program itself", NULL, 0},
    HELP_FLAG("h", Settings),
    {"-help", NULL, NULL, set_flag, AT(help)},
};

static const FlagTable table = FLAG_TABLE(flags, WORDS, Settings);

static bool add_dependencies(Arena *arena, const Settings *settings, Request *request, Error *error)
{
    const struct {
        Strings ids;
        DependencyKind kind;
    } lists[] = {{settings->after_success, DEPENDENCY_KIND__AFTER_SUCCESS},
                 {settings->after_failure, DEPENDENCY_KIND__AFTER_FAILURE},
                 {settings->after_end, DEPENDENCY_KIND__AFTER_END}};
    request->any_dependency = settings->joining && *settings->joining == 'o';
    request->cancel_if_stuck = true;
    for (size_t list = 0; list < LENGTH(lists); list++) {
        for (size_t i = 0; i < lists[list].ids.count; i++) {
            Dependency *dependency = NEW(arena, dependency);
            dependency->kind = lists[list].kind;
            ADD(arena, request, dependencies, dependency);
            if (!parse_number(lists[list].ids.items[i], 1, INT64_MAX, &dependency->job, error))
                return false;
        }
    }
    return true;
}

static bool describe_program(Arena *arena, const Settings *settings, Strings words, Strings command,
                             Program *program, Error *error)
{
    const char *usual = or_else(getenv("CLEO_OUT"), or_else(getenv("QS_OUT"), CLEO_USUAL_OUTPUT));
    program->arguments = command.items;
    program->n_arguments = command.count;
    program->input = (char *)or_else(settings->input, "");
    program->output = (char *)or_else(settings->output, usual);
    program->error = (char *)or_else(settings->error, usual);
    set_attribute(arena, program, "report", or_else(getenv("CLEO_REP"), getenv("QS_REP")));
    set_attribute(arena, program, "np", format(arena, "%u", settings->ranks));
    set_attribute(arena, program, "user", user_name(arena, geteuid()));
    set_attribute(arena, program, "home", home_directory(arena));
    return describe_submitter(arena, program, (Submitter){words, settings->directory, 0}, error);
}

static bool submit(Arena *arena, const Settings *settings, Strings words, Strings command, Error *error)
{
    const Reply *nodes = fetch_nodes(arena, error);
    Processors processors;
    if (!nodes || !count_processors(nodes, settings->queue, &processors, error))
        return false;
    printf("Using queue %s\n", processors.queue->name);
    bool single =
        settings->profile && (equal(settings->profile, "single") || equal(settings->profile, "dedicated"));
    if (settings->profile && !single)
        say("warning: the profile %s changes nothing; every MPI library is started in the same way",
            settings->profile);
    Request *request = translation_new(arena, NULL, &cleo_profile).request;
    request->name = basename(command.items[0]);
    request->queue = processors.queue->name;
    request->time_limit_s =
        (uint32_t)MIN(settings->minutes ? settings->minutes * 60ULL : settings->seconds, MAX_SECONDS);
    request->nice = CLEO_USUAL_PRIORITY - (int32_t)settings->priority;
    Environment environment = environment_current(arena);
    if (!shape_ranks(arena, &processors, settings->ranks, single, request, error) ||
        !add_dependencies(arena, settings, request, error) ||
        !describe_program(arena, settings, words, command, request->program, error))
        return false;
    const Reply *reply =
        submit_job(arena, &cleo_profile, request, bytes_of(CLEO_SCRIPT), &environment, error);
    if (!reply && error->kind == REFUSAL__OVER_TIME_LIMIT)
        return fail(error, "Illegal timelimit specified (%u secs). Allowed Maximum is %u",
                    request->time_limit_s, processors.queue->max_time_s);
    if (!reply && error->kind == REFUSAL__DENIED && request->nice < 0)
        return fail(error, "Illegal priority specified (%u). Maximum value is %d", settings->priority,
                    CLEO_USUAL_PRIORITY);
    if (!reply)
        return false;
    say_warnings(STRINGS_OF(reply, warnings));
    printf("Successfully added to queue %s (ID=%" PRIu64 ")\n\n", request->queue, reply->job_id);
    return true;
}

int cleo_submit_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {.priority = CLEO_USUAL_PRIORITY};
    FlagsRead read;
    bool understood = flags_parse(arena, &table, with_default_options(arena, "CLEO_SUBMIT_OPTS", words),
                                  OPTIONS_FIRST, &settings, &read, error);
    if (!understood)
        cleo_complain(error);
    if (!understood || settings.help || !settings.ranks)
        return !flags_print_help(USAGE, &table);
    if (!read.operands.count) {
        puts("No program or command file specified...");
        return EXIT_NO_PROGRAM;
    }
    return submit(arena, &settings, words, read.operands, error) ? 0 : cleo_complain(error);
}

/* Inside a job, the name means the MPI library's launcher: the next on PATH that is not this program. */
int cleo_mpirun_main(Arena *arena, Strings words, Error *error)
{
    if (!getenv(LABEL_VARIABLE) && !getenv("SLURM_JOB_ID"))
        return cleo_submit_main(arena, words, error);
    Strings directories = split(arena, getenv("PATH") ?: "", ":"), command = {0};
    strings_add(arena, &command, "");
    for (size_t i = 0; i < words.count; i++)
        strings_add(arena, &command, words.items[i]);
    for (size_t i = 0; i < directories.count; i++) {
        char target[PATH_MAX];
        command.items[0] = path_from(arena, directories.items[i], "mpirun");
        if (realpath(command.items[0], target) && !equal(basename(target), "roster-batch"))
            execv(command.items[0], strings_vector(arena, command));
    }
    say("inside a job this hands over to an MPI library's mpirun, but there is none on PATH");
    return 127;
}

/* A Cleo job's script is this: it starts the ranks, node by node. */
int ranks_main(Arena *arena, Strings words, Error *error)
{
    const Reply *reply = words.count ? fetch_own_job(arena, error) : fail_null(error, "name a program");
    if (!reply)
        return complain(error, 1);
    Tasks tasks = {words,
                   job_task_nodes(arena, reply->jobs[0]->job),
                   NULL,
                   environment_current(arena),
                   .reads_input = true,
                   .offers_mpi = true};
    Ending ending = ENDING__INIT;
    return run_tasks(arena, reply, &tasks, &ending, error) ? exit_code_of(&ending) : complain(error, 1);
}
