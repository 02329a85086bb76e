#include "launch/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

/* Where the daemons go, beside their jobs' cgroups. */
#define DAEMONS "roster-daemons"

/* The daemons of an emulated cluster are still being started while the first of them moves the rest. */
#define MOVE_TRIES 8

static Strings lines_of(Arena *arena, const char *path)
{
    return split(arena, read_value(arena, path) ?: "", "\n");
}

static char *path_in_hierarchy(Arena *arena, const char *controller)
{
    Strings lines = lines_of(arena, "/proc/self/cgroup");
    for (size_t i = 0; i < lines.count; i++) {
        char *path = lines.items[i];
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (path && !after_prefix(path, "/..") &&
            (controller ? strings_contain(split(arena, controllers, ","), controller) : !*controllers))
            return equal(basename(path), DAEMONS) ? path_parent(arena, path) : path;
    }
    return NULL;
}

char *cgroup_own(Arena *arena, const char *controller)
{
    enum {
        ROOT = 3,
        MOUNT_POINT,
        LEAST_FIELDS = 10
    };
    const char *path = path_in_hierarchy(arena, controller);
    Strings mounts = lines_of(arena, "/proc/self/mountinfo");
    for (size_t i = mounts.count; path && i--;) {
        if (!strstr(mounts.items[i], controller ? " - cgroup " : " - cgroup2 "))
            continue;
        Strings fields = split(arena, mounts.items[i], " ");
        if (fields.count < LEAST_FIELDS ||
            (controller && !strings_contain(split(arena, fields.items[fields.count - 1], ","), controller)))
            continue;
        const char *below = after_prefix(path, fields.items[ROOT]);
        if (below)
            return path_from(arena, fields.items[MOUNT_POINT], below + (*below == '/'));
    }
    return NULL;
}

static bool lists(const char *cgroup, const char *file, const char *word)
{
    SCRATCH(scratch);
    return strings_contain(
        split(&scratch, read_value(&scratch, path_from(&scratch, cgroup, file)) ?: "", " "), word);
}

static bool move_daemons_out(const char *cgroup, Error *error)
{
    SCRATCH(scratch);
    const char *commands = program_directory(&scratch, error), *child = path_from(&scratch, cgroup, DAEMONS);
    Strings members = lines_of(&scratch, path_from(&scratch, cgroup, "cgroup.procs"));
    for (size_t i = 0; commands && i < members.count; i++) {
        char program[PATH_MAX];
        bool alive = realpath(format(&scratch, "/proc/%s/exe", members.items[i]), program) != NULL;
        if (alive && !equal(path_parent(&scratch, program), commands))
            return fail(error,
                        "%s shares the agent's cgroup; give it its own with `systemd-run --scope -p "
                        "Delegate=yes roster up`",
                        basename(program));
    }
    if (!commands || (mkdir(child, 0755) != 0 && errno != EEXIST))
        return commands && fail(error, "cannot make the cgroup %s: %m", child);
    for (size_t i = 0; i < members.count; i++)
        if (!cgroup_set(child, "cgroup.procs", members.items[i], error) && errno != ESRCH)
            return false;
    return true;
}

bool cgroup_share_controller(const char *cgroup, const char *controller, Error *error)
{
    SCRATCH(scratch);
    if (lists(cgroup, "cgroup.subtree_control", controller))
        return true;
    if (!lists(cgroup, "cgroup.controllers", controller))
        return fail(error, "the cgroup %s has no %s controller", cgroup, controller);
    bool is_root = !file_exists(path_from(&scratch, cgroup, "cgroup.type"));
    for (int tries = 0; tries < MOVE_TRIES; tries++) {
        if (!is_root && !move_daemons_out(cgroup, error))
            return false;
        if (cgroup_set(cgroup, "cgroup.subtree_control", format(&scratch, "+%s", controller), error))
            return true;
    }
    return false;
}

bool cgroup_set(const char *cgroup, const char *file, const char *value, Error *error)
{
    SCRATCH(scratch);
    DESCRIPTOR(setting) = open(path_from(&scratch, cgroup, file), O_WRONLY | O_CLOEXEC);
    return (setting >= 0 && write_all(setting, value, strlen(value))) ||
           fail(error, "cannot set %s/%s to %s: %m", cgroup, file, value);
}

int cgroup_make(const char *cgroup, Error *error)
{
    int directory = mkdir(cgroup, 0755) == 0 ? open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (directory < 0)
        error_set(error, REFUSAL__INVALID, "cannot make the cgroup %s: %m", cgroup);
    return directory;
}

pid_t cgroup_fork(int directory)
{
    if (directory < 0)
        return fork();
    struct clone_args arguments = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (uint64_t)directory};
    return (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
}

uint64_t cgroup_memory_kills(const char *cgroup)
{
    SCRATCH(scratch);
    const char *counts = read_value(&scratch, path_from(&scratch, cgroup, "memory.events"))
                             ?: read_value(&scratch, path_from(&scratch, cgroup, "memory.oom_control"));
    const char *line = counts ? strstr(counts, "\noom_kill ") : NULL;
    return line ? strtoull(line + strlen("\noom_kill "), NULL, 10) : 0;
}

static int remove_directory(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return kind == FTW_DP ? rmdir(path) : 0;
}

/* Version 1 has no cgroup.kill. */
static void kill_members(const char *cgroup)
{
    SCRATCH(scratch);
    Strings members = lines_of(&scratch, path_from(&scratch, cgroup, "cgroup.procs"));
    for (size_t i = 0; i < members.count; i++) {
        pid_t member = (pid_t)strtol(members.items[i], NULL, 10);
        if (member > 0)
            kill(member, SIGKILL);
    }
}

bool cgroup_destroy(const char *cgroup)
{
    if (rmdir(cgroup) == 0 || errno == ENOENT)
        return true;
    Error error;
    if (!cgroup_set(cgroup, "cgroup.kill", "1", &error))
        kill_members(cgroup);
    return nftw(cgroup, remove_directory, 8, FTW_DEPTH | FTW_PHYS) == 0;
}
