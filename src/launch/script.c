#include "launch/script.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "dialects/profile.h"
#include "launch/cgroup.h"
#include "launch/owner.h"

#define COMPLAINTS 3
#define EXIT_CANNOT_EXECUTE 2

static bool write_script(const char *path, Bytes contents, const Account *account, Error *error)
{
    DESCRIPTOR(file) = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    return (file >= 0 && write_all(file, contents.data, contents.len) &&
            fchown(file, account->uid, (gid_t)-1) == 0) ||
           fail(error, "cannot write %s: %m", path);
}

static bool redirect(int stream, const char *path, int flags, Error *error)
{
    DESCRIPTOR(file) = open_stream(path, flags, error);
    return file >= 0 && (dup2(file, stream) == stream || fail(error, "cannot use %s: %m", path));
}

/* Every write appends, so the two streams and the farewell never overwrite each other. */
static bool open_streams(Arena *arena, const Job *job, Error *error)
{
    Streams streams = profile_of(job)->streams(arena, job);
    int flags =
        O_WRONLY | O_CREAT | O_APPEND | (job->request->program->append || job->restarts ? 0 : O_TRUNC);
    return redirect(STDERR_FILENO, streams.error, flags, error) &&
           redirect(STDOUT_FILENO, streams.output, flags, error) &&
           redirect(STDIN_FILENO, streams.input, O_RDONLY, error);
}

/* Where /bin/sh is bash, such scripts find `module`. dash reads no start-up file, so it is told to. */
static Strings interpreter_for(Arena *arena, Bytes script, const char *first_line)
{
    Strings words = split(arena, first_line + strspn(first_line, "#!"), " \t");
    size_t shell = words.count > 1 && equal(basename(words.items[0]), "env");
    if (!words.count || !equal(basename(words.items[shell]), "sh") ||
        !memmem(script.data, script.len, "module ", strlen("module ")))
        return (Strings){0};
    strings_add(arena, &words, "-c");
    strings_add(arena, &words, ". \"$ROSTER_STARTUP\"; . \"$0\"");
    return words;
}

static void execute(Arena *arena, const Assignment *assignment, const char *path)
{
    const Launch *launch = assignment->launch;
    const Program *program = launch->job->request->program;
    Environment environment = environment_unpack(arena, launch->environment);
    set_common_variables(&environment, assignment, NULL);
    environment_set(&environment, "PWD", "%s", program->directory);
    profile_of(launch->job)->set_variables(&environment, launch);

    char *first_line = copy_bytes(arena, launch->script.data, MIN(launch->script.len, 256));
    first_line[strcspn(first_line, "\n")] = '\0';
    Strings arguments = interpreter_for(arena, launch->script, first_line);
    strings_add(arena, &arguments, path);
    for (size_t i = 0; i < program->n_arguments; i++)
        strings_add(arena, &arguments, program->arguments[i]);
    unblock_signals();
    execve(arguments.items[0], strings_vector(arena, arguments), strings_vector(arena, environment.entries));
    dprintf(STDERR_FILENO, "roster: cannot run the script with %s: %m\n", first_line);
    _exit(EXIT_CANNOT_EXECUTE);
}

static bool settle_in(Arena *arena, const Confinement *confinement, const char *path, Error *error)
{
    const Job *job = confinement->assignment->launch->job;
    const Program *program = job->request->program;
    if (setsid() < 0)
        return fail(error, "cannot start a session: %m");
    if (!confinement_enter(confinement, error) || !account_become(confinement->assignment->account, error) ||
        !adopt_limits(program, error) || !open_streams(arena, job, error))
        return false;
    if (access(path, X_OK) != 0)
        error_set(error, REFUSAL__INVALID,
                  "cannot run %s: %m; the cluster's directory must be open to its users and allow programs",
                  path);
    else if (chdir(program->directory) != 0)
        error_set(error, REFUSAL__INVALID, "cannot enter the working directory %s: %m", program->directory);
    else
        return true;
    dprintf(STDERR_FILENO, "roster: %s\n", error->message);
    return false;
}

bool script_start(const Confinement *confinement, Script *script, Error *error)
{
    SCRATCH(scratch);
    const Assignment *assignment = confinement->assignment;
    if (!profile_of(assignment->launch->job))
        return fail(error, "the node does not know the job's dialect");
    const char *path = format(&scratch, RUN_SCRIPT_PATH, assignment->spool);
    int ends[2];
    if (!write_script(path, assignment->launch->script, assignment->account, error))
        return false;
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail(error, "cannot make a pipe: %m");
    DESCRIPTOR(writing_end) = ends[1];
    *script = (Script){.pid = cgroup_fork(confinement->cgroup), .complaints = ends[0]};
    if (script->pid != 0)
        return script->pid > 0 || fail(error, "cannot start a process: %m");

    /* Held here, the shepherd's socket would make it seem alive. */
    if (dup3(writing_end, COMPLAINTS, O_CLOEXEC) != COMPLAINTS)
        _exit(1);
    closefrom(COMPLAINTS + 1);
    if (settle_in(&scratch, confinement, path, error))
        execute(&scratch, assignment, path);
    dprintf(COMPLAINTS, "%s", error->message);
    _exit(1);
}

pid_t script_say_farewell(const Job *job, const Account *account, Outcome outcome)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    closefrom(COMPLAINTS);
    SCRATCH(scratch);
    Error error;
    const Profile *profile = profile_of(job);
    bool opened =
        account_become(account, &error) && redirect(STDERR_FILENO, profile->streams(&scratch, job).error,
                                                    O_WRONLY | O_APPEND | O_NONBLOCK, &error);
    if (opened)
        dprintf(STDERR_FILENO, "%s\n",
                profile->farewell(&scratch, &(Casualty){job, NULL, job->shares[0], outcome, wall_clock()}));
    _exit(0);
}
