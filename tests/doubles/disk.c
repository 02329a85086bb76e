/* For LD_PRELOAD: a disk whose syncs take DISK_DOUBLE_SYNC_MS longer, and fail while the file
 * DISK_DOUBLE_FAULT exists. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int sync_as(long call, int file)
{
    const char *delay = getenv("DISK_DOUBLE_SYNC_MS"), *fault = getenv("DISK_DOUBLE_FAULT");
    if (fault && access(fault, F_OK) == 0) {
        errno = EIO;
        return -1;
    }
    if (delay)
        usleep((useconds_t)strtoul(delay, NULL, 10) * 1000);
    return (int)syscall(call, file);
}

int fsync(int file)
{
    return sync_as(SYS_fsync, file);
}

int fdatasync(int file)
{
    return sync_as(SYS_fdatasync, file);
}
