#include "dialects/slurm/variables.h"

#include <unistd.h>

#include "base/bounds.h"
#include "base/hostlist.h"
#include "base/indexes.h"
#include "base/request.h"
#include "base/units.h"
#include "dialects/slurm/terms.h"

/* Scripts do sums with the end time, so a job with no limit gets one a year away, as in Slurm. */
#define ENDLESS SECONDS(365 * 86400)

/* Others, such as SLURM_CPU_BIND and SLURM_MPI_TYPE, are settings that users export for srun. */
static const char *const inherited[] = {
    "SLURM_JOB*",
    "SLURM_STEP*",
    "SLURM_ARRAY_*",
    "SLURM_MEM_PER_*",
    "SLURM_GPUS*",
    "SLURM_NTASKS*",
    "SLURM_NPROCS",
    "SLURM_CPUS_*",
    "SLURM_PROCID",
    "SLURM_LOCALID",
    "SLURM_NODEID",
    "SLURM_GTIDS",
    "SLURM_TASK_PID",
    "SLURM_SRUN_COMM_*",
    "SLURM_LAUNCH_NODE_IPADDR",
    "SLURM_OPEN_MODE",
    "SLURM_EXPORT_ENV",
    "SLURM_RESTART_COUNT",
    "SLURM_UMASK",
    "SLURM_PTY_*",
    "SLURM_DISTRIBUTION",
    "SLURMD_NODENAME",
    "PMI_FD",
    "PMI_RANK",
    "PMI_SIZE",
    "PMI_JOBID",
    "PMIX_NAMESPACE",
    "PMIX_RANK",
    "PMIX_SERVER_*",
    "PMIX_HOSTNAME",
    "PMIX_SYSTEM_TMPDIR",
    "PMIX_GDS_MODULE",
    "PMIX_SECURITY_MODE",
    "PMIX_BFROP_BUFFER_TYPE",
    "PMIX_VERSION",
    "PMI_PORT",
    "PMI_ID",
};

/* These too, if they come from another job, whose options or script set them. */
static const char *const set_by_jobs[] = {"SLURM_GPU_BIND",         "SLURM_HINT",
                                          "SLURM_CPU_BIND*",        "SLURM_MPI_TYPE",
                                          "SLURM_THREADS_PER_CORE", "SRUN_CPUS_PER_TASK"};

static uint32_t cpus_of(const Part *part, const Share *share)
{
    return share->cpus;
}

/* MPI launchers take this for the number of slots. */
static uint32_t slots_of(const Part *part, const Share *share)
{
    bool counts_tasks = part->tasks || part->tasks_per_node ||
                        !(part->whole_nodes || part_scoped_amount(part, RESOURCE_CPU, SCOPE__PER_NODE));
    return counts_tasks ? share->tasks : MAX(share->cpus / cpus_per_task(part), 1);
}

static char *for_each_node(Arena *arena, const Job *job, uint32_t (*count)(const Part *, const Share *))
{
    uint32_t *counts = arena_allocate(arena, job->n_shares * sizeof *counts);
    for (size_t i = 0; i < job->n_shares; i++)
        counts[i] = count(job->request->parts[0], job->shares[i]);
    return format_repeats(arena, counts, job->n_shares);
}

static void set_requested(Environment *environment, const Job *job)
{
    static const struct {
        const char *name, *resource;
        Scope scope;
        uint64_t unit;
    } amounts[] = {
        {"SLURM_CPUS_PER_TASK", RESOURCE_CPU, SCOPE__PER_TASK, WHOLE},
        {"SLURM_CPUS_PER_GPU", RESOURCE_CPU, SCOPE__PER_GPU, WHOLE},
        {"SLURM_MEM_PER_NODE", RESOURCE_MEMORY, SCOPE__PER_NODE, 1},
        {"SLURM_MEM_PER_CPU", RESOURCE_MEMORY, SCOPE__PER_CPU, 1},
        {"SLURM_MEM_PER_GPU", RESOURCE_MEMORY, SCOPE__PER_GPU, 1},
    };
    const Request *request = job->request;
    const Part *part = request->parts[0];
    for (size_t i = 0; i < LENGTH(amounts); i++) {
        const Amount *amount = part_scoped_amount(part, amounts[i].resource, amounts[i].scope);
        if (amount)
            environment_set(environment, amounts[i].name, "%" PRIu64,
                            amount->all ? job->shares[0]->memory_mib
                                        : divide_up(amount->value, amounts[i].unit));
    }
    if (part->tasks || part->tasks_per_node) {
        environment_set(environment, "SLURM_NTASKS", "%u", job_tasks(job));
        environment_set(environment, "SLURM_NPROCS", "%u", job_tasks(job));
    }
    if (part->tasks_per_node)
        environment_set(environment, "SLURM_NTASKS_PER_NODE", "%u", part->tasks_per_node);
    if (*request->account)
        environment_set(environment, "SLURM_JOB_ACCOUNT", "%s", request->account);
    if (job->restarts)
        environment_set(environment, "SLURM_RESTART_COUNT", "%u", job->restarts);
    for (size_t i = 0; i < request->program->n_variables; i++)
        environment_put(environment, request->program->variables[i]);
}

