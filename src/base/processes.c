#include "base/processes.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/units.h"

#define BROADCAST_MARK 0x524F5300
#define OUTCOME_MASK 0xFF
#define MAX_ROUNDS 8

typedef struct {
    pid_t id, parent;
} Process;

typedef struct {
    Process *items;
    size_t count;
} Processes;

static Processes list_processes(Arena *arena)
{
    Processes all = {0};
    Strings names = {0};
    Error error;
    if (!list_directory(arena, "/proc", &names, &error))
        return all;
    for (size_t i = 0; i < names.count; i++) {
        SCRATCH(scratch);
        pid_t id = (pid_t)strtol(names.items[i], NULL, 10);
        const char *status = id ? read_value(&scratch, format(&scratch, "/proc/%d/stat", id)) : NULL;
        const char *after_name = status ? strrchr(status, ')') : NULL;
        if (after_name)
            APPEND(arena, all.items, all.count,
                   (Process){id, (pid_t)strtol(after_name + strlen(") S"), NULL, 10)});
    }
    return all;
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(((const Process *)a)->id, ((const Process *)b)->id);
}

static bool descends_from(Processes all, const Process *process, pid_t ancestor)
{
    for (size_t depth = 0; process && depth < all.count; depth++) {
        if (process->parent == ancestor)
            return true;
        process = bsearch(&(Process){.id = process->parent}, all.items, all.count, sizeof *process, by_id);
    }
    return false;
}

static Processes list_descendants(Arena *arena, pid_t ancestor)
{
    Processes all = list_processes(arena), own = {0};
    for (size_t i = 0; i < all.count; i++)
        if (descends_from(all, &all.items[i], ancestor))
            APPEND(arena, own.items, own.count, all.items[i]);
    return own;
}

static void signal_each(Processes processes, int number, Outcome why)
{
    for (size_t i = 0; i < processes.count; i++)
        sigqueue(processes.items[i].id, number, (union sigval){.sival_int = BROADCAST_MARK | (int)why});
}

/* Returns them all. A process that has been sent SIGSTOP cannot fork, so they are all known once no new one
 * shows. */
static Processes stop_descendants(Arena *arena, pid_t ancestor)
{
    Processes stopped = {0};
    for (int round = 0; round < MAX_ROUNDS; round++) {
        Processes found = list_descendants(arena, ancestor);
        bool has_new = false;
        for (size_t i = 0; i < found.count; i++)
            has_new |= !stopped.count ||
                       !bsearch(&found.items[i], stopped.items, stopped.count, sizeof(Process), by_id);
        if (!has_new)
            return found;
        signal_each(stopped = found, SIGSTOP, OUTCOME__UNDECIDED);
    }
    return stopped;
}

void signal_descendants(pid_t ancestor, int number, Outcome why)
{
    SCRATCH(scratch);
    if (waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
        return; /* there are none */
    Processes all =
        number == SIGTERM ? stop_descendants(&scratch, ancestor) : list_descendants(&scratch, ancestor);
    signal_each(all, number, why);
    if (number == SIGTERM)
        signal_each(all, SIGCONT, why);
}

bool signal_was_broadcast(const struct signalfd_siginfo *signal, Outcome *why)
{
    *why = (Outcome)(signal->ssi_int & OUTCOME_MASK);
    return signal->ssi_code == SI_QUEUE && (signal->ssi_int & ~OUTCOME_MASK) == BROADCAST_MARK;
}

int watch_over_descendants(Error *error)
{
    sigset_t all, handled;
    sigfillset(&all);
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    sigaddset(&handled, SIGTERM);
    int signals = sigprocmask(SIG_BLOCK, &all, NULL) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0
                      ? signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK)
                      : -1;
    if (signals < 0)
        error_set(error, REFUSAL__INVALID, "cannot watch over processes: %m");
    return signals;
}

void ending_set_status(Ending *ending, int status)
{
    ending->exit_code = WIFEXITED(status) ? (uint32_t)WEXITSTATUS(status) : 0;
    ending->signal = WIFSIGNALED(status) ? (uint32_t)WTERMSIG(status) : 0;
}

int exit_code_of(const Ending *ending)
{
    return (int)(ending->signal ? 128 + ending->signal : ending->exit_code);
}

size_t kill_labelled(const char *label)
{
    SCRATCH(arena);
    Processes all = list_processes(&arena);
    size_t found = 0;
    for (size_t i = 0; i < all.count; i++) {
        SCRATCH(scratch);
        Bytes packed;
        Error not_ours;
        if (!read_file(&scratch, format(&scratch, "/proc/%d/environ", all.items[i].id), MAX_CALL_BYTES,
                       &packed, &not_ours))
            continue;
        Environment environment = environment_unpack(&scratch, packed);
        if (equal(environment_get(&environment, LABEL_VARIABLE) ?: "", label))
            found += kill(all.items[i].id, SIGKILL) == 0;
    }
    return found;
}

void await_child(pid_t child)
{
    int status;
    /* It may run as a job's owner, who could stop it and so hold the node for ever. */
    while (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, WUNTRACED)) == child && WIFSTOPPED(status))
        kill(child, SIGKILL);
}
