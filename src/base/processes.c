#include "base/processes.h"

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

void signal_descendants(pid_t ancestor, int number, Outcome why)
{
    SCRATCH(scratch);
    if (waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
        return; /* there are none */
    Processes all = list_processes(&scratch);
    const union sigval mark = {.sival_int = BROADCAST_MARK | (int)why};
    for (size_t i = 0; i < all.count; i++) {
        if (!descends_from(all, &all.items[i], ancestor))
            continue;
        if (number == SIGTERM)
            sigqueue(all.items[i].id, SIGCONT, mark);
        sigqueue(all.items[i].id, number, mark);
    }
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