static void set_array_variables(Environment *environment, const Job *job)
{
    const ArrayFacts *array = job->array;
    const struct {
        const char *name;
        uint64_t value;
    } facts[] = {
        {"SLURM_ARRAY_JOB_ID", array->id},        {"SLURM_ARRAY_TASK_ID", indexes_first(job->request->array)},
        {"SLURM_ARRAY_TASK_COUNT", array->count}, {"SLURM_ARRAY_TASK_MIN", array->first},
        {"SLURM_ARRAY_TASK_MAX", array->last},    {"SLURM_ARRAY_TASK_STEP", array->step},
    };
    for (size_t i = 0; i < LENGTH(facts); i++)
        environment_set(environment, facts[i].name, "%" PRIu64, facts[i].value);
}

static void drop_inherited(Environment *environment, const char *id)
{
    bool from_another_job = !equal(environment_get(environment, "SLURM_JOB_ID") ?: id, id);
    for (size_t i = 0; from_another_job && i < LENGTH(set_by_jobs); i++)
        environment_unset(environment, set_by_jobs[i]);
    for (size_t i = 0; i < LENGTH(inherited); i++)
        environment_unset(environment, inherited[i]);
}

void set_job_variables(Environment *environment, const Job *job, const char *cluster)
{
    Arena *arena = environment->arena;
    const Request *request = job->request;
    const char *id = format(arena, "%" PRIu64, job->id), *nodes = job_nodes(arena, job),
               *count = format(arena, "%zu", job->n_shares);
    drop_inherited(environment, id);
    const Setting settings[] = {
        {"SLURM_CLUSTER_NAME", cluster},
        {"SLURM_JOB_START_TIME", format(arena, "%" PRId64, job->start_time / 1000)},
        {"SLURM_JOB_END_TIME",
         format(arena, "%" PRId64, (job_end_time(job) ?: job->start_time + ENDLESS) / 1000)},
        {"SLURM_JOB_LICENSES", or_else(format_licences(arena, request->licences, request->n_licences), NULL)},
        {"SLURM_JOB_RESERVATION", or_else(request->reservation, NULL)},
        {"SLURM_JOB_ID", id},
        {"SLURM_JOBID", id},
        {"SLURM_JOB_NAME", request->name},
        {"SLURM_JOB_PARTITION", request->queue},
        {"SLURM_JOB_QOS", or_else(request->qos, DEFAULT_QOS)},
        {"SLURM_JOB_USER", job->owner->user},
        {"SLURM_JOB_UID", format(arena, "%u", job->owner->uid)},
        {"SLURM_JOB_GID", format(arena, "%u", job->owner->gid)},
        {"SLURM_JOB_NODELIST", nodes},
        {"SLURM_NODELIST", nodes},
        {"SLURM_NODE_ALIASES", "(null)"},
        {"SLURM_JOB_NUM_NODES", count},
        {"SLURM_NNODES", count},
        {"SLURM_TASKS_PER_NODE", for_each_node(arena, job, slots_of)},
        {"SLURM_JOB_CPUS_PER_NODE", for_each_node(arena, job, cpus_of)},
        {"SLURM_SUBMIT_HOST", request->program->submit_host},
        {"SLURM_SUBMIT_DIR", request->program->submit_directory},
    };
    environment_apply(environment, settings, LENGTH(settings));
    set_requested(environment, job);
    if (job->array)
        set_array_variables(environment, job);
}

