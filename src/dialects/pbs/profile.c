#include "dialects/pbs/profile.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/request.h"
#include "base/typed.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/terms.h"

#define NODE_FILE "nodefile"
#define GPU_FILE "gpufile"

static const char *full_id(Arena *arena, const Job *job)
{
    return pbs_id(arena, job, job_attribute(job, "server"));
}

/* `letter` is 'o' or 'e'. A pattern that ends in a slash is a directory, and one that ends in "/." the
 * directory for the usual name. Before the job has an id, "%" stands for that. */
static const char *stream_path(Arena *arena, const Job *job, const char *pattern, char letter)
{
    const Indexes *tasks = job->request->array;
    const char *index = !tasks                  ? ""
                        : !job->id              ? "%"
                        : indexes_is_one(tasks) ? format(arena, "%u", indexes_first(tasks))
                                                : ARRAY_INDEX_MARK;
    const char *id = job->id ? full_id(arena, job) : "%", *job_name = as_file_name(arena, job->request->name);
    const Setting names[] = {
        {"PBS_JOBID", id},
        {"PBS_JOBNAME", job_name},
        {"PBS_ARRAYID", index},
        {"PBS_ARRAY_INDEX", index},
        {"PBS_O_WORKDIR", job_variable(job, "PBS_O_WORKDIR")},
        {"HOME", job_variable(job, "PBS_O_HOME")},
        {"USER", job_variable(job, "PBS_O_LOGNAME")},
    };
    Text path = text_new(arena);
    for (const char *mark; tasks && (mark = strstr(pattern, ARRAY_INDEX_MARK));
         pattern = mark + strlen(ARRAY_INDEX_MARK))
        text_format(&path, "%.*s%s", (int)(mark - pattern), pattern, index);
    text_add(&path, pattern);
    char *name = expand_names(arena, path.data, names, LENGTH(names));
    const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    if (!*name || equal(last, "."))
        name =
            format(arena, "%.*s%s.%c%s%s%s", (int)(last - name), name, job_name, letter,
                   job->id ? format(arena, "%" PRIu64, job_submitted_id(job)) : "%", tasks ? "." : "", index);
    else if (!*last)
        name = format(arena, "%s%s.%s", name, id, letter == 'o' ? "OU" : "ER");
    return path_from(arena, job->request->program->submit_directory, name);
}

static Streams streams(Arena *arena, const Job *job)
{
    const Program *program = job->request->program;
    const char *output = stream_path(arena, job, program->output, 'o'),
               *errors = stream_path(arena, job, program->error, 'e'), *join = job_attribute(job, "join");
    return (Streams){"/dev/null", equal(join, "eo") ? errors : output, equal(join, "oe") ? output : errors};
}

/* Other nodes are taken to number their GPUs as this one does. */
static char *gpu_lines(Arena *arena, const JobOnNode *place)
{
    const Job *job = place->launch->job;
    Text text = text_new(arena);
    for (size_t s = 0; s < job->n_shares; s++) {
        const Share *share = job->shares[s];
        Strings numbers = s == place->launch->share ? place->gpu_numbers : (Strings){0};
        for (size_t i = 0; s != place->launch->share && i < share->n_items; i++)
            if (equal(share->items[i]->map, RESOURCE_GPU))
                strings_add(arena, &numbers,
                            place->is_fenced ? format(arena, "%zu", numbers.count) : share->items[i]->id);
        for (size_t i = 0; i < numbers.count; i++)
            text_format(&text, "%s-gpu%s\n", share->node, numbers.items[i]);
    }
    return text.data;
}

static JobFiles files(Arena *arena, const JobOnNode *place)
{
    const JobFile both[] = {
        {NODE_FILE,
         format(arena, "%s\n", strings_join(arena, job_task_nodes(arena, place->launch->job), "\n"))},
        {GPU_FILE, gpu_lines(arena, place)},
    };
    return (JobFiles){arena_copy(arena, both, sizeof both), LENGTH(both)};
}

/* No MPI library's usual build starts ranks through PBS, so each is pointed at a remote shell that does. Open
 * MPI 4 would not read the node file at all, and its daemons would leave the step that they are started in.
 */
static void point_launchers_here(Environment *environment, const JobOnNode *place, const char *node_file)
{
    const char *agent = path_from(environment->arena, place->commands, "roster-rsh");
    const Setting settings[] = {
        {"OMPI_MCA_orte_default_hostfile", node_file},
        {"OMPI_MCA_plm_rsh_agent", agent},
        {"OMPI_MCA_orte_leave_session_attached", "1"},
        {"PRTE_MCA_plm_ssh_agent", agent},
        {"PRTE_MCA_prte_leave_session_attached", "1"},
        {"HYDRA_LAUNCHER", "rsh"},
        {"HYDRA_LAUNCHER_EXEC", agent},
        {"I_MPI_HYDRA_BOOTSTRAP", "rsh"},
        {"I_MPI_HYDRA_BOOTSTRAP_EXEC", agent},
    };
    environment_apply(environment, settings, LENGTH(settings));
}

