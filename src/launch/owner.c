#include "launch/owner.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/processes.h"
#include "base/request.h"
#include "launch/gpus.h"
#include "launch/reason.h"

#define MAX_OS_CPUS 16384

/* bash expands BASH_ENV, so a path cannot stand there as it is. */
#define STARTUP_REFERENCE "${ROSTER_STARTUP-}"

static Cpus cpus_named(Arena *arena, const Launch *launch, const char *ranges)
{
    Bitset cores = bitset_of(ranges);
    return cpus_of_cores(arena, launch->cores, launch->n_cores, &cores,
                         launch->job->request->parts[0]->one_thread_per_core);
}

Cpus launch_cpus(Arena *arena, const Launch *launch)
{
    return cpus_named(arena, launch, launch->job->shares[launch->share]->cores);
}

Cpus launch_allowed_cpus(Arena *arena, const Launch *launch)
{
    const Share *share = launch->job->shares[launch->share];
    return cpus_named(arena, launch, or_else(share->allowed_cores, share->cores));
}

JobOnNode *job_on_node(Arena *arena, const Assignment *assignment)
{
    JobOnNode place = {.launch = assignment->launch,
                       .spool = assignment->spool,
                       .commands = assignment->command_directory,
                       .tmp_directory = assignment->tmp_directory,
                       .group = assignment->job_group};
    gpus_describe(arena, assignment, &place);
    return arena_copy(arena, &place, sizeof place);
}

bool bind_to(Cpus cpus, Error *error)
{
    if (!cpus_are_hardware(cpus))
        return true;
    cpu_set_t set[MAX_OS_CPUS / CPU_SETSIZE] = {0};
    for (size_t i = 0; i < cpus.count; i++)
        CPU_SET_S(cpus.items[i].os_cpu, sizeof set, set);
    return sched_setaffinity(0, sizeof set, set) == 0 || fail(error, "cannot bind to its cores: %m");
}

bool adopt_limits(const Program *program, Error *error)
{
    umask(program->umask & 0777);
    for (size_t i = 0; i < program->n_limits; i++) {
        struct rlimit limit;
        if (getrlimit(program->limits[i]->resource, &limit) != 0)
            continue;
        limit.rlim_cur = MIN(program->limits[i]->soft, limit.rlim_max);
        if (setrlimit(program->limits[i]->resource, &limit) != 0)
            return fail(error, "cannot set a resource limit: %m");
    }
    return true;
}

/* A login profile may reset PATH; bash reads BASH_ENV after it. */
static void point_at_cluster(Environment *environment, const Assignment *assignment)
{
    const char *commands = assignment->command_directory;
    const char *path = environment_get(environment, "PATH") ?: "/usr/local/bin:/usr/bin:/bin";
    if (!strings_contain(split(environment->arena, path, ":"), commands))
        environment_set(environment, "PATH", "%s:%s", commands, path);
    const char *startup = environment_get(environment, "BASH_ENV") ?: "";
    if (!equal(startup, STARTUP_REFERENCE))
        environment_set(environment, "ROSTER_BASH_ENV", "%s", startup);
    environment_set(environment, "ROSTER_STARTUP", "%s", assignment->bash_startup_file);
    environment_put(environment, "BASH_ENV=" STARTUP_REFERENCE);
    environment_set(environment, DIRECTORY_VARIABLE, "%s", assignment->cluster_directory);
    environment_set(environment, LABEL_VARIABLE, "%s", assignment->label);
    environment_set(environment, REASON_VARIABLE, RUN_REASON_PATH, assignment->spool);
}

bool is_from_job(const Environment *environment, const RunId *run)
{
    return strstr(environment_get(environment, LABEL_VARIABLE) ?: "",
                  format(environment->arena, "-%s-", run_name(environment->arena, run))) != NULL;
}

/* What a job's script has changed stays changed in its steps. */
void set_common_variables(Environment *environment, const Assignment *assignment, const Bitset *gpus)
{
    const char *origin = environment_get(environment, LABEL_VARIABLE) ?: "";
    bool from_this_job = is_from_job(environment, assignment->launch->job->run);
    if (!from_this_job || equal(environment_get(environment, "TMPDIR") ?: "",
                                environment_get(environment, "ROSTER_TMPDIR") ?: ""))
        environment_set(environment, "TMPDIR", "%s", assignment->tmp_directory);
    environment_set(environment, "ROSTER_TMPDIR", "%s", assignment->tmp_directory);
    gpus_set_variables(environment, assignment, gpus);
    gpus_set_part_variables(environment, assignment->launch);
    for (size_t i = 0; !equal(origin, assignment->label) && i < assignment->n_variables; i++)
        environment_put(environment, assignment->variables[i]);
    point_at_cluster(environment, assignment);
}

void unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