static void set_node_variables(Environment *environment, const Job *job, const Share *share,
                               size_t gpus_on_node)
{
    Arena *arena = environment->arena;
    Strings gpus = share_gpu_ids(arena, share);
    const Setting settings[] = {
        {"SLURMD_NODENAME", share->node},
        {"SLURM_TOPOLOGY_ADDR", share->node},
        {"SLURM_TOPOLOGY_ADDR_PATTERN", "node"},
        {"SLURM_CPUS_ON_NODE", format(arena, "%u", share->cpus)},
        {"SLURM_TASK_PID", format(arena, "%d", getpid())},
        {"SLURM_PRIO_PROCESS", "0"},
        {"SLURM_JOB_GPUS", gpus.count ? strings_join(arena, gpus, ",") : NULL},
        {"SLURM_GPUS_ON_NODE", gpus_on_node ? format(arena, "%zu", gpus_on_node) : NULL},
    };
    environment_apply(environment, settings, LENGTH(settings));
    if (job->request->program->lifetime == LIFETIME__SCRIPT || environment_get(environment, "HOSTNAME"))
        environment_set(environment, "HOSTNAME", "%s", share->node);
}

void set_script_variables(Environment *environment, const JobOnNode *place)
{
    static const Setting settings[] = {
        {"ENVIRONMENT", "BATCH"}, {"SLURM_PROCID", "0"}, {"SLURM_LOCALID", "0"},
        {"SLURM_NODEID", "0"},    {"SLURM_GTIDS", "0"},
    };
    const Launch *launch = place->launch;
    const Share *share = launch->job->shares[launch->share];
    set_job_variables(environment, launch->job, launch->cluster);
    set_node_variables(environment, launch->job, share, share_gpu_ids(environment->arena, share).count);
    environment_apply(environment, settings, LENGTH(settings));
}

void set_task_variables(Environment *environment, const TaskView *task)
{
    Arena *arena = environment->arena;
    const Job *job = task->job;
    const Step *step = task->step;
    Strings names = {0};
    uint32_t *counts = arena_allocate(arena, step->n_shares * sizeof *counts), total = 0;
    for (size_t i = 0; i < step->n_shares; i++) {
        APPEND(arena, names.items, names.count, job->shares[step->shares[i]->share]->node);
        total += counts[i] = step->shares[i]->tasks;
    }
    /* Scripts rename their job to steer libraries, such as Lightning, that go by its name. */
    bool from_this_job =
        equal(environment_get(environment, "SLURM_JOB_ID") ?: "", format(arena, "%" PRIu64, job->id));
    const char *name = from_this_job ? environment_get(environment, "SLURM_JOB_NAME") : job->request->name;
    set_job_variables(environment, job, task->cluster);
    set_node_variables(environment, job, job->shares[step->shares[task->node]->share], task->step_gpus);

    const char *id = format(arena, "%u", step->id), *tasks = format(arena, "%u", total),
               *nodes = format(arena, "%zu", step->n_shares),
               *layout = format_repeats(arena, counts, step->n_shares);
    const Setting settings[] = {
        {"SLURM_JOB_NAME", name},
        {"SLURM_STEP_ID", id},
        {"SLURM_STEPID", id},
        {"SLURM_STEP_NODELIST", hostlist_format(arena, names)},
        {"SLURM_NODELIST", hostlist_format(arena, names)},
        {"SLURM_STEP_NUM_NODES", nodes},
        {"SLURM_NNODES", nodes},
        {"SLURM_STEP_NUM_TASKS", tasks},
        {"SLURM_NTASKS", tasks},
        {"SLURM_NPROCS", tasks},
        {"SLURM_STEP_TASKS_PER_NODE", layout},
        {"SLURM_TASKS_PER_NODE", layout},
        {"SLURM_STEP_GPUS", task->gpu_ids.count ? strings_join(arena, task->gpu_ids, ",") : NULL},
        {"SLURM_PROCID", format(arena, "%u", task->rank)},
        {"SLURM_LOCALID", format(arena, "%u", task->local_rank)},
        {"SLURM_NODEID", format(arena, "%u", task->node)},
        {"SLURM_GTIDS", task->local_ranks},
    };
    environment_apply(environment, settings, LENGTH(settings));
}
