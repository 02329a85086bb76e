#include "dialects/gridengine/profile.h"

#include <sys/utsname.h>

#include "base/cpus.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/request.h"
#include "base/typed.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/terms.h"

#define HOST_FILE "pe_hostfile"
#define SLOTS_FILE "slots" /* Open MPI 5 may have been built not to read the other */
#define CELL "default"
#define EXIT_RUN_AGAIN 99
#define EXIT_HOLD 100

/* `letter` is 'o' or 'e'. A pattern that ends in a slash is a directory. Before the job has an id, a task or
 * a node, "%" stands for that. */
static const char *stream_path(Arena *arena, const Job *job, const char *pattern, char letter)
{
    const Indexes *tasks = job->request->array;
    const char *id = job->id ? format(arena, "%" PRIu64, job_submitted_id(job)) : "%",
               *task = !tasks || (job->id && indexes_is_one(tasks)) ? format(arena, "%u", job_task_index(job))
                                                                    : "%";
    const char *job_name = as_file_name(arena, job->request->name);
    const Setting names[] = {
        {"JOB_ID", id},
        {"JOB_NAME", job_name},
        {"TASK_ID", task},
        {"SGE_TASK_ID", task},
        {"HOSTNAME", job->n_shares ? job->shares[0]->node : "%"},
        {"USER", job_variable(job, "SGE_O_LOGNAME")},
        {"HOME", job_variable(job, "SGE_O_HOME")},
    };
    char *name = expand_names(arena, pattern, names, LENGTH(names));
    if (!*name || name[strlen(name) - 1] == '/')
        name =
            format(arena, "%s%s.%c%s%s%s", name, job_name, letter, id, tasks ? "." : "", tasks ? task : "");
    return path_from(arena, job->request->program->directory, name);
}

static Streams streams(Arena *arena, const Job *job)
{
    const Program *program = job->request->program;
    const char *output = stream_path(arena, job, program->output, 'o');
    return (Streams){stream_path(arena, job, or_else(program->input, "/dev/null"), 'i'), output,
                     *job_attribute(job, "join") == 'y' ? output
                                                        : stream_path(arena, job, program->error, 'e')};
}

static const char *own_architecture(Arena *arena)
{
    struct utsname system;
    return ge_architecture(arena, uname(&system) == 0 ? system.machine : "");
}

/* The job's spool stands in for the installation, where launchers look for qrsh and scripts for settings. */
static JobFiles files(Arena *arena, const JobOnNode *place)
{
    const Job *job = place->launch->job;
    Text hosts = text_new(arena), slots = text_new(arena);
    for (size_t i = 0; i < job->n_shares; i++) {
        const Share *share = job->shares[i];
        text_format(&hosts, "%s %u %s@%s UNDEFINED\n", share->node, share->tasks, job->request->queue,
                    share->node);
        text_format(&slots, "%s slots=%u\n", share->node, share->tasks);
    }
    const JobFile all[] = {
        {"config", format(arena,
                          "job_id=%" PRIu64
                          "\nja_task_id=%u\njob_owner=%s\nqueue=%s\nhost=%s\npe_slots=%u\nadd_grp_id=%u\n",
                          job_submitted_id(job), job_task_index(job), job->owner->user, job->request->queue,
                          job->shares[place->launch->share]->node, job_tasks(job), place->group)},
        {format(arena, "bin/%s", own_architecture(arena)), place->commands, true},
        {CELL "/common/settings.sh", ""},
        {HOST_FILE, hosts.data},
        {SLOTS_FILE, slots.data},
    };
    return (JobFiles){arena_copy(arena, all, sizeof all), LENGTH(all)};
}

static void set_granted(Environment *environment, const JobOnNode *place, const char *map, const char *name)
{
    Strings ids = {0};
    for (size_t i = 0; i < place->launch->n_granted; i++)
        if (equal(place->launch->items[place->launch->granted[i]]->map, map))
            strings_add(environment->arena, &ids, place->item_names.items[i]);
    const char *value = ids.count ? strings_join(environment->arena, ids, " ") : NULL;
    const Setting settings[] = {{format(environment->arena, "SGE_HGR_%s", name), value},
                                {format(environment->arena, "SGE_HGR_TASK_%s", name), value}};
    environment_apply(environment, settings, LENGTH(settings));
}

/* Each host's own, under the map's name and under the site's alias that the job used. */
static void set_all_granted(Environment *environment, const JobOnNode *place)
{
    const Launch *launch = place->launch;
    const Part *part = launch->job->request->parts[0];
    environment_unset(environment, "SGE_HGR_*");
    for (size_t i = 0; i < launch->n_granted; i++) {
        const char *map = launch->items[launch->granted[i]]->map;
        if (!i || !equal(map, launch->items[launch->granted[i - 1]]->map))
            set_granted(environment, place, map, map);
    }
    for (size_t i = 0; i < part->n_amounts; i++)
        if (is_name(part->amounts[i]->asked_as))
            set_granted(environment, place, part->amounts[i]->resource, part->amounts[i]->asked_as);
}

static const char *number_or_undefined(Arena *arena, const Job *job, uint32_t number)
{
    return job->array ? format(arena, "%u", number) : "undefined";
}

