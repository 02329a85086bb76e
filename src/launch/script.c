#include "launch/script.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "dialects/profile.h"
#include "launch/gpus.h"
#include "launch/processes.h"

#define COMPLAINTS 3
#define EXIT_CANNOT_EXECUTE 2

/* bash expands BASH_ENV, so a path cannot stand there as it is. */
#define STARTUP_REFERENCE "${ROSTER_STARTUP-}"

static bool write_script(const char *path, Bytes contents, const Account *account, Error *error)
{
    DESCRIPTOR(file) = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    return (file >= 0 && write_all(file, contents.data, contents.len) &&
            fchown(file, account->uid, (gid_t)-1) == 0) ||
           fail(error, "cannot write %s: %m", path);
}

/* The submitter's limits, as far as the node's own allow. */
static bool adopt_limits(const Program *program, Error *error)
{
    umask(program->umask & 0777);
    for (size_t i = 0; i < program->n_limits; i++) {
        struct rlimit limit;
        if (getrlimit(program->limits[i]->resource, &limit) != 0)
            continue;
        limit.rlim_cur = MIN(program->limits[i]->soft, limit.rlim_max);
        if (setrlimit(program->limits[i]->resource, &limit) != 0)
            return fail(error, "cannot set a resource limit: %m");
    }
    return true;
}

static bool redirect(int stream, const char *path, int flags, Error *error)
{
    SCRATCH(scratch);
    if (flags & O_CREAT && !make_directories(&scratch, path_parent(&scratch, path), 0777, NULL, error))
        return false;
    DESCRIPTOR(file) = open(path, flags | O_NOCTTY, 0666);
    return (file >= 0 && dup2(file, stream) == stream) || fail(error, "cannot open %s: %m", path);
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

/* A login profile may reset PATH; bash reads BASH_ENV after it. */
static void point_at_cluster(Environment *environment, const Assignment *assignment)
{
    const char *commands = assignment->command_directory;
    const char *path = environment_get(environment, "PATH") ?: "/usr/local/bin:/usr/bin:/bin";
    if (!strings_contain(split(environment->arena, path, ":"), commands))
        environment_set(environment, "PATH", "%s:%s", commands, path);
    const char *startup = environment_get(environment, "BASH_ENV") ?: "";
    if (!equal(startup, STARTUP_REFERENCE))
        environment_set(environment, "ROSTER_BASH_ENV", "%s", startup);
    environment_set(environment, "ROSTER_STARTUP", "%s", assignment->bash_startup_file);
    environment_put(environment, "BASH_ENV=" STARTUP_REFERENCE);
    environment_set(environment, DIRECTORY_VARIABLE, "%s", assignment->cluster_directory);
    environment_set(environment, LABEL_VARIABLE, "%s", assignment->label);
}

static void execute(Arena *arena, const Assignment *assignment, const char *path)
{
    const Launch *launch = assignment->launch;
    const Program *program = launch->job->request->program;
    Environment environment = environment_unpack(arena, launch->environment);
    point_at_cluster(&environment, assignment);
    gpus_set_variables(&environment, assignment);
    environment_set(&environment, "PWD", "%s", program->directory);
    profile_of(launch->job)->set_variables(&environment, launch);

    Strings arguments = {0};
    strings_add(arena, &arguments, path);
    for (size_t i = 0; i < program->n_arguments; i++)
        strings_add(arena, &arguments, program->arguments[i]);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(path, strings_vector(arena, arguments), strings_vector(arena, environment.entries));

    const char *first_line = copy_bytes(arena, launch->script.data, MIN(launch->script.len, 256));
    dprintf(STDERR_FILENO, "roster: cannot run the script with %.*s: %m\n", (int)strcspn(first_line, "\n"),
            first_line);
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
    *script = (Script){.pid = confinement_fork(confinement), .complaints = ends[0]};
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

char *script_complaint(Arena *arena, const Script *script)
{
    char text[sizeof(Error)];
    ssize_t length = read(script->complaints, text, sizeof text);
    return copy_bytes(arena, text, (size_t)MAX(length, 0));
}

void script_say_farewell(const Job *job, const Account *account, Outcome outcome)
{
    if (fork() != 0)
        return;
    closefrom(COMPLAINTS);
    SCRATCH(scratch);
    Error error;
    const Profile *profile = profile_of(job);
    bool opened =
        account_become(account, &error) && redirect(STDERR_FILENO, profile->streams(&scratch, job).error,
                                                    O_WRONLY | O_APPEND | O_NONBLOCK, &error);
    if (opened)
        dprintf(STDERR_FILENO, "%s\n", profile->farewell(&scratch, job, outcome, wall_clock()));
    _exit(0);
}
