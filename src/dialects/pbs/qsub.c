/* qsub, as PBS has it. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/typed.h"
#include "client/client.h"
#include "client/settings.h"
#include "client/submission.h"
#include "dialects/common/batch.h"
#include "dialects/common/tasks.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/commands.h"
#include "dialects/pbs/depend.h"
#include "dialects/pbs/job_options.h"
#include "dialects/pbs/profile.h"
#include "dialects/pbs/terms.h"

#define USAGE                                                                                                \
    "qsub [OPTION]... [SCRIPT | -- PROGRAM [ARGUMENT]...]\nThe script may carry options too, in lines that " \
    "start with #PBS."
#define USUAL_UMASK 077
#define EXIT_NEVER_RAN 3

typedef struct {
    Translation translation;
    PbsOptions options;
    Strings words;
    FlagsRead read;
    const char *path; /* NULL without a file */
    Bytes script;
} Batch;

static bool load_script(Arena *arena, Batch *batch, Error *error)
{
    Strings operands = batch->read.operands;
    bool runs_program = batch->read.after_dashes && operands.count;
    batch->script = bytes_of(runs_program ? RUN_ARGUMENTS : "");
    batch->path =
        !runs_program && operands.count && !equal(operands.items[0], "-") ? operands.items[0] : NULL;
    if (runs_program || (batch->options.interactive && !batch->path))
        return true;
    if (!batch->path && isatty(STDIN_FILENO))
        say("Job script will be read from standard input. Submit with CTRL+D.");
    return read_script(arena, batch->path, &batch->script, error) || fail_within(error, "%s", "script file:");
}

/* The command line is read again on top of the directives, so that it wins. */
static bool gather_options(Arena *arena, Batch *batch, Error *error)
{
    const char *prefix = batch->options.prefix;
    batch->options = (PbsOptions){0};
    return pbs_read_directives(&batch->translation, batch->path ?: "STDIN", (char *)batch->script.data,
                               prefix, &batch->options, error) &&
           flags_parse(arena, &pbs_qsub_flags, batch->words, OPTIONS_FIRST, &batch->options, &batch->read,
                       error);
}

static bool describe_program(Arena *arena, Batch *batch, Error *error)
{
    const PbsOptions *options = &batch->options;
    Program *program = batch->translation.request->program;
    const char *mask = setting_of(options->attributes, "umask"), *shell = own_shell(arena);
    bool stays_here = setting_of(options->resources, "wd") != NULL;
    if (!describe_submitter(arena, program,
                            (Submitter){batch->words,
                                        options->directory
                                            ?: stays_here ? NULL
                                                          : home_directory(arena),
                                        0},
                            error))
        return false;
    program->umask = mask ? (uint32_t)strtoul(mask, NULL, 8) : USUAL_UMASK;
    program->login_shell = (char *)login_shell_for(shell);
    program->interpreter = after_prefix((char *)batch->script.data, "#!") ? "" : (char *)shell;
    program->script_path = batch->path ? path_from(arena, program->submit_directory, batch->path) : "";
    if (options->work_directory || options->directory)
        program->submit_directory =
            path_from(arena, program->submit_directory, options->work_directory ?: options->directory);
    note_origin(arena, program, "PBS_O_");
    set_attribute(arena, program, "server", batch->translation.config->name);
    Strings arguments = batch->read.after_dashes ? batch->read.operands : (Strings){0};
    if (options->arguments && !split_words(arena, options->arguments, &arguments, error))
        return false;
    program->arguments = arguments.items;
    program->n_arguments = arguments.count;
    return true;
}

/* In PBS anyone may raise a priority, so a script that does must still run. */
static const Reply *submit(Arena *arena, Batch *batch, const Environment *environment, Error *error)
{
    Request *request = batch->translation.request;
    Bytes script = batch->options.interactive ? (Bytes){0} : batch->script;
    const Reply *reply = submit_job(arena, &pbs_profile, request, script, environment, error);
    if (reply || error->kind != REFUSAL__DENIED || request->nice >= 0)
        return reply;
    say("warning: only an operator may raise a priority, so it stays at 0");
    request->nice = 0;
    return submit_job(arena, &pbs_profile, request, script, environment, error);
}

