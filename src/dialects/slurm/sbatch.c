/* sbatch: submits a script. */
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/request.h"
#include "client/client.h"
#include "client/submission.h"
#include "dialects/slurm/directives.h"
#include "dialects/slurm/export.h"
#include "dialects/slurm/profile.h"
#include "dialects/slurm/proposal.h"

#define USAGE                                                                                                \
    "sbatch [OPTION]... [SCRIPT [ARGUMENT]...]\nThe script may carry options too, in lines that start with " \
    "#SBATCH."

typedef struct {
    Wishes wishes;
    Strings operands, warnings;
    const char *path; /* NULL without a file */
    Bytes script;
} Batch;

static bool load_script(Arena *arena, Batch *batch, Error *error)
{
    if (batch->wishes.wrap) {
        batch->script = bytes_of(format(arena, "#!/bin/sh\n%s\n", batch->wishes.wrap));
        return !batch->operands.count ||
               fail(error,
                    "Script arguments not permitted with --wrap option; put the whole command in quotes");
    }
    batch->path = batch->operands.count ? batch->operands.items[0] : NULL;
    if (!batch->path && isatty(STDIN_FILENO))
        say("reading the script from the keyboard; end it with Ctrl-D");
    if (!read_script(arena, batch->path, &batch->script, error))
        return false;
    size_t blank = strspn((char *)batch->script.data, " \t\r\n");
    if (blank == batch->script.len)
        return fail(error, "Batch script is empty!");
    return after_prefix((char *)batch->script.data + blank, "#!") ||
           fail(error, "This does not look like a batch script. Its first line must name an interpreter, as "
                       "in #!/bin/bash");
}

/* The kernel wants #! first of all. */
static Bytes without_leading_blanks(Bytes script)
{
    size_t blank = strspn((char *)script.data, " \t\r\n");
    return (Bytes){script.len - blank, script.data + blank};
}

static Request *make_request(Arena *arena, const Batch *batch, Strings words, Error *error)
{
    const Wishes *wishes = &batch->wishes;
    Request *request = proposal_make(arena, wishes, words, batch->warnings, error);
    if (!request)
        return NULL;
    Program *program = request->program;
    request->name = (char *)or_else(request->name, batch->path    ? basename(batch->path)
                                                   : wishes->wrap ? "wrap"
                                                                  : "sbatch");
    if (batch->path)
        program->script_path = path_from(arena, program->submit_directory, batch->path);
    for (size_t i = 1; i < batch->operands.count; i++)
        ADD(arena, program, arguments, batch->operands.items[i]);
    return request;
}

static int wait_for(Arena *arena, uint64_t id, Error *error)
{
    const Reply *reply = fflush(stdout) == 0 ? await_milestone(arena, id, MILESTONE__JOB_ENDED, error) : NULL;
    if (!reply)
        return 1;
    const Job *job = reply->jobs[0]->job;
    if (job->tally)
        return (int)job->tally->worst_exit;
    if (*job->ending->detail)
        say("job %" PRIu64 ": %s", id, job->ending->detail);
    return job_exit_status(job->ending);
}

static int submit(Arena *arena, const Batch *batch, Request *request, Error *error)
{
    const Wishes *wishes = &batch->wishes;
    Environment environment;
    if (!exported_environment(arena, wishes, true, &environment, error))
        return 1;
    const Reply *reply = submit_job(arena, &slurm_profile, request, without_leading_blanks(batch->script),
                                    &environment, error);
    if (!reply) {
        explain_refusal("Batch job submission failed", error);
        return 1;
    }
    say_warnings(STRINGS_OF(reply, warnings));
    const char *cluster = or_else(wishes->clusters, NULL) && *reply->cluster
                              ? format(arena, "%s%s", wishes->parsable ? ";" : " on cluster ", reply->cluster)
                              : "";
    if (wishes->parsable || !wishes->quiet)
        printf("%s%" PRIu64 "%s\n", wishes->parsable ? "" : "Submitted batch job ", reply->job_id, cluster);
    return wishes->wait ? wait_for(arena, reply->job_id, error) : 0;
}

int sbatch_main(Arena *arena, Strings words, Error *error)
{
    OptionTable table = sbatch_options(arena);
    Choices given[] = {options_from_environment(arena, table), {0}};
    Batch batch = {0};
    if (!options_read(arena, table, words, OPTIONS_FIRST, &given[1], &batch.operands, error) ||
        !wishes_gather(arena, given, LENGTH(given), &batch.wishes, &(Strings){0}, error))
        return EXIT_BAD_OPTION;
    if (answer_about(batch.wishes.about, USAGE, table))
        return 0;
    if (!check_one_shape((Strings){batch.operands.items, MIN(batch.operands.count, 1)}, error) ||
        !load_script(arena, &batch, error))
        return 1;
    ScriptText text = {batch.path ?: "script", batch.wishes.wrap ? "" : (char *)batch.script.data};
    if (!directives_gather(arena, text, given, &batch.wishes, &batch.warnings, error))
        return EXIT_BAD_OPTION;

    Request *request = make_request(arena, &batch, words, error);
    if (!request)
        return 1;
    return batch.wishes.only_test ? proposal_try(arena, request, error)
                                  : submit(arena, &batch, request, error);
}
