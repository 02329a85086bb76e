#include "base/spawn.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

static int describe(posix_spawn_file_actions_t *files, posix_spawnattr_t *attributes, const int *descriptors,
                    size_t count)
{
    int problem = 0;
    for (size_t i = 0; !problem && i < count; i++)
        problem = posix_spawn_file_actions_adddup2(files, descriptors[i], (int)i);
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    return problem ?: posix_spawn_file_actions_addclosefrom_np(files, (int)count)
                   ?: posix_spawnattr_setsigdefault(attributes, &all)
                   ?: posix_spawnattr_setsigmask(attributes, &none)
                   ?: posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
}

pid_t spawn_detached(char *const *arguments, char *const *variables, const int *descriptors, size_t count,
                     Error *error)
{
    posix_spawn_file_actions_t files = {0};
    posix_spawnattr_t attributes = {0};
    pid_t pid = -1;
    int problem = posix_spawn_file_actions_init(&files) ?: posix_spawnattr_init(&attributes)
                                                        ?: describe(&files, &attributes, descriptors, count)
                                                        ?: posix_spawn(&pid, arguments[0], &files, &attributes, arguments, variables);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    if (problem)
        error_set(error, REFUSAL__INVALID, "cannot start %s: %s", arguments[0], strerror(problem));
    return problem ? -1 : pid;
}
