/* qsub, as Grid Engine has it. */
#include <stdio.h>

#include "base/file.h"
#include "base/request.h"
#include "client/client.h"
#include "client/submission.h"
#include "dialects/common/batch.h"
#include "dialects/common/queries.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/profile.h"
#include "dialects/gridengine/submission.h"
#include "dialects/gridengine/terms.h"

#define USAGE                                                                                                \
    "qsub [OPTION]... [SCRIPT [ARGUMENT]...]\nThe script may carry options too, in lines that start with "   \
    "#$."
#define UNREADABLE "Unable to read script file because of error: "
#define EXIT_BAD_DIRECTIVE 2
#define EXIT_NO_SCRIPT 14

typedef struct {
    Translation translation;
    GeOptions options;
    Strings words, operands;
    const char *path; /* NULL without a file */
    Bytes script;
} Batch;

/* The words of a command are joined and read again by the shell on the node, unless -shell n says otherwise.
 */
static void describe_program(Arena *arena, Batch *batch)
{
    const GeOptions *options = &batch->options;
    Request *request = batch->translation.request;
    Program *program = request->program;
    Strings arguments = batch->operands.count
                            ? (Strings){batch->operands.items + 1, batch->operands.count - 1}
                            : (Strings){0};
    bool is_binary = is_yes(options->binary),
         uses_shell = !is_binary || !options->uses_shell || is_yes(options->uses_shell);
    if (is_binary) {
        batch->script = bytes_of(uses_shell ? format(arena, "%s\n", strings_join(arena, batch->operands, " "))
                                            : RUN_ARGUMENTS);
        arguments = uses_shell ? (Strings){0} : batch->operands;
    }
    const char *first =
        is_binary ? copy_bytes(arena, batch->operands.items[0], strcspn(batch->operands.items[0], " \t;"))
                  : batch->path;
    request->name = first ? basename(first) : "STDIN";
    program->arguments = arguments.items;
    program->n_arguments = arguments.count;
    program->login_shell = uses_shell ? (char *)login_shell_for(own_shell(arena)) : "";
    program->interpreter = after_prefix((char *)batch->script.data, "#!") ? ""
                           : file_exists("/bin/bash")                     ? "/bin/bash"
                                                                          : "/bin/sh";
    program->script_path = (char *)or_else(first, "STDIN");
}

static int report_ending(const Job *job)
{
    SCRATCH(scratch);
    const Ending *ending = job->ending;
    const char *name = format(&scratch, "%" PRIu64 "%s%s", job_submitted_id(job), job->array ? "." : "",
                              ge_tasks(&scratch, job->request->array));
    bool has_exited =
        job->start_time && !ending->signal && (ending->exit_code || ending->outcome == OUTCOME__COMPLETED);
    if (has_exited)
        ge_say(ending->exit_code ? stderr : stdout, "Job %s exited with exit code %u.", name,
               ending->exit_code);
    else if (ending->signal)
        ge_say(stderr, "Job %s exited because of signal SIG%s", name,
               sigabbrev_np((int)ending->signal) ?: "NAL");
    else
        ge_say(stderr, "Unable to run job %s: %s", name, ending->detail);
    return has_exited ? (int)ending->exit_code : 1;
}

static int wait_for(Arena *arena, uint64_t id, Error *error)
{
    const Reply *reply = fflush(stdout) == 0 ? await_milestone(arena, id, MILESTONE__JOB_ENDED, error)
                                             : fail_null(error, "cannot write the output: %m");
    if (reply && reply->jobs[0]->job->array)
        reply = fetch_jobs(arena, filter_for_job(arena, id, NULL), (Inquiry){.history = true}, error);
    if (!reply)
        return complain(error, 1);
    int status = 0;
    for (size_t i = 0; i < reply->n_jobs; i++) {
        int own = reply->jobs[i]->job->ending ? report_ending(reply->jobs[i]->job) : 0;
        status = status ?: own;
    }
    return status;
}

static bool has_started_at_once(Arena *arena, uint64_t id, Error *error)
{
    const Reply *reply = await_milestone(arena, id, MILESTONE__AT_ONCE, error);
    if (!reply || reply->jobs[0]->job->state != JOB_STATE__PENDING)
        return reply != NULL;
    return signal_job(arena, filter_for_job(arena, id, NULL), 0, error) &&
           fail(error, "%s", reply->jobs[0]->explanation);
}

static int submit(Arena *arena, Batch *batch, Error *error)
{
    const GeOptions *options = &batch->options;
    const Request *request = batch->translation.request;
    bool only_tries = options->verify || (options->check && strchr("pv", *options->check));
    Environment environment = job_environment(arena, options->export_all, options->exports);
    const Reply *reply =
        ge_propose(&batch->translation, options, batch->words, error)
            ? ge_submit(&batch->translation, batch->script, only_tries ? NULL : &environment, error)
            : NULL;
    if (!reply)
        return ge_refuse_job(error);
    if (only_tries) {
        puts("verification: found suitable queue(s)");
        return 0;
    }
    if (is_yes(options->now) && !has_started_at_once(arena, reply->job_id, error)) {
        ge_say(stderr, "Your qsub request could not be scheduled; try again later.");
        return complain(error, 1);
    }
    const char *id = format(arena, "%" PRIu64 "%s", reply->job_id,
                            request->array ? format(arena, ".%u-%u:%u", indexes_first(request->array),
                                                    indexes_last(request->array), request->array_step)
                                           : "");
    if (options->terse)
        puts(id);
    else
        ge_say(stdout, "Your job%s %s (\"%s\") has been submitted", request->array ? "-array" : "", id,
               request->name);
    return is_yes(options->sync) ? wait_for(arena, reply->job_id, error) : 0;
}

int ge_qsub_main(Arena *arena, Strings words, Error *error)
{
    Batch batch = {.words = words,
                   .translation = translation_new(arena, NULL, &gridengine_profile),
                   .script = bytes_of("")};
    GeOptions given = {0};
    FlagsRead read;
    if (!flags_parse(arena, &ge_qsub_flags, words, OPTIONS_FIRST, &given, &read, error))
        return ge_complain_of_usage(&read, error);
    if (given.help)
        return ge_print_help(USAGE, &ge_qsub_flags);
    if (!ge_read_defaults(arena, &batch.options, error))
        return complain(error, EXIT_BAD_DIRECTIVE);
    bool is_binary = is_yes(given.binary ?: batch.options.binary);
    batch.operands = read.operands;
    batch.path = read.operands.count && !equal(read.operands.items[0], "-") ? read.operands.items[0] : NULL;
    if (!is_binary && !read_script(arena, batch.path, &batch.script, error)) {
        ge_say(stderr, UNREADABLE "error opening %s: %s", batch.path ?: "STDIN", error->message);
        return EXIT_NO_SCRIPT;
    }
    /* The command line is read again on top of the directives, so that it wins. */
    if (!ge_read_directives(&batch.translation, batch.path ?: "STDIN", (char *)batch.script.data,
                            given.prefix, &batch.options, error) ||
        !flags_parse(arena, &ge_qsub_flags, words, OPTIONS_FIRST, &batch.options, &read, error)) {
        ge_say(stderr, UNREADABLE "%s", error->message);
        return EXIT_BAD_DIRECTIVE;
    }
    batch.options.binary = is_binary ? "y" : "n";
    if (is_binary ? !batch.operands.count : !batch.script.len)
        return ge_refuse_job(&(Error){REFUSAL__INVALID, "job rejected: no script in your request"});
    describe_program(arena, &batch);
    return submit(arena, &batch, error);
}