static void set_job_variables(Environment *environment, const JobOnNode *place)
{
    Arena *arena = environment->arena;
    const Job *job = place->launch->job;
    const Request *request = job->request;
    bool is_batch = request->program->lifetime == LIFETIME__SCRIPT,
         is_torque = setting_of(STRINGS_OF(request, resources), "nodes") != NULL;
    const char *index = request->array ? format(arena, "%u", job_task_index(job)) : NULL;
    const char *threads = pbs_chunk_value(arena, job, "ompthreads") ?: pbs_chunk_value(arena, job, "ncpus") ?: format(arena, "%u", is_torque || request->parts[0]->whole_nodes ? job->shares[0]->cpus : 1);
    size_t processes = job_task_nodes(arena, job).count;
    const Setting settings[] = {
        {"PBS_JOBID", full_id(arena, job)},
        {"PBS_JOBNAME", request->name},
        {"PBS_QUEUE", request->queue},
        {"PBS_O_QUEUE", request->queue},
        {"PBS_O_SYSTEM", "Linux"},
        {"PBS_SERVER", place->launch->cluster},
        {"PBS_ENVIRONMENT", is_batch ? "PBS_BATCH" : "PBS_INTERACTIVE"},
        {"ENVIRONMENT", is_batch ? "BATCH" : NULL},
        {"PBS_ARRAY_INDEX", index},
        {"PBS_ARRAYID", index},
        {"PBS_ARRAY_ID", index ? pbs_array_id(arena, job, place->launch->cluster) : NULL},
        {"PBS_ACCOUNT", or_else(request->account, NULL)},
        {"PBS_JOBDIR", request->program->directory},
        {"PBS_WALLTIME", request->time_limit_s ? format(arena, "%u", request->time_limit_s) : NULL},
        {"PBS_NP", format(arena, "%zu", processes)},
        {"PBS_NUM_NODES", format(arena, "%zu", job->n_shares)},
        {"PBS_NUM_PPN", format(arena, "%u", request->parts[0]->tasks_per_node ?: job->shares[0]->cpus)},
        {"PBS_NCPUS", format(arena, "%u", job_held_cpus(job))},
        {"PBS_NGPUS", format(arena, "%u", job_held_gpus(job))},
        {"NCPUS", threads},
    };
    environment_apply(environment, settings, LENGTH(settings));
    if (pbs_chunk_value(arena, job, "ompthreads") ||
        (!is_torque && !environment_get(environment, "OMP_NUM_THREADS")))
        environment_set(environment, "OMP_NUM_THREADS", "%s", threads);
    for (size_t i = 0; i < request->program->n_variables; i++)
        environment_put(environment, request->program->variables[i]);
    if (processes > 1)
        point_launchers_here(environment, place, path_from(arena, place->spool, NODE_FILE));
}

static void set_node_variables(Environment *environment, const JobOnNode *place, uint32_t rank, uint32_t task)
{
    environment_set(environment, "PBS_NODEFILE", "%s/" NODE_FILE, place->spool);
    environment_set(environment, "PBS_GPUFILE", "%s/" GPU_FILE, place->spool);
    environment_set(environment, "PBS_NODENUM", "%u", place->launch->share);
    environment_set(environment, "PBS_VNODENUM", "%u", rank);
    environment_set(environment, "PBS_TASKNUM", "%u", task);
    if (environment_get(environment, "HOSTNAME"))
        environment_set(environment, "HOSTNAME", "%s",
                        place->launch->job->shares[place->launch->share]->node);
}

static void set_variables(Environment *environment, const JobOnNode *place)
{
    set_job_variables(environment, place);
    set_node_variables(environment, place, 0, 1);
}

/* What a job's script has changed stays changed in its tasks. */
static void set_task_variables(Environment *environment, const TaskView *task)
{
    if (!environment_get(environment, "PBS_JOBID"))
        set_job_variables(environment, task->place);
    set_node_variables(environment, task->place, task->rank, task->rank + 2);
}

static char *farewell(Arena *arena, const Casualty *casualty)
{
    const Job *job = casualty->job;
    if (casualty->outcome != OUTCOME__TIMED_OUT ||
        (casualty->step && job->request->program->lifetime == LIFETIME__SCRIPT))
        return out_of_memory_remark(arena, casualty);
    return format(arena, "=>> PBS: job killed: walltime %" PRId64 " exceeded limit %u",
                  MAX(job_elapsed(job, casualty->time) / 1000, job->request->time_limit_s),
                  job->request->time_limit_s);
}

static LetterText letter(Arena *arena, const Job *job, MailEvent event, bool for_array)
{
    const char *id = (for_array ? pbs_array_id : pbs_id)(arena, job, job_attribute(job, "server"));
    return (LetterText){format(arena, "PBS JOB %s", id),
                        format(arena, "PBS Job Id: %s\n%s", id, letter_body(arena, job, event, for_array))};
}

/* A job that failed keeps its files, whatever -R says. */
static void conclude(const JobOnNode *place, const Ending *ending)
{
    SCRATCH(scratch);
    const Job *job = place->launch->job;
    Streams paths = streams(&scratch, job);
    const char *unwanted = ending->outcome == OUTCOME__COMPLETED ? job_attribute(job, "remove") : "";
    for (; *unwanted; unwanted++) {
        const char *path = *unwanted == 'o' ? paths.output : paths.error;
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
            unlink(path);
    }
}

const Profile pbs_profile = {
    .dialect = "pbs",
    .marks =
        (const char *const[]){"PBS_JOBID", "PBS_*", "NCPUS", "OMP_NUM_THREADS",
                              "OMPI_MCA_orte_default_hostfile", "OMPI_MCA_plm_rsh_agent",
                              "PRTE_MCA_plm_ssh_agent", "HYDRA_LAUNCHER*", "I_MPI_HYDRA_BOOTSTRAP*", NULL},
    .set_variables = set_variables,
    .set_task_variables = set_task_variables,
    .streams = streams,
    .farewell = farewell,
    .letter = letter,
    .files = files,
    .conclude = conclude,
};
