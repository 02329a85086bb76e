/* Keeps whatever an input asks for inside this process. libFuzzer itself works outside the fence. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <spawn.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "fuzz.h"

static _Thread_local bool is_fenced;
static int offered = -1;

void broken(const char *file, int line, const char *condition, const char *why)
{
    SCRATCH(scratch);
    __sanitizer_report_error_summary(
        format(&scratch, "%s:%d: %s does not hold: %s", file, line, condition, why));
    abort();
}

char *take_line(Bytes *input)
{
    char *line = (char *)input->data, *end = memchr(line, '\n', input->len);
    size_t taken = end ? (size_t)(end - line) + 1 : input->len;
    if (end)
        *end = '\0';
    *input = (Bytes){input->len - taken, input->data + taken};
    return line;
}

static int refused(void)
{
    errno = EPERM;
    return -1;
}

/* clang-format off */
#define FENCED(name, arguments, ...) \
    STAND_IN(int, name, __VA_ARGS__) { return is_fenced ? refused() : real_##name arguments; }
FENCED(mkdir, (path, mode), const char *path, mode_t mode)
FENCED(rmdir, (path), const char *path)
FENCED(unlink, (path), const char *path)
FENCED(rename, (from, to), const char *from, const char *to)
FENCED(mkostemp, (path, flags), char *path, int flags)
FENCED(chdir, (path), const char *path)
FENCED(system, (line), const char *line)
FENCED(fork, (), void)
FENCED(execv, (path, words), const char *path, char *const *words)
FENCED(posix_spawn, (pid, path, a, b, c, d), pid_t *pid, const char *path, void *a, void *b, void *c, void *d)
FENCED(posix_spawnp, (pid, path, a, b, c, d), pid_t *pid, const char *path, void *a, void *b, void *c, void *d)
FENCED(kill, (pid, number), pid_t pid, int number)
FENCED(signalfd, (file, set, flags), int file, const sigset_t *set, int flags)
FENCED(socket, (family, type, protocol), int family, int type, int protocol)
FENCED(getaddrinfo, (host, port, hints, found), const char *host, const char *port, void *hints, void *found)
/* clang-format on */

STAND_IN(sighandler_t, signal, int number, sighandler_t handler)
{
    return is_fenced ? SIG_DFL : real_signal(number, handler);
}

STAND_IN(int, open, const char *path, int flags, mode_t mode)
{
    SCRATCH(scratch);
    if (!is_fenced)
        return real_open(path, flags, mode);
    if (flags & (O_ACCMODE | O_CREAT | O_TRUNC | O_DIRECTORY))
        return refused();
    return real_open(format(&scratch, "/proc/self/fd/%d", offered), O_RDONLY, 0);
}

STAND_IN(FILE *, fopen, const char *path, const char *mode)
{
    if (!is_fenced)
        return real_fopen(path, mode);
    int file = stand_in_open(path, *mode == 'r' && !strchr(mode, '+') ? O_RDONLY : O_RDWR, 0);
    return file < 0 ? NULL : fdopen(file, mode);
}

/* hwloc would open the file itself. */
STAND_IN(Inventory *, discover_described, Arena *arena, const char *path, Error *error)
{
    return fail_null(error, "there is no %s", path);
}

STAND_IN(Millis, wall_clock, void)
{
    return FUZZ_NOW;
}

STAND_IN(void, pause_for, Millis span)
{
}

/* A directory service is asked nothing, and the result is the same on every machine. */
static struct passwd users[] = {{"root", "", 0, 0, "", "/", "/bin/sh"},
                                {"ann", "", 1, 1, "", "/", "/bin/sh"}};

STAND_IN(struct passwd *, getpwnam, const char *name)
{
    return equal(name, users[0].pw_name) ? &users[0] : equal(name, users[1].pw_name) ? &users[1] : NULL;
}

STAND_IN(struct passwd *, getpwuid, uid_t uid)
{
    return &users[uid == 1];
}

STAND_IN(struct group *, getgrgid, gid_t gid)
{
    return NULL;
}

void fence_offer_file(Bytes contents)
{
    close_descriptor(&offered);
    offered = memfd_create("offered", 0);
    require(offered >= 0 && write_all(offered, contents.data, contents.len) &&
                lseek(offered, 0, SEEK_SET) == 0 && dup2(offered, STDIN_FILENO) == STDIN_FILENO,
            strerror(errno));
    __fpurge(stdin);
    clearerr(stdin);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCRATCH(arena);
    is_fenced = true;
    fuzz_one(&arena, (Bytes){size, (uint8_t *)copy_bytes(&arena, data, size)});
    is_fenced = false;
    return 0;
}
