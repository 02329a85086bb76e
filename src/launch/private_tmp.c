#include "launch/private_tmp.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/request.h"
#include "launch/account.h"

static bool give_away(const char *path, const Account *account)
{
    DESCRIPTOR(directory) = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return directory >= 0 && fchown(directory, account->uid, geteuid() ? (gid_t)-1 : account->gid) == 0;
}

/* On a file system that nodes share, another of the job's nodes may have made it, or be about to give it
 * away. */
static bool is_the_jobs(const char *path, const Account *account)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && !(status.st_mode & (S_IRWXG | S_IRWXO)) &&
           (status.st_uid == account->uid || status.st_uid == geteuid());
}

char *private_tmp_make(Arena *arena, const Assignment *assignment, Error *error)
{
    const Launch *launch = assignment->launch;
    char *path =
        format(arena, "%s/roster-%s", launch->chores->tmp_directory, run_name(arena, launch->job->run));
    if (mkdir(path, 0700) != 0) {
        if (errno == EEXIST && is_the_jobs(path, assignment->account))
            return path;
        path = mkdtemp(format(arena, "%s.XXXXXX", path));
    }
    return path && give_away(path, assignment->account)
               ? path
               : fail_null(error, "cannot make a temporary directory in %s: %m",
                           launch->chores->tmp_directory);
}

pid_t private_tmp_remove(const char *path)
{
    struct stat status;
    if (!*path || rmdir(path) == 0 || unlink(path) == 0 || lstat(path, &status) != 0 ||
        !S_ISDIR(status.st_mode))
        return 0;
    pid_t child = fork();
    if (child != 0)
        return MAX(child, 0);
    Account owner = ACCOUNT__INIT;
    owner.uid = status.st_uid;
    owner.gid = status.st_gid;
    Error error;
    closefrom(STDIN_FILENO);
    /* Builds leave directories that even their owner may not write in. */
    if (account_become(&owner, &error))
        execle("/bin/sh", "sh", "-c",
               "exec 2>/dev/null; chmod -R u+rwX -- \"$0\"; exec rm -rf --one-file-system -- \"$0\"", path,
               NULL, (char *[]){"PATH=/usr/bin:/bin", NULL});
    _exit(1);
}
