#include "base/pid_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

bool pid_file_claim(const char *path, Error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644); /* stays open: closing it drops the lock */
    if (file < 0)
        return fail(error, "cannot write %s: %m", path);
    if (fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0)
        return fail(error, "it is already running; see %s", path);
    return (ftruncate(file, 0) == 0 && dprintf(file, "%d\n", getpid()) > 0) ||
           fail(error, "cannot write %s: %m", path);
}

pid_t pid_file_holder(const char *path)
{
    DESCRIPTOR(file) = open(path, O_RDONLY | O_CLOEXEC);
    struct flock lock = {.l_type = F_RDLCK};
    return file >= 0 && fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}
