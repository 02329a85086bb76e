#include "launch/script.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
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

static Strings words_of(Arena *arena, const char *const *words)
{
    Strings list = {0};
    for (; *words; words++)
        strings_add(arena, &list, *words);
    return list;
}

/* The words before the script's path. A bash script is itself the login shell, so that it keeps the profiles'
 * functions. Where /bin/sh is bash, scripts find `module`; dash reads no start-up file, so it is told to. */
static Strings interpreter_for(Arena *arena, const Launch *launch, const char *first_line)
{
    const Program *program = launch->job->request->program;
    Strings named = *program->interpreter ? words_of(arena, (const char *[]){program->interpreter, NULL})
                                          : split(arena, first_line + strspn(first_line, "#!"), " \t");
    size_t at = named.count > 1 && equal(basename(named.items[0]), "env");
    const char *shell = named.count ? basename(named.items[at]) : "";
    bool logs_in =
        *program->login_shell && !strings_contain(named, "-l") && !strings_contain(named, "--login");
    if (logs_in && equal(shell, "bash") && named.count == at + 1) {
        strings_add(arena, &named, "-l");
        return named;
    }
    if (equal(shell, "sh") && memmem(launch->script.data, launch->script.len, "module ", strlen("module "))) {
        strings_add(arena, &named, "-c");
        strings_add(arena, &named, ". \"$ROSTER_STARTUP\"; . \"$0\"");
    } else if (!*program->interpreter) {
        named.count = 0; /* the kernel reads the line */
    }
    if (!logs_in)
        return named;
    Strings words = words_of(arena, (const char *[]){program->login_shell, "-l", "-c",
                                                     ". \"$ROSTER_STARTUP\"; exec \"$@\"", "roster", NULL});
    for (size_t i = 0; i < named.count; i++)
        strings_add(arena, &words, named.items[i]);
    return words;
}

Environment script_environment(Arena *arena, const Assignment *assignment)
{
    const Launch *launch = assignment->launch;
    Environment environment = environment_unpack(arena, launch->environment);
    drop_marks_of_other_jobs(&environment, profile_of(launch->job));
    profile_of(launch->job)->set_variables(&environment, job_on_node(arena, assignment));
    set_common_variables(&environment, assignment, NULL);
    environment_set(&environment, "PWD", "%s", launch->job->request->program->directory);
    return environment;
}

static void execute(Arena *arena, const Assignment *assignment, const char *path)
{
    const Launch *launch = assignment->launch;
    const Program *program = launch->job->request->program;
    Environment environment = script_environment(arena, assignment);
    for (size_t i = 0; i < assignment->n_remarks; i++)
        dprintf(STDERR_FILENO, "roster: %s\n", assignment->remarks[i]);

    char *first_line = copy_bytes(arena, launch->script.data, MIN(launch->script.len, 256));
    first_line[strcspn(first_line, "\n")] = '\0';
    Strings arguments = interpreter_for(arena, launch, first_line);
    const char *runner = arguments.count ? arguments.items[0] : first_line;
    strings_add(arena, &arguments, path);
    for (size_t i = 0; i < program->n_arguments; i++)
        strings_add(arena, &arguments, program->arguments[i]);
    unblock_signals();
    environ = strings_vector(arena, environment.entries);
    execvp(arguments.items[0], strings_vector(arena, arguments));
    dprintf(STDERR_FILENO, "roster: cannot run the script with %s: %m\n", runner);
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

/* Returns 0 in a child that has become the owner. */
static pid_t fork_as_owner(const Account *account)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    closefrom(COMPLAINTS);
    Error error;
    if (!account_become(account, &error))
        _exit(1);
    return 0;
}

pid_t script_add_output(const Assignment *assignment, int stream, Bytes text)
{
    pid_t child = text.len ? fork_as_owner(assignment->account) : -1;
    if (child != 0)
        return child;
    SCRATCH(scratch);
    Error error;
    const Job *job = assignment->launch->job;
    Streams streams = profile_of(job)->streams(&scratch, job);
    umask(job->request->program->umask & 0777);
    _exit(!redirect(stream, stream == STDOUT_FILENO ? streams.output : streams.error,
                    O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK, &error) ||
          !write_all(stream, text.data, text.len));
}

pid_t script_say_farewell(const Assignment *assignment, Outcome outcome)
{
    SCRATCH(scratch);
    const Job *job = assignment->launch->job;
    const char *line =
        profile_of(job)->farewell(&scratch, &(Casualty){job, NULL, job->shares[0], outcome, wall_clock()});
    return line ? script_add_output(assignment, STDERR_FILENO, bytes_of(format(&scratch, "%s\n", line))) : -1;
}

pid_t script_conclude(const Assignment *assignment, const Ending *ending)
{
    const Job *job = assignment->launch->job;
    pid_t child = profile_of(job)->conclude ? fork_as_owner(assignment->account) : -1;
    if (child != 0)
        return child;
    SCRATCH(scratch);
    umask(job->request->program->umask & 0777);
    profile_of(job)->conclude(job_on_node(&scratch, assignment), ending);
    _exit(0);
}
