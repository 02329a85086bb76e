#include "launch/confinement.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "launch/cgroup.h"
#include "launch/fence.h"
#include "launch/gpus.h"

#define MAX_OS_CPUS 16384

static int make_cgroup(const char *path, Error *error)
{
    int directory = mkdir(path, 0755) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (directory < 0)
        error_set(error, REFUSAL__INVALID, "cannot make the cgroup %s: %m", path);
    return directory;
}

static bool try_cgroup(const char *path, int directory, Error *error)
{
    pid_t child = cgroup_fork(directory);
    if (child == 0)
        _exit(0);
    if (child < 0 || waitpid(child, NULL, 0) != child)
        return fail(error, "cannot start a process in the cgroup %s: %m", path);
    return cgroup_set(path, "cgroup.kill", "1", error);
}

Means *confinement_probe(Arena *arena)
{
    Means *means = NEW(arena, means);
    char *own = cgroup_own(arena);
    if (!own) {
        ADD(arena, means, notes, "cgroup version 2 is not mounted");
        return means;
    }
    Error error;
    const char *trial = format(arena, "%s/roster-trial-%s", own, unique_token(arena));
    DESCRIPTOR(directory) = make_cgroup(trial, &error);
    if (directory >= 0 && try_cgroup(trial, directory, &error)) {
        means->cgroup = own;
        means->can_fence = fence_off(directory, (Strings){0}, &error);
    }
    if (!means->can_fence)
        ADD(arena, means, notes, copy_text(arena, error.message));
    cgroup_destroy(trial);
    return means;
}

Confinement confinement_plan(Arena *arena, const Assignment *assignment)
{
    Mark *mark = NEW(arena, mark);
    mark->label = assignment->label;
    if (*assignment->means->cgroup)
        ADD(arena, mark, cgroups, path_from(arena, assignment->means->cgroup, assignment->label));
    return (Confinement){.assignment = assignment, .mark = mark, .cgroup = -1};
}

bool confinement_build(Confinement *confinement, Error *error)
{
    SCRATCH(scratch);
    if (!confinement->mark->n_cgroups)
        return true;
    confinement->cgroup = make_cgroup(confinement->mark->cgroups[0], error);
    Strings files = gpus_files_to_fence(&scratch, confinement->assignment);
    return confinement->cgroup >= 0 && (!files.count || fence_off(confinement->cgroup, files, error));
}

pid_t confinement_fork(const Confinement *confinement)
{
    return confinement->cgroup < 0 ? fork() : cgroup_fork(confinement->cgroup);
}

bool confinement_enter(const Confinement *confinement, Error *error)
{
    const Launch *launch = confinement->assignment->launch;
    cpu_set_t cpus[MAX_OS_CPUS / CPU_SETSIZE] = {0};
    for (size_t i = 0; i < launch->n_os_cpus; i++)
        CPU_SET_S(launch->os_cpus[i], sizeof cpus, cpus);
    return !launch->n_os_cpus || sched_setaffinity(0, sizeof cpus, cpus) == 0 ||
           fail(error, "cannot bind the job to its cores: %m");
}

bool confinement_destroy(const Mark *mark)
{
    bool destroyed = true;
    for (size_t i = 0; i < mark->n_cgroups; i++)
        destroyed &= cgroup_destroy(mark->cgroups[i]);
    return destroyed;
}
