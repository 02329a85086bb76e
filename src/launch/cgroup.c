#include "launch/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/sched.h>
#include <mntent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

static char *mount_point(Arena *arena)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char *found = NULL;
    for (const struct mntent *mount; mounts && !found && (mount = getmntent(mounts));)
        if (equal(mount->mnt_type, "cgroup2"))
            found = copy_text(arena, mount->mnt_dir);
    if (mounts)
        endmntent(mounts);
    return found;
}

char *cgroup_own(Arena *arena)
{
    const char *mount = mount_point(arena);
    Strings lines = split(arena, read_value(arena, "/proc/self/cgroup") ?: "", "\n");
    for (size_t i = 0; mount && i < lines.count; i++) {
        const char *path = after_prefix(lines.items[i], "0::/");
        if (path && !after_prefix(path, ".."))
            return path_from(arena, mount, path);
    }
    return NULL;
}

bool cgroup_set(const char *cgroup, const char *file, const char *value, Error *error)
{
    SCRATCH(scratch);
    DESCRIPTOR(setting) = open(path_from(&scratch, cgroup, file), O_WRONLY | O_CLOEXEC);
    return (setting >= 0 && write_all(setting, value, strlen(value))) ||
           fail(error, "cannot set %s/%s to %s: %m", cgroup, file, value);
}

pid_t cgroup_fork(int directory)
{
    struct clone_args arguments = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (uint64_t)directory};
    return (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
}

static int remove_directory(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return kind == FTW_DP ? rmdir(path) : 0;
}

bool cgroup_destroy(const char *cgroup)
{
    if (rmdir(cgroup) == 0 || errno == ENOENT)
        return true;
    Error error;
    return cgroup_set(cgroup, "cgroup.kill", "1", &error) &&
           nftw(cgroup, remove_directory, 8, FTW_DEPTH | FTW_PHYS) == 0;
}