static int interact(Arena *arena, const Batch *batch, uint64_t id, const char *name, Environment environment,
                    Error *error)
{
    printf("qsub: waiting for job %s to start\n", name);
    const Reply *reply = fflush(stdout) == 0 ? await_session(arena, id, false, error)
                                             : fail_null(error, "cannot write the output: %m");
    if (!reply)
        return complain(error, 1);
    printf("qsub: job %s ready\n\n", name);
    Tasks tasks = {.environment = environment, .reads_input = true, .terminal = true};
    tasks.command = batch->read.after_dashes && batch->read.operands.count
                        ? batch->read.operands
                        : login_command(arena, batch->options.shell ?: own_shell(arena), NULL);
    if (fflush(stdout) != 0 || run_session(arena, reply, tasks, error) < 0)
        return complain(error, 1);
    printf("\nqsub: job %s completed\n", name);
    return 0;
}

static int block(Arena *arena, uint64_t id, const char *name, Error *error)
{
    const Reply *reply = fflush(stdout) == 0 ? await_milestone(arena, id, MILESTONE__JOB_ENDED, error)
                                             : fail_null(error, "cannot write the output: %m");
    if (!reply)
        return complain(error, 1);
    const Job *job = reply->jobs[0]->job;
    if (job->tally)
        return (int)job->tally->worst_exit;
    if (*job->ending->detail)
        say("job %s: %s", name, job->ending->detail);
    return !job->start_time ? EXIT_NEVER_RAN : job->ending->outcome == OUTCOME__COMPLETED ? 0 : (pbs_exit_status(job->ending) & 0xFF) ?: 1;
}

static int run(Arena *arena, Batch *batch, Error *error)
{
    const PbsOptions *options = &batch->options;
    Translation *translation = &batch->translation;
    Request *request = translation->request;
    request->name = batch->path ? basename(batch->path) : "STDIN";
    if (!describe_program(arena, batch, error))
        return complain(error, 1);
    if (!pbs_make_request(translation, options, error))
        return pbs_complain(error, NULL);
    say_warnings(translation->warnings);
    if (options->interactive) {
        request->program->lifetime = LIFETIME__ATTENDED;
        request->rerunnable = false;
    }
    Environment environment = job_environment(arena, options->export_all, options->exports);
    const Reply *reply = submit(arena, batch, &environment, error);
    if (!reply)
        return pbs_complain(error, NULL);
    say_warnings(STRINGS_OF(reply, warnings));
    const char *name = format(arena, "%" PRIu64 "%s.%s", reply->job_id, request->array ? "[]" : "",
                              translation->config->name);
    if (!options->quiet && !options->interactive)
        puts(name);
    if (!pbs_tell_followers(arena, setting_of(options->attributes, "depend") ?: "", reply->job_id, error))
        return pbs_complain(error, NULL);
    bool blocks = false;
    if (options->interactive)
        return interact(arena, batch, reply->job_id, name, environment, error);
    return parse_truth(setting_of(options->attributes, "block") ?: "n", &blocks, error) && blocks
               ? block(arena, reply->job_id, name, error)
               : 0;
}

int pbs_qsub_main(Arena *arena, Strings words, Error *error)
{
    Batch batch = {.words = words, .translation = translation_new(arena, NULL, &pbs_profile)};
    if (!flags_parse(arena, &pbs_qsub_flags, words, OPTIONS_FIRST, &batch.options, &batch.read, error))
        return complain(error, PBS_EXIT_USAGE);
    if (batch.options.help || batch.options.version)
        return batch.options.help ? flags_print_help(USAGE, &pbs_qsub_flags) : pbs_print_version();
    if (batch.read.operands.count > 1 && !batch.read.after_dashes) {
        say("the script must be the last word; put options before it, and pass it values with -v or -F");
        return PBS_EXIT_USAGE;
    }
    if (!load_script(arena, &batch, error) || !gather_options(arena, &batch, error) ||
        !(batch.translation.config = fetch_config(arena, error)))
        return complain(error, 1);
    return run(arena, &batch, error);
}
