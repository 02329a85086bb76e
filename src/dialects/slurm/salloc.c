/* salloc: holds a job for as long as a command, or a shell, runs on this machine. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/processes.h"
#include "client/attendance.h"
#include "client/submission.h"
#include "dialects/slurm/export.h"
#include "dialects/slurm/interactive.h"
#include "dialects/slurm/proposal.h"
#include "dialects/slurm/variables.h"

#define USAGE "salloc [OPTION]... [COMMAND [ARGUMENT]...]\nWith no command, it starts your shell."

static pid_t start_command(Arena *arena, const Wishes *wishes, const Allocation *allocation, Strings command,
                           const sigset_t *signals, Error *error)
{
    const Job *job = allocation->reply->jobs[0]->job;
    Environment environment;
    if (!exported_environment(arena, wishes, false, &environment, error))
        return -1;
    set_job_variables(&environment, job, allocation->reply->cluster);
    environment_set(&environment, "PWD", "%s", job->request->program->directory);
    if (!command.count)
        strings_add(arena, &command, or_else(getenv("SHELL"), "/bin/sh"));
    posix_spawnattr_t attributes;
    insist(posix_spawnattr_init(&attributes) == 0 && posix_spawnattr_setsigmask(&attributes, signals) == 0 &&
           posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK) == 0);
    pid_t child = -1;
    int problem =
        chdir(job->request->program->directory) != 0
            ? errno
            : posix_spawnp(&child, command.items[0], NULL, &attributes, strings_vector(arena, command),
                           strings_vector(arena, environment.entries));
    posix_spawnattr_destroy(&attributes);
    if (problem)
        error_set(error, REFUSAL__INVALID, "Unable to run command \"%s\": %s", command.items[0],
                  strerror(problem));
    return problem ? -1 : child;
}

static void say_revoked(const Allocation *allocation)
{
    Error error;
    const Reply *reply = errand_reply(allocation->attendance, &error);
    const Ending *ending = reply && reply->n_jobs ? reply->jobs[0]->job->ending : NULL;
    if (ending && ending->outcome == OUTCOME__TIMED_OUT)
        say("Job %" PRIu64 " has exceeded its time limit and its allocation has been revoked.",
            allocation->id);
    else
        say("Job allocation %" PRIu64 " has been revoked: %s", allocation->id,
            ending ? or_else(ending->detail, "it has ended") : error.message);
}

/* The terminal sends its signals to the command itself. Those from elsewhere are passed on. */
static bool run_command(Arena *arena, const Wishes *wishes, const Allocation *allocation, Strings command,
                        Ending *ending, Error *error)
{
    static const int numbers[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigset_t handled, usual;
    sigemptyset(&handled);
    for (size_t i = 0; i < LENGTH(numbers); i++)
        sigaddset(&handled, numbers[i]);
    DESCRIPTOR(signals) = signalfd(-1, &handled, SFD_CLOEXEC);
    if (signals < 0 || signal(SIGCHLD, SIG_DFL) == SIG_ERR ||
        pthread_sigmask(SIG_BLOCK, &handled, &usual) != 0)
        return fail(error, "cannot watch for signals: %m");
    pid_t child = start_command(arena, wishes, allocation, command, &usual, error);
    struct pollfd sources[] = {{signals, POLLIN, 0}, {errand_descriptor(allocation->attendance), POLLIN, 0}};
    int status = W_EXITCODE(1, 0);
    while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
        struct signalfd_siginfo received;
        if (poll(sources, LENGTH(sources), -1) <= 0)
            continue;
        if (sources[1].revents) {
            say_revoked(allocation);
            sources[1].fd = -1;
            if (wishes->kill_signal)
                kill(child, (int)wishes->kill_signal);
        }
        if (sources[0].revents && read(signals, &received, sizeof received) == sizeof received &&
            received.ssi_signo != SIGCHLD && (received.ssi_code != SI_KERNEL || received.ssi_signo == SIGHUP))
            kill(child, (int)received.ssi_signo);
    }
    ending_set_status(ending, status);
    return child > 0;
}

int salloc_main(Arena *arena, Strings words, Error *error)
{
    OptionTable table = salloc_options(arena);
    Choices given[] = {options_from_environment(arena, table), {0}};
    Wishes wishes;
    Strings command, warnings = {0};
    if (!options_read(arena, table, words, OPTIONS_FIRST, &given[1], &command, error) ||
        !wishes_gather(arena, given, LENGTH(given), &wishes, &warnings, error))
        return EXIT_BAD_OPTION;
    if (answer_about(wishes.about, USAGE, table))
        return 0;
    if (wishes.no_shell && command.count)
        return !fail(error, "--no-shell runs no command");
    Request *request = check_one_shape((Strings){command.items, MIN(command.count, 1)}, error)
                           ? proposal_make(arena, &wishes, words, warnings, error)
                           : NULL;
    if (!request)
        return 1;
    if (wishes.only_test)
        return proposal_try(arena, request, error);
    request->name = (char *)or_else(request->name, wishes.no_shell ? "no-shell" : "interactive");
    Allocation allocation = {0};
    if (!allocation_obtain(arena, &wishes, request, true, &allocation, error))
        return 1;
    if (!wishes.quiet)
        say("Granted job allocation %" PRIu64, allocation.id);
    if (wishes.no_shell)
        return 0;

    Ending ending = ENDING__INIT;
    *error = (Error){0};
    if (!run_command(arena, &wishes, &allocation, command, &ending, error))
        ending.exit_code = 1;
    if (!wishes.quiet)
        say("Relinquishing job allocation %" PRIu64, allocation.id);
    give_job_back(allocation.id, &ending);
    return exit_code_of(&ending);
}
