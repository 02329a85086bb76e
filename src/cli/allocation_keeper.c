/* The process that ties the head's life to the host's srun. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/pid_file.h"
#include "base/processes.h"
#include "base/spawn.h"
#include "base/system.h"
#include "cli/allocation.h"
#include "cli/daemons.h"
#include "net/tcp.h"

/* Longer than a guest takes to leave, and shorter than `roster down` waits. */
#define SRUN_PATIENCE 7000

/* One task on each node, with all that the job has there. */
#define STEP_OPTIONS                                                                                         \
    "--ntasks-per-node=1 --whole --mem=0 --cpu-bind=none --mpi=none --export=ALL --input=all "               \
    "--label --kill-on-bad-exit=1 --wait=0 --no-kill --chdir=/ --job-name=roster"

/* A step inherits the job's GPUs for each task, and this one has fewer tasks. So it asks for those of all the
 * tasks of a node. Slurm gives it the same on each, so the node with the fewest decides. */
static void add_gpus_of_all_tasks(Arena *arena, const HostJob *job, Strings *words)
{
    const Environment amounts = {arena, STRINGS_OF(job, variables)};
    Strings kinds = split(arena, environment_get(&amounts, "SLURM_GPUS_PER_TASK") ?: "", ","),
            runs = split(arena, environment_get(&amounts, "SLURM_TASKS_PER_NODE") ?: "", ","); /* "4(x2),3" */
    uint64_t each = 0, tasks = MAX_TASKS;
    for (size_t i = 0; i < runs.count; i++)
        tasks = MIN(tasks, strtoul(runs.items[i], NULL, 10));
    for (size_t i = 0; i < kinds.count; i++) {
        const char *after_type = strrchr(kinds.items[i], ':');
        each += strtoul(after_type ? after_type + 1 : kinds.items[i], NULL, 10);
    }
    if (each && runs.count)
        strings_add(arena, words, format(arena, "--gpus-per-node=%" PRIu64, each * tasks));
}

/* Under `srun --pty bash`, a step holds the allocation already. Otherwise overlapping is avoided, since Slurm
 * 22 then hands out only some of the GPUs of --gpus. salloc's own step has a huge id, and holds nothing. */
static bool is_within_step(Arena *arena, const HostJob *job)
{
    const Environment amounts = {arena, STRINGS_OF(job, variables)};
    Error no_step;
    return parse_count(environment_get(&amounts, "SLURM_STEP_ID") ?: "", 0, INT32_MAX, &(uint32_t){0},
                       &no_step);
}

static Strings srun_command(Arena *arena, const char *directory, const Setup *setup, const char *commands)
{
    const HostJob *allocation = setup->allocation;
    const char *address =
        tcp_is_wildcard(tcp_host_of(arena, setup->listen)) ? strrchr(setup->listen, ':') : setup->listen;
    const char *guest[] = {path_from(arena, commands, "roster"), "up", "--dir", directory, "--join", address};
    Strings words = split(arena,
                          format(arena, "srun --jobid=%s --nodes=%u --ntasks=%u " STEP_OPTIONS,
                                 allocation->job, allocation->nodes, allocation->nodes),
                          " ");
    words.items[0] = allocation->srun;
    add_gpus_of_all_tasks(arena, allocation, &words);
    if (is_within_step(arena, allocation))
        strings_add(arena, &words, "--overlap");
    for (size_t i = 0; i < LENGTH(guest); i++)
        strings_add(arena, &words, guest[i]);
    strings_add(arena, &words, "--" GUEST_OPTION);
    return words;
}

/* This machine's GPUs must not be taken for those of a node that has been given none. */
static Strings srun_variables(Arena *arena, const HostJob *allocation)
{
    static const char *const stale[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK",
                                        "GPU_DEVICE_ORDINAL"};
    Environment environment = environment_current(arena);
    for (size_t i = 0; i < LENGTH(stale); i++)
        environment_unset(&environment, stale[i]);
    for (size_t i = 0; i < allocation->n_variables; i++)
        environment_put(&environment, format(arena, AMOUNT_PREFIX "%s", allocation->variables[i]));
    return environment.entries;
}

/* False if it was told to stop, or has waited for `patience`, first. */
static bool await_srun(pid_t srun, int signals, int patience)
{
    struct signalfd_siginfo received = {0};
    while (waitpid(srun, NULL, WNOHANG) == 0)
        if (received.ssi_signo == SIGTERM ||
            TEMP_FAILURE_RETRY(poll(&(struct pollfd){signals, POLLIN, 0}, 1, patience)) <= 0 ||
            read(signals, &received, sizeof received) != sizeof received)
            return false;
    return true;
}

static bool hold_srun(Arena *arena, const char *directory, const Setup *setup, int signals, Error *error)
{
    const char *commands = program_directory(arena, error);
    Key key;
    int ends[2];
    if (!commands || !key_read(format(arena, CLUSTER_KEY_PATH, directory), &key, error))
        return false;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "cannot make a pipe: %m");
    DESCRIPTOR(input) = ends[0];
    pid_t srun = -1;
    if (write_all(ends[1], key.bytes, sizeof key.bytes) || fail(error, "cannot pass on the key: %m"))
        srun = spawn_detached(strings_vector(arena, srun_command(arena, directory, setup, commands)),
                              strings_vector(arena, srun_variables(arena, setup->allocation)),
                              (int[]){input, STDOUT_FILENO, STDERR_FILENO}, 3, error);
    bool ended = srun < 0 || await_srun(srun, signals, -1);
    close_descriptor(&ends[1]);
    if (!ended && !await_srun(srun, signals, SRUN_PATIENCE))
        signal_descendants(getpid(), SIGTERM, OUTCOME__UNDECIDED); /* srun then has the host kill its step */
    return srun > 0;
}

bool allocation_keep(Arena *arena, const char *directory, Error *error)
{
    const Setup *setup = setup_read(arena, directory, error);
    if (!setup || !setup->allocation)
        return setup && fail(error, "only `roster up --in-allocation` starts this");
    DESCRIPTOR(signals) = watch_over_descendants(error);
    if (signals < 0 || !pid_file_claim(format(arena, PID_PATH, directory, KEEPER), error))
        return false;
    bool held = hold_srun(arena, directory, setup, signals, error);
    return daemon_stop(directory, setup->nodes[0], error) && daemon_stop(directory, NULL, error) && held;
}