static void set_hook_variables(Environment *environment, const JobOnNode *place)
{
    Arena *arena = environment->arena;
    const Job *job = place->launch->job;
    const ArrayFacts *array = job->array ?: &(ArrayFacts)ARRAY_FACTS__INIT;
    const char *architecture = own_architecture(arena), *nodes = format(arena, "%zu", job->n_shares);
    const Setting settings[] = {
        {"JOB_ID", format(arena, "%" PRIu64, job_submitted_id(job))},
        {"SGE_TASK_ID", number_or_undefined(arena, job, job_task_index(job))},
        {"SGE_TASK_FIRST", number_or_undefined(arena, job, array->first)},
        {"SGE_TASK_LAST", number_or_undefined(arena, job, array->last)},
        {"SGE_TASK_STEPSIZE", number_or_undefined(arena, job, array->step)},
        {"NSLOTS", format(arena, "%u", job_tasks(job))},
        {"NHOSTS", nodes},
        {"NQUEUES", nodes},
        {"QUEUE", job->request->queue},
        {"HOSTNAME", job->shares[place->launch->share]->node},
        {"USER", job->owner->user},
        {"LOGNAME", job->owner->user},
        {"RESTARTED", job->restarts ? "1" : "0"},
        {"SGE_ROOT", place->spool},
        {"SGE_CELL", CELL},
        {"SGE_CLUSTER_NAME", place->launch->cluster},
        {"ARC", architecture},
        {"SGE_ARCH", architecture},
        {"SGE_BINARY_PATH", place->commands},
        {"SGE_JOB_SPOOL_DIR", place->spool},
        {"TMP", place->tmp_directory},
    };
    environment_apply(environment, settings, LENGTH(settings));
    set_all_granted(environment, place);
}

static const char *bound_cpus(Arena *arena, const Launch *launch)
{
    const Share *share = launch->job->shares[launch->share];
    Bitset cores = bitset_of(or_else(share->allowed_cores, share->cores));
    Cpus cpus = cpus_of_cores(arena, launch->cores, launch->n_cores, &cores, false);
    Strings numbers = {0};
    for (size_t i = 0; i < cpus.count; i++)
        strings_add(arena, &numbers,
                    format(arena, "%u", cpus_are_hardware(cpus) ? cpus.items[i].os_cpu : cpus.items[i].id));
    return strings_join(arena, numbers, " ");
}

static void set_variables(Environment *environment, const JobOnNode *place)
{
    Arena *arena = environment->arena;
    const Job *job = place->launch->job;
    const Request *request = job->request;
    const Program *program = request->program;
    const char *pe = or_else(ge_pe_name(arena, job), NULL);
    bool is_batch = program->lifetime == LIFETIME__SCRIPT;
    Streams paths = is_batch ? streams(arena, job) : (Streams){0};
    const Setting settings[] = {
        {"JOB_NAME", request->name},
        {"REQUEST", request->name},
        {"REQNAME", request->name},
        {"JOB_SCRIPT", is_batch ? format(arena, RUN_SCRIPT_PATH, place->spool) : NULL},
        {"ENVIRONMENT", "BATCH"},
        {"SGE_ACCOUNT", or_else(request->account, "sge")},
        {"SGE_CWD_PATH", program->directory},
        {"SGE_STDIN_PATH", paths.input},
        {"SGE_STDOUT_PATH", paths.output},
        {"SGE_STDERR_PATH", paths.error},
        {"PE", pe},
        {"PE_HOSTFILE", pe ? path_from(arena, place->spool, HOST_FILE) : NULL},
        {"PRTE_MCA_prte_default_hostfile", pe ? path_from(arena, place->spool, SLOTS_FILE) : NULL},
        {"SGE_RSH_COMMAND", pe ? "builtin" : NULL},
        {"SGE_BINDING", *job_attribute(job, "binding") || *job->shares[place->launch->share]->allowed_cores
                            ? bound_cpus(arena, place->launch)
                            : NULL},
    };
    environment_apply(environment, settings, LENGTH(settings));
    for (size_t i = 0; i < program->n_variables; i++)
        environment_put(environment, program->variables[i]);
    set_hook_variables(environment, place);
}

static void set_task_variables(Environment *environment, const TaskView *task)
{
    set_variables(environment, task->place);
}

static LetterText letter(Arena *arena, const Job *job, MailEvent event, bool for_array)
{
    const char *news = event == MAIL_EVENT__MAIL_BEGIN ? "Started"
                       : event == MAIL_EVENT__MAIL_END ? "Complete"
                                                       : "Aborted";
    const char *who = job->array && !for_array ? format(arena, "Job-array task %" PRIu64 ".%u",
                                                        job->array->id, job_task_index(job))
                                               : format(arena, "Job %" PRIu64, job_submitted_id(job));
    return (LetterText){format(arena, "%s (%s) %s", who, job->request->name, news),
                        letter_body(arena, job, event, for_array)};
}

static Sequel sequel(int exit_code)
{
    return exit_code == EXIT_RUN_AGAIN                           ? SEQUEL__RUN_AGAIN
           : exit_code == EXIT_HOLD || exit_code == CANNOT_START ? SEQUEL__HOLD_FOR_ERROR
                                                                 : SEQUEL__NO_SEQUEL;
}

const Profile gridengine_profile = {
    .dialect = "gridengine",
    .marks =
        (const char *const[]){"SGE_JOB_SPOOL_DIR", "SGE_*", "JOB_ID", "JOB_NAME", "JOB_SCRIPT", "REQUEST",
                              "REQNAME", "NSLOTS", "NHOSTS", "NQUEUES", "QUEUE", "PE", "PE_HOSTFILE", "ARC",
                              "RESTARTED", "TMP", "PRTE_MCA_prte_default_hostfile", NULL},
    .set_variables = set_variables,
    .set_task_variables = set_task_variables,
    .streams = streams,
    .farewell = out_of_memory_remark,
    .letter = letter,
    .files = files,
    .set_hook_variables = set_hook_variables,
    .sequel = sequel,
};
