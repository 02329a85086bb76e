#include "launch/script_hooks.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/config.h"
#include "base/file.h"
#include "base/indexes.h"
#include "base/processes.h"
#include "base/request.h"
#include "base/system.h"
#include "launch/cgroup.h"
#include "launch/hooks.h"
#include "launch/owner.h"
#include "launch/script.h"

#define MAX_OUTPUT_BYTES (4 * MIB)

typedef struct {
    const char *kind;
    HookCommand command;
    const Account *account;
    int streams[3];
} Hook;

static Strings expand_arguments(Arena *arena, const Assignment *assignment, Strings words)
{
    const Job *job = assignment->launch->job;
    const Setting names[] = {
        {"job_id", format(arena, "%" PRIu64, job_submitted_id(job))},
        {"ja_task_id", format(arena, "%u", job->array ? indexes_first(job->request->array) : 0)},
        {"job_owner", job->owner->user},
        {"queue", job->request->queue},
        {"host", job->shares[0]->node},
    };
    Strings expanded = {0};
    for (size_t i = 0; i < words.count; i++)
        strings_add(arena, &expanded, expand_names(arena, words.items[i], names, LENGTH(names)));
    return expanded;
}

static bool settle_as_owner(const Confinement *confinement, const Hook *hook, Error *error)
{
    const char *directory = confinement->assignment->launch->job->request->program->directory;
    return confinement_enter(confinement, error) && account_become(hook->account, error) &&
           (chdir(directory) == 0 || fail(error, "cannot enter %s: %m", directory));
}

static void become_hook(const Confinement *confinement, const Hook *hook)
{
    SCRATCH(scratch);
    const Assignment *assignment = confinement->assignment;
    for (int i = 0; i < (int)LENGTH(hook->streams); i++)
        if (dup2(hook->streams[i], i) != i)
            _exit(1);
    closefrom(LENGTH(hook->streams));
    Error error = {.message = "cannot start a session"};
    if (setsid() >= 0 && (hook->command.user ? account_become(hook->account, &error)
                                             : settle_as_owner(confinement, hook, &error))) {
        Environment environment = hook->command.user ? hook_variables(&scratch, assignment, hook->kind)
                                                     : script_environment(&scratch, assignment);
        char **words = strings_vector(&scratch, expand_arguments(&scratch, assignment, hook->command.words));
        unblock_signals();
        execve(words[0], words, strings_vector(&scratch, environment.entries));
        error_set(&error, REFUSAL__INVALID, "cannot run %s: %m", words[0]);
    }
    dprintf(STDERR_FILENO, "%s\n", error.message);
    _exit(1);
}

static const Account *find_account(Arena *arena, const Assignment *assignment, const char *name, Error *error)
{
    if (!name)
        return assignment->account;
    const struct passwd *user = getpwnam(name);
    if (!user)
        return fail_null(error, "the node has no user %s", name);
    Identity identity = IDENTITY__INIT;
    identity.user = (char *)name;
    identity.uid = user->pw_uid;
    identity.gid = user->pw_gid;
    return account_find(arena, &identity, error);
}

static void pass_output_on(const Assignment *assignment, int stream, int file)
{
    SCRATCH(scratch);
    Bytes text = {(size_t)MIN(MAX(lseek(file, 0, SEEK_END), 0), (off_t)MAX_OUTPUT_BYTES), NULL};
    text.data = arena_allocate(&scratch, text.len + 1);
    pid_t child = pread(file, text.data, text.len, 0) == (ssize_t)text.len
                      ? script_add_output(assignment, stream, text)
                      : -1;
    await_child(child);
}

static bool run(const Confinement *confinement, Hook hook, Sequel *sequel, Error *error)
{
    SCRATCH(scratch);
    const Assignment *assignment = confinement->assignment;
    const char *variables = path_from(&scratch, assignment->spool, VARIABLES_FILE);
    if (!(hook.account = find_account(&scratch, assignment, hook.command.user, error)))
        return fail_within(error, "the %s failed", hook.kind);
    DESCRIPTOR(nothing) = hook.streams[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC);
    DESCRIPTOR(output) = hook.streams[STDOUT_FILENO] = memfd_create("output", MFD_CLOEXEC);
    DESCRIPTOR(errors) = hook.streams[STDERR_FILENO] = memfd_create("errors", MFD_CLOEXEC);
    bool is_ready = nothing >= 0 && output >= 0 && errors >= 0 &&
                    (!equal(hook.kind, "prolog") || chown(variables, hook.account->uid, (gid_t)-1) == 0);
    pid_t child = is_ready ? cgroup_fork(hook.command.user ? -1 : confinement->cgroup) : -1;
    if (child == 0)
        become_hook(confinement, &hook);
    if (child < 0)
        return fail(error, "cannot start the %s: %m", hook.kind);
    bool passed = hook_await(assignment, hook.kind, child, errors, sequel, error);
    pass_output_on(assignment, STDOUT_FILENO, output);
    pass_output_on(assignment, STDERR_FILENO, errors);
    if (!passed && !*sequel && !hook.command.user)
        *sequel = SEQUEL__HOLD_FOR_ERROR;
    return passed;
}

static bool is_wanted(const Confinement *confinement, const char *command)
{
    return *command && profile_of(confinement->assignment->launch->job)->set_hook_variables;
}

bool run_script_prolog(Confinement *confinement, Sequel *sequel, Error *error)
{
    SCRATCH(scratch);
    const char *command = confinement->assignment->launch->chores->script_prolog;
    Hook hook = {.kind = "prolog"};
    return !is_wanted(confinement, command) ||
           (hook_parse(&scratch, command, &hook.command, error) && run(confinement, hook, sequel, error));
}

bool run_script_epilog(Confinement *confinement, Sequel *sequel, Error *error)
{
    SCRATCH(scratch);
    const char *command = confinement->assignment->launch->chores->script_epilog;
    Hook hook = {.kind = "epilog"};
    if (!is_wanted(confinement, command))
        return true;
    if (!hook_parse(&scratch, command, &hook.command, error))
        return false;
    if (hook.command.user)
        return run(confinement, hook, sequel, error);
    bool passed = confinement_build(confinement, error) && run(confinement, hook, sequel, error);
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;
         pause_for(ended ? 0 : KILL_INTERVAL))
        signal_descendants(getpid(), SIGKILL, OUTCOME__UNDECIDED);
    while (!confinement_destroy(confinement->mark))
        pause_for(KILL_INTERVAL);
    return passed;
}
