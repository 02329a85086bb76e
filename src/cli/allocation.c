/* Finding the host's allocation, and starting the cluster in it. */
#include "cli/allocation.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "cli/daemons.h"
#include "client/client.h"
#include "net/tcp.h"

#define JOIN_PATIENCE SECONDS(300)
#define POLL_PAUSE 50

static const char *host_job_id(void)
{
    const char *job = getenv("SLURM_JOB_ID");
    return job && is_name(job) ? job : NULL;
}

const char *allocation_directory(Arena *arena)
{
    if (!host_job_id() || *or_else(getenv(DIRECTORY_VARIABLE), ""))
        return NULL;
    const char *own = own_directory(arena);
    return format(arena, "%s/slurm-%s", geteuid() == 0 ? own : path_parent(arena, own), host_job_id());
}

const char *allocation_in_use(Arena *arena)
{
    const char *directory = allocation_directory(arena);
    return directory && file_exists(format(arena, SETUP_PATH, directory)) ? directory : NULL;
}

static bool matches_any(Strings patterns, const char *name)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (fnmatch(patterns.items[i], name, 0) == 0)
            return true;
    return false;
}

Strings host_variables(Arena *arena)
{
    Strings hosts =
        split(arena,
              "SLURM_* SLURMD_* SBATCH_* SALLOC_* SRUN_* SCANCEL_* SQUEUE_* SINFO_* SACCT_* SPRIO_* "
              "PMI_* PMIX_* *_MCA_plm_slurm_args HYDRA_LAUNCHER_EXTRA_ARGS "
              "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS",
              " ");
    /* The host's own commands need the first three, and PMIx's settings are the user's. */
    Strings kept = split(arena, "SLURM_CONF SLURM_CONF_SERVER SLURM_JWT PMIX_MCA_* *[!A-Za-z0-9_]*", " ");
    Strings names = {0};
    for (char **entry = environ; *entry; entry++) {
        const char *name = copy_bytes(arena, *entry, strcspn(*entry, "="));
        if (matches_any(hosts, name) && !matches_any(kept, name))
            strings_add(arena, &names, name);
    }
    return names;
}

void forget_host_variables(void)
{
    SCRATCH(scratch);
    Strings names = host_variables(&scratch);
    for (size_t i = 0; i < names.count; i++)
        insist(unsetenv(names.items[i]) == 0);
}

/* Roster's own may come first on PATH, and always has rosterd beside it. */
static char *find_host_srun(Arena *arena, Error *error)
{
    Strings directories = split(arena, getenv("PATH") ?: "", ":");
    for (size_t i = 0; i < directories.count; i++) {
        char *path = path_from(arena, directories.items[i], "srun"), real[PATH_MAX];
        if (*path == '/' && access(path, X_OK) == 0 && realpath(path, real) &&
            !file_exists(path_from(arena, path_parent(arena, real), "rosterd")))
            return path;
    }
    return fail_null(error,
                     "Slurm's srun is not on PATH; add its directory, or load the site's slurm module");
}

static HostJob *read_allocation(Arena *arena, Error *error)
{
    static const char *const amounts[] = {"SLURM_MEM_PER_NODE",  "SLURM_MEM_PER_CPU",    "SLURM_MEM_PER_GPU",
                                          "SLURM_GPUS_PER_TASK", "SLURM_TASKS_PER_NODE", "SLURM_STEP_ID"};
    HostJob *allocation = NEW(arena, host_job);
    allocation->job = copy_text(arena, host_job_id());
    if (!parse_count(getenv("SLURM_JOB_NUM_NODES") ?: "", 1, MAX_HOSTS, &allocation->nodes, error))
        return fail_null(error,
                         "SLURM_JOB_NUM_NODES does not say how many nodes job %s has; run this in its "
                         "script, or in the shell that salloc gives",
                         allocation->job);
    for (size_t i = 0; i < LENGTH(amounts); i++)
        if (getenv(amounts[i]))
            ADD(arena, allocation, variables, format(arena, "%s=%s", amounts[i], getenv(amounts[i])));
    allocation->srun = find_host_srun(arena, error);
    return allocation->srun ? allocation : NULL;
}

