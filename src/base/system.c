#include "base/system.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

static Millis read_clock(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        abort();
    return SECONDS(now.tv_sec) + now.tv_nsec / 1000000;
}

Millis wall_clock(void)
{
    return read_clock(CLOCK_REALTIME);
}

Millis steady_clock(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void pause_for(Millis span)
{
    struct timespec left = {span / 1000, span % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

void random_bytes(void *bytes, size_t length)
{
    if (getentropy(bytes, length) != 0)
        abort();
}

char *unique_token(Arena *arena)
{
    uint64_t random[2];
    random_bytes(random, sizeof random);
    return format(arena, "%012" PRIx64 "%016" PRIx64 "%04x", (uint64_t)wall_clock(), random[0],
                  (uint16_t)random[1]);
}

char *short_host_name(Arena *arena)
{
    struct utsname system;
    if (uname(&system) != 0)
        abort();
    return copy_bytes(arena, system.nodename, strcspn(system.nodename, "."));
}

char *user_name(Arena *arena, uid_t uid)
{
    const struct passwd *user = getpwuid(uid);
    return user ? copy_text(arena, user->pw_name) : format(arena, "%u", uid);
}

char *group_name(Arena *arena, gid_t gid)
{
    const struct group *group = getgrgid(gid);
    return group ? copy_text(arena, group->gr_name) : format(arena, "%u", gid);
}

bool parse_user(const char *name, uint32_t *uid, Error *error)
{
    const struct passwd *user = getpwnam(name);
    *uid = user ? user->pw_uid : 0;
    return user || parse_count(name, 0, UINT32_MAX, uid, error) || fail(error, "there is no user %s", name);
}

/* The compiler checks the pattern where this is called. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
char *format_date(Arena *arena, const char *pattern, Millis time)
{
    char text[128];
    struct tm local;
    size_t length =
        localtime_r(&(time_t){time / 1000}, &local) ? strftime(text, sizeof text, pattern, &local) : 0;
    return copy_bytes(arena, text, length);
}

#pragma GCC diagnostic pop

char *format_time(Arena *arena, Millis time)
{
    char *text = format_date(arena, "%Y-%m-%dT%H:%M:%S", time);
    return *text ? text : copy_text(arena, "Unknown");
}

void log_line(const char *pattern, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(line, sizeof line, pattern, arguments);
    va_end(arguments);
    SCRATCH(scratch);
    fprintf(stderr, "%s %s\n", format_time(&scratch, wall_clock()), line);
}

void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}
