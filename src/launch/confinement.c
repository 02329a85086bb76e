#include "launch/confinement.h"

#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/processes.h"
#include "base/request.h"
#include "base/system.h"
#include "launch/cgroup.h"
#include "launch/fence.h"
#include "launch/gpus.h"
#include "launch/owner.h"

typedef struct {
    const char *path;
    int directory; /* -1 in version 1 */
} Cgroup;

typedef bool Limiter(Cgroup cgroup, const Bounds *bounds, Error *error);

static bool limit_devices(Cgroup cgroup, const Bounds *bounds, Error *error)
{
    return cgroup.directory >= 0 ? fence_off(cgroup.directory, bounds->fenced_files, error)
                                 : fence_off_in_version_1(cgroup.path, bounds->fenced_files, error);
}

/* Swap is no way round the limit, where the kernel counts it. */
static bool limit_memory(Cgroup cgroup, const Bounds *bounds, Error *error)
{
    SCRATCH(scratch);
    bool is_new = cgroup.directory >= 0;
    const char *bytes = format(&scratch, "%" PRIu64, bounds->memory_mib * MIB);
    const char *swap = is_new ? "memory.swap.max" : "memory.memsw.limit_in_bytes";
    return cgroup_set(cgroup.path, is_new ? "memory.max" : "memory.limit_in_bytes", bytes, error) &&
           (!file_exists(path_from(&scratch, cgroup.path, swap)) ||
            cgroup_set(cgroup.path, swap, is_new ? "0" : bytes, error));
}

static bool limit_cores(Cgroup cgroup, const Bounds *bounds, Error *error)
{
    SCRATCH(scratch);
    if (cgroup.directory < 0 &&
        !cgroup_set(cgroup.path, "cpuset.mems",
                    read_value(&scratch, path_from(&scratch, cgroup.path, "../cpuset.mems")) ?: "", error))
        return false;
    return cgroup_set(cgroup.path, "cpuset.cpus", cpus_os_numbers(&scratch, bounds->cpus), error);
}

static bool limit_nothing(Cgroup cgroup, const Bounds *bounds, Error *error)
{
    return true;
}

static const struct {
    const char *version_1, *version_2; /* the controllers' names */
    Limiter *limit;
} controls[CONTROLS] = {
    [CONTROL_PROCESSES] = {NULL, NULL, limit_nothing},
    [CONTROL_DEVICES] = {"devices", NULL, limit_devices},
    [CONTROL_MEMORY] = {"memory", "memory", limit_memory},
    [CONTROL_CORES] = {"cpuset", "cpuset", limit_cores},
};

static bool can_start_in(Cgroup cgroup, Error *error)
{
    pid_t child = cgroup_fork(cgroup.directory);
    if (child == 0)
        _exit(0);
    if (child < 0 || waitpid(child, NULL, 0) != child)
        return fail(error, "cannot start a process in the cgroup %s: %m", cgroup.path);
    return cgroup_set(cgroup.path, "cgroup.kill", "1", error);
}

static bool try_control(Control control, const char *home, bool version_2, Error *error)
{
    SCRATCH(scratch);
    const char *controller = controls[control].version_2;
    if (version_2 && controller && !cgroup_share_controller(home, controller, error))
        return false;
    const char *path = format(&scratch, "%s/roster-trial-%s", home, unique_token(&scratch));
    DESCRIPTOR(directory) = cgroup_make(path, error);
    Cgroup trial = {path, version_2 ? directory : -1};
    Bounds bounds = {.memory_mib = 1024, .cpus = {&(Cpu){.os_cpu = (uint32_t)sched_getcpu()}, 1}};
    bool works = directory >= 0 && controls[control].limit(trial, &bounds, error) &&
                 (control != CONTROL_PROCESSES || can_start_in(trial, error));
    cgroup_destroy(path);
    return works;
}

Means *confinement_probe(Arena *arena)
{
    Means *means = NEW(arena, means);
    char *unified = cgroup_own(arena, NULL);
    Error without_unified = {.message = "cgroup version 2 is not mounted"};
    for (Control control = 0; control < CONTROLS; control++) {
        Error error = without_unified;
        char *old = controls[control].version_1 ? cgroup_own(arena, controls[control].version_1) : NULL;
        char *home = unified && try_control(control, unified, true, &error) ? unified
                     : old && try_control(control, old, false, &error)      ? old
                                                                            : "";
        ADD(arena, means, homes, home);
        if (!*home && !strings_contain(STRINGS_OF(means, notes), error.message))
            ADD(arena, means, notes, copy_text(arena, error.message));
        if (!*home && control == CONTROL_PROCESSES) {
            unified = NULL;
            without_unified = error;
        }
    }
    return means;
}

