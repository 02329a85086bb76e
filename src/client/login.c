#include "client/login.h"

#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/spawn.h"
#include "client/command.h"

#define PATIENCE_MS 8000

Environment bare_environment(Arena *arena)
{
    const struct passwd *user = getpwuid(geteuid());
    const Setting settings[] = {
        {"PATH", "/usr/local/bin:/usr/bin:/bin"},
        {"HOME", getenv("HOME")
                     ?: user ? user->pw_dir
                             : NULL},
        {"USER", user ? user->pw_name : getenv("USER")},
        {"LOGNAME", user ? user->pw_name : getenv("LOGNAME")},
        {"SHELL", getenv("SHELL")
                      ?: user ? user->pw_shell
                              : NULL},
    };
    Environment environment = {.arena = arena};
    environment_apply(&environment, settings, LENGTH(settings));
    return environment;
}

/* Profiles may print anything, so the variables come back through a file of their own. */
static bool ask_shell(const Environment *bare, Bytes *packed, Error *error)
{
    Arena *arena = bare->arena;
    DESCRIPTOR(nothing) = open("/dev/null", O_RDWR | O_CLOEXEC);
    DESCRIPTOR(answer) = memfd_create("login", MFD_CLOEXEC);
    if (nothing < 0 || answer < 0)
        return fail(error, "%m");
    char *arguments[] = {(char *)or_else(environment_get(bare, "SHELL"), "/bin/sh"), "-l", "-c",
                         "/usr/bin/env -0 >/dev/fd/3", NULL};
    const int descriptors[] = {nothing, nothing, nothing, answer};
    pid_t shell = spawn_detached(arguments, strings_vector(arena, bare->entries), descriptors,
                                 LENGTH(descriptors), error);
    if (shell < 0)
        return false;
    DESCRIPTOR(ended) = (int)syscall(SYS_pidfd_open, shell, 0);
    bool in_time = ended >= 0 && poll(&(struct pollfd){ended, POLLIN, 0}, 1, PATIENCE_MS) == 1;
    if (!in_time)
        kill(-shell, SIGKILL);
    waitpid(shell, NULL, 0);
    return read_all(arena, answer, MAX_ENVIRONMENT_BYTES, packed, error) &&
           ((in_time && packed->len) ||
            fail(error, "`%s -l` did not get through its profiles", arguments[0]));
}

Environment login_environment(Arena *arena)
{
    Environment bare = bare_environment(arena);
    Bytes packed;
    Error error;
    if (!ask_shell(&bare, &packed, &error)) {
        say("warning: the job gets no login variables: %s", error.message);
        return bare;
    }
    return environment_unpack(arena, packed);
}
