/* The task of the host's srun on one node. The agent and all its jobs stay its descendants, so that the host
 * finds them however it tracks processes. */
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/processes.h"
#include "base/system.h"
#include "cli/allocation.h"
#include "cli/daemons.h"

#define GUEST_PATH "%s/nodes/%s"
#define LEAVING_GRACE SECONDS(4)
#define KILLING_PATIENCE SECONDS(2)

/* Slurm's own list counts the cards that a cgroup hides, so it is the last resort. */
static Strings allotted_gpus(Arena *arena)
{
    static const char *const lists[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK",
                                        "SLURM_STEP_GPUS"};
    for (size_t i = 0; getenv("SLURM_STEP_GPUS") && i < LENGTH(lists); i++)
        if (*or_else(getenv(lists[i]), ""))
            return split(arena, getenv(lists[i]) ?: "", ",");
    return (Strings){0};
}

static Allotment *read_allotment(Arena *arena, Error *error)
{
    Allotment *allotment = NEW(arena, allotment);
    Strings gpus = allotted_gpus(arena);
    SET_STRINGS_OF(allotment, gpus, gpus);
    if (!parse_count(getenv("SLURM_CPUS_ON_NODE") ?: "", 1, MAX_TASKS, &allotment->cpus, error))
        return fail_null(error, "SLURM_CPUS_ON_NODE: %s", error->message);
    cpu_set_t allowed;
    allotment->bound = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                       CPU_COUNT(&allowed) < sysconf(_SC_NPROCESSORS_ONLN);
    const struct {
        const char *variable;
        uint64_t times;
    } memory[] = {{AMOUNT_PREFIX "SLURM_MEM_PER_GPU", gpus.count},
                  {AMOUNT_PREFIX "SLURM_MEM_PER_NODE", 1},
                  {AMOUNT_PREFIX "SLURM_MEM_PER_CPU", allotment->cpus}};
    for (size_t i = 0; i < LENGTH(memory) && !allotment->memory_mib; i++) {
        if (!parse_size(getenv(memory[i].variable) ?: "0", &allotment->memory_mib, error))
            return fail_null(error, "%s: %s", after_prefix(memory[i].variable, AMOUNT_PREFIX),
                             error->message);
        allotment->memory_mib *= memory[i].times;
    }
    return allotment;
}

static bool receive_key(Key *key, Error *error)
{
    for (size_t done = 0; done < sizeof key->bytes;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(STDIN_FILENO, key->bytes + done, sizeof key->bytes - done));
        if (got <= 0)
            return fail(error, "srun did not pass on the cluster's key");
        done += (size_t)got;
    }
    return true;
}

bool guest_arrive(Arena *arena, const char *head, const char *address, Guest *guest, Error *error)
{
    const char *node = getenv("SLURMD_NODENAME"), *launcher = getenv("SLURM_LAUNCH_NODE_IPADDR");
    if (!head || !address || !node || !launcher)
        return fail(error, "only `roster up --in-allocation` starts this, through Slurm's srun");
    *guest = (Guest){.node = copy_text(arena, node),
                     .directory = format(arena, GUEST_PATH, head, node),
                     .controller = *address != ':'         ? address
                                   : strchr(launcher, ':') ? format(arena, "[%s]%s", launcher, address)
                                                           : format(arena, "%s%s", launcher, address),
                     .allotment = read_allotment(arena, error)};
    forget_host_variables();
    return guest->allotment && receive_key(&guest->key, error) &&
           (guest->signals = watch_over_descendants(error)) >= 0;
}

/* Whether any descendants are left. */
static bool reap(void)
{
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return reaped == 0;
}

bool guest_stay(Arena *arena, const Guest *guest, Error *error)
{
    const Setup *setup = setup_read(arena, guest->directory, error);
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN, 0}, {guest->signals, POLLIN, 0}};
    struct signalfd_siginfo received;
    while (setup && TEMP_FAILURE_RETRY(poll(sources, LENGTH(sources), -1)) > 0 && !sources[0].revents &&
           read(guest->signals, &received, sizeof received) == sizeof received &&
           received.ssi_signo != SIGTERM) {
        reap();
        if (daemon_is_running(guest->directory, guest->node) ||
            daemons_start(guest->directory, setup, STRINGS_OF(setup, nodes), error))
            continue;
        log_line("%s", error->message);
        if (!daemon_is_running(guest->directory, guest->node))
            break; /* with no failure, which would end the other nodes too */
    }
    return setup != NULL;
}

void guest_leave(const Guest *guest)
{
    Error error;
    signal_descendants(getpid(), SIGTERM, OUTCOME__NODE_FAILED);
    Millis deadline = steady_clock() + LEAVING_GRACE;
    for (; reap() && steady_clock() < deadline + KILLING_PATIENCE; pause_for(KILL_INTERVAL))
        if (steady_clock() > deadline)
            signal_descendants(getpid(), SIGKILL, OUTCOME__NODE_FAILED);
    if (!daemon_stop(guest->directory, guest->node, &error))
        log_line("%s", error.message);
    close_descriptor(&guest->signals);
}