static uint64_t memory_limit(const Launch *launch)
{
    const Amount *asked = part_amount(launch->job->request->parts[0], RESOURCE_MEMORY);
    return asked && asked->advisory ? 0 : launch->job->shares[launch->share]->memory_mib;
}

Confinement confinement_plan(Arena *arena, const Assignment *assignment)
{
    const Launch *launch = assignment->launch;
    Confinement confinement = {
        .assignment = assignment,
        .bounds = {gpus_files_to_fence(arena, assignment), memory_limit(launch),
                   launch_allowed_cpus(arena, launch)},
        .mark = NEW(arena, mark),
        .cgroup = -1,
    };
    const bool needed[CONTROLS] = {
        [CONTROL_PROCESSES] = true,
        [CONTROL_DEVICES] = confinement.bounds.fenced_files.count > 0,
        [CONTROL_MEMORY] = confinement.bounds.memory_mib > 0,
        [CONTROL_CORES] = cpus_are_hardware(confinement.bounds.cpus),
    };
    Mark *mark = confinement.mark;
    mark->label = assignment->label;
    mark->account = assignment->account;
    for (Control control = 0; control < CONTROLS; control++) {
        if (!needed[control] || !means_include(assignment->means, control))
            continue;
        char *path = path_from(arena, assignment->means->homes[control], assignment->label);
        confinement.cgroups[control] = path;
        if (!strings_contain(STRINGS_OF(mark, cgroups), path))
            ADD(arena, mark, cgroups, path);
    }
    return confinement;
}

static bool is_version_2(const Confinement *confinement, const char *path)
{
    return confinement->cgroups[CONTROL_PROCESSES] && equal(path, confinement->cgroups[CONTROL_PROCESSES]);
}

bool confinement_build(Confinement *confinement, Error *error)
{
    close_descriptor(&confinement->cgroup); /* it may be built again, for an epilog */
    confinement->cgroup = -1;
    for (size_t i = 0; i < confinement->mark->n_cgroups; i++) {
        int directory = cgroup_make(confinement->mark->cgroups[i], error);
        if (directory < 0)
            return false;
        if (is_version_2(confinement, confinement->mark->cgroups[i]))
            confinement->cgroup = directory;
        else
            close_descriptor(&directory);
    }
    for (Control control = 0; control < CONTROLS; control++) {
        const char *path = confinement->cgroups[control];
        if (path && !controls[control].limit(
                        (Cgroup){path, is_version_2(confinement, path) ? confinement->cgroup : -1},
                        &confinement->bounds, error))
            return false;
    }
    return true;
}

bool confinement_enter(const Confinement *confinement, Error *error)
{
    for (size_t i = 0; i < confinement->mark->n_cgroups; i++) {
        const char *path = confinement->mark->cgroups[i];
        if (!is_version_2(confinement, path) && !cgroup_set(path, "tasks", "0", error))
            return false;
    }
    return bind_to(confinement->bounds.cpus, error);
}

void confinement_freeze(const Confinement *confinement, bool frozen)
{
    const char *cgroup = confinement->cgroups[CONTROL_PROCESSES];
    Error error;
    if (!cgroup)
        signal_descendants(getpid(), frozen ? SIGSTOP : SIGCONT, OUTCOME__UNDECIDED);
    else if (!cgroup_set(cgroup, "cgroup.freeze", frozen ? "1" : "0", &error))
        log_line("%s", error.message);
}

bool confinement_ran_out_of_memory(const Confinement *confinement)
{
    return confinement->cgroups[CONTROL_MEMORY] && cgroup_memory_kills(confinement->cgroups[CONTROL_MEMORY]);
}

bool confinement_destroy(const Mark *mark)
{
    bool destroyed = true;
    for (size_t i = 0; i < mark->n_cgroups; i++)
        destroyed &= cgroup_destroy(mark->cgroups[i]);
    return destroyed;
}