HostJob *allocation_find(Arena *arena, const char *directory, Error *error)
{
    Error new_directory;
    const Setup *old = setup_read(arena, directory, &new_directory);
    HostJob *known = old ? old->allocation : NULL;
    if (!host_job_id() && !known)
        return fail_null(error,
                         "this is not a Slurm allocation; run it in a script for sbatch, or under salloc");
    HostJob *allocation = host_job_id() ? read_allocation(arena, error) : known;
    if (allocation && known && !equal(allocation->job, known->job) && daemon_is_running(directory, KEEPER))
        return fail_null(error, "%s is in use by Slurm's job %s; name another directory with --dir",
                         directory, known->job);
    forget_host_variables();
    return allocation;
}

/* Other users of the machine may do the same, so the port is any free one unless it is given. */
void allocation_revise_setup(Arena *arena, Setup *setup, HostJob *allocation, const char *listen)
{
    bool is_same = setup->allocation && equal(setup->allocation->job, allocation->job);
    const char *address = listen ?: is_same ? setup->listen : "0.0.0.0";
    if (!equal(tcp_host_of(arena, address), address))
        setup->listen = (char *)address;
    else if (!is_same || !equal(tcp_host_of(arena, setup->listen), address))
        setup->listen = format(arena, "%s:0", address);
    setup->allocation = allocation;
    setup->login = true;
}

/* A controller that is started again must be where the agents look for it. */
static bool remember_port(Arena *arena, const char *directory, Setup *setup, Error *error)
{
    const char *address = read_value(arena, format(arena, ADDRESS_PATH, directory));
    const char *port = address ? strrchr(address, ':') : NULL;
    if (!port)
        return fail(error, "cannot read " ADDRESS_PATH, directory);
    setup->listen = format(arena, "%s%s", tcp_host_of(arena, setup->listen), port);
    return setup_save(arena, directory, setup, error);
}

static bool count_joined(const char *directory, uint32_t *count, Error *error)
{
    SCRATCH(scratch);
    Route route = route_to(&scratch, directory);
    route.patience = 0;
    const Reply *reply = call_via(&scratch, route, CALL(LIST_NODES, .list_nodes = NO_DETAILS), error);
    *count = 0;
    for (size_t i = 0; reply && i < reply->n_nodes; i++)
        *count += reply->nodes[i]->up != 0;
    return reply != NULL;
}

/* The first complaint is the cause, and the rest its consequences. */
static bool explain_failure(Arena *arena, const char *log, off_t start, const char *what, Error *error)
{
    Bytes text;
    Strings lines = {0};
    if (read_file(arena, log, MAX_FRAME_BYTES, &text, error) && (size_t)start < text.len)
        lines = split(arena, (char *)text.data + start, "\n");
    size_t cause = 0;
    while (cause < lines.count && !strstr(lines.items[cause], "error"))
        cause++;
    if (!lines.count)
        return fail(error, "%s; see %s", what, log);
    return fail(error, "%s (%.600s); see %s", what, lines.items[cause % lines.count], log);
}

bool allocation_start(Arena *arena, const char *directory, Setup *setup, Error *error)
{
    const char *log = format(arena, LOG_PATH, directory, KEEPER);
    const char *arguments[] = {"roster", "up", "--dir", directory, format(arena, "--%s", KEEPER_OPTION),
                               NULL};
    struct stat before;
    off_t start = stat(log, &before) == 0 ? before.st_size : 0;
    pid_t keeper = 0;
    if (!remember_port(arena, directory, setup, error) ||
        (!daemon_is_running(directory, KEEPER) &&
         (keeper = daemon_spawn(directory, KEEPER, arguments, error)) < 0))
        return false;

    uint32_t joined = 0, wanted = setup->allocation->nodes;
    for (Millis deadline = steady_clock() + JOIN_PATIENCE; steady_clock() < deadline; pause_for(POLL_PAUSE)) {
        if (count_joined(directory, &joined, error) && joined >= wanted)
            return true;
        if (keeper ? waitpid(keeper, NULL, WNOHANG) != 0 : !daemon_is_running(directory, KEEPER))
            return explain_failure(arena, log, start, "the host's srun did not start the agents", error);
    }
    return explain_failure(arena, log, start,
                           format(arena, "only %u of %u nodes have joined", joined, wanted), error);
}
