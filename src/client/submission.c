#include "client/submission.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/system.h"
#include "base/typed.h"
#include "client/client.h"

bool read_script(Arena *arena, const char *path, Bytes *script, Error *error)
{
    if (path ? !read_file(arena, path, MAX_SCRIPT_BYTES, script, error)
             : !read_all(arena, STDIN_FILENO, MAX_SCRIPT_BYTES, script, error))
        return !path && fail_within(error, "%s", "cannot read the script from standard input");
    return tidy_text_file(script, error) || fail_within(error, "%s", path ?: "the script");
}

/* Limits on a login machine's CPU time and memory are not meant for jobs, so they stay behind. */
#define USUAL_LIMITS (1U << RLIMIT_CORE | 1U << RLIMIT_FSIZE | 1U << RLIMIT_NOFILE | 1U << RLIMIT_STACK)

#define MAX_SUBMIT_LINE 1024

static void describe_limits(Arena *arena, Program *program, unsigned carried)
{
    for (unsigned resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit own;
        if (!(carried & 1U << resource) || getrlimit(resource, &own) != 0)
            continue;
        ProcessLimit *limit = NEW(arena, process_limit);
        limit->resource = resource;
        limit->soft = own.rlim_cur;
        ADD(arena, program, limits, limit);
    }
    program->umask = umask(0);
    umask(program->umask);
}

bool describe_submitter(Arena *arena, Program *program, Submitter submitter, Error *error)
{
    program->submit_directory = current_directory(arena, error);
    if (!program->submit_directory)
        return false;
    program->submit_host = short_host_name(arena);
    program->directory = path_from(arena, program->submit_directory, submitter.directory ?: "");
    program->submit_line = format(arena, "%s %.*s", program_invocation_short_name, MAX_SUBMIT_LINE,
                                  strings_join(arena, submitter.words, " "));
    describe_limits(arena, program, submitter.limits ? submitter.limits - 1 : USUAL_LIMITS);
    return access(format(arena, "%s/.", program->directory), X_OK) == 0 ||
           fail(error, "cannot use the working directory %s: %m", program->directory);
}

/* A directory whose name depends on the job's id or node is made when the job starts. */
static bool prepare_output(Arena *arena, const char *path, Strings *made, Error *error)
{
    size_t known = strcspn(path, "%");
    char *directory = copy_bytes(arena, path, known);
    *strrchr(directory, '/') = '\0';
    if (!make_directories(arena, or_else(directory, "/"), 0777, made, error))
        return false;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return fail(error, "cannot write the job's output to %s: it is a directory", path);
    return access(file_exists(path) ? path : or_else(directory, "/"), W_OK) == 0 ||
           fail(error, "cannot write the job's output to %s: %m", path);
}

static bool prepare_streams(Arena *arena, const Profile *profile, Request *request, Strings *made,
                            Error *error)
{
    Job unborn = JOB__INIT;
    unborn.request = request;
    Streams streams = profile->streams(arena, &unborn);
    return prepare_output(arena, streams.output, made, error) &&
           prepare_output(arena, streams.error, made, error);
}

Reply *try_job(Arena *arena, Request *request, Error *error)
{
    Submission submission = SUBMISSION__INIT;
    submission.request = request;
    submission.token = unique_token(arena);
    submission.only_test = true;
    Reply *reply = call_cluster(arena, CALL(SUBMIT, .submit = &submission), error);
    return !reply || reply->n_jobs ? reply : fail_null(error, "the controller's reply has no job");
}

Reply *submit_job(Arena *arena, const Profile *profile, Request *request, Bytes script,
                  const Environment *environment, Error *error)
{
    Submission submission = SUBMISSION__INIT;
    submission.request = request;
    submission.script = script;
    submission.environment = environment_pack(environment);
    submission.token = unique_token(arena);
    Strings made = {0};
    Reply *reply = request->program->lifetime != LIFETIME__SCRIPT ||
                           prepare_streams(arena, profile, request, &made, error)
                       ? call_cluster(arena, CALL(SUBMIT, .submit = &submission), error)
                       : NULL;
    while (!reply && made.count && rmdir(made.items[made.count - 1]) == 0)
        made.count--;
    return reply;
}
