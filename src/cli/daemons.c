#include "cli/daemons.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/pid_file.h"
#include "base/spawn.h"
#include "base/system.h"
#include "client/client.h"

#define POLL_PAUSE 5
#define START_PATIENCE SECONDS(120)
#define JOIN_PATIENCE SECONDS(15)
#define STOP_PATIENCE SECONDS(10)

typedef struct {
    const char *node;
    pid_t child; /* 0 unless it was started here */
} Daemon;

static pid_t holder(const char *directory, const char *node)
{
    SCRATCH(scratch);
    return pid_file_holder(format(&scratch, PID_PATH, directory, daemon_name(node)));
}

bool daemon_is_running(const char *directory, const char *node)
{
    return holder(directory, node) != 0;
}

bool setup_save(Arena *arena, const char *directory, const Setup *setup, Error *error)
{
    return write_file(format(arena, SETUP_PATH, directory), message_pack(arena, &setup->base), 0644,
                      SURVIVE_POWER_CUT, error);
}

pid_t daemon_spawn(const char *directory, const char *node, const char **arguments, Error *error)
{
    SCRATCH(scratch);
    const char *commands = program_directory(&scratch, error),
               *log_path = format(&scratch, LOG_PATH, directory, daemon_name(node));
    if (!commands)
        return -1;
    DESCRIPTOR(nothing) = open("/dev/null", O_RDONLY | O_CLOEXEC);
    DESCRIPTOR(log) = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0640);
    if (nothing < 0 || log < 0) {
        error_set(error, REFUSAL__INVALID, "cannot write %s: %m", log_path);
        return -1;
    }
    arguments[0] = path_from(&scratch, commands, arguments[0]);
    Environment environment = environment_current(&scratch);
    /* Huge pages take a tenth off the time that a large controller spends. */
    if (!node && !environment_get(&environment, "GLIBC_TUNABLES"))
        environment_put(&environment, "GLIBC_TUNABLES=glibc.malloc.hugetlb=1");
    return spawn_detached((char **)arguments, strings_vector(&scratch, environment.entries),
                          (int[]){nothing, log, log}, 3, error);
}

static bool start(const char *directory, Daemon *daemon, Error *error)
{
    const char *arguments[] = {"rosterd", daemon->node ? "agent" : "controller", "--dir",
                               directory, daemon->node ? "--node" : NULL,        daemon->node,
                               NULL};
    daemon->child = daemon_spawn(directory, daemon->node, arguments, error);
    return daemon->child > 0;
}

static bool explain_exit(const char *directory, const char *node, Error *error)
{
    SCRATCH(scratch);
    const char *path = format(&scratch, LOG_PATH, directory, daemon_name(node));
    DESCRIPTOR(log) = open(path, O_RDONLY | O_CLOEXEC);
    char tail[sizeof error->message] = "";
    off_t size = lseek(log, 0, SEEK_END);
    Strings lines = {0};
    if (pread(log, tail, sizeof tail - 1, MAX(size - (off_t)sizeof tail + 1, 0)) > 0)
        lines = split(&scratch, tail, "\n");
    const char *last_words = lines.count ? strstr(lines.items[lines.count - 1], "rosterd: ") : NULL;
    return fail(error, "the %s did not start: %s", node ? "agent" : "controller",
                last_words ? last_words + strlen("rosterd: ") : format(&scratch, "see %s", path));
}

/* A daemon that has just been killed may hold its lock a moment longer, so this is asked repeatedly. */
static bool keep_running(const char *directory, Daemon *daemon, Error *error)
{
    if (daemon->child)
        return waitpid(daemon->child, NULL, WNOHANG) == 0 || explain_exit(directory, daemon->node, error);
    return daemon_is_running(directory, daemon->node) || start(directory, daemon, error);
}

static bool ping(const char *directory, const char *node, Error *error)
{
    SCRATCH(scratch);
    Route route = {.socket = format(&scratch, NODE_SOCKET_PATH, directory, node)};
    return call_via(&scratch, route, CALL(PING, .ping = NO_DETAILS), error) != NULL;
}

bool daemons_start(const char *directory, const Setup *setup, Strings nodes, Error *error)
{
    SCRATCH(scratch);
    Daemon *daemons = NULL;
    size_t count = 0;
    if (!*setup->join)
        APPEND(&scratch, daemons, count, (Daemon){0});
    for (size_t i = 0; i < nodes.count; i++)
        APPEND(&scratch, daemons, count, (Daemon){.node = nodes.items[i]});

    Millis deadline = steady_clock() + (*setup->join ? JOIN_PATIENCE : START_PATIENCE);
    for (size_t ready = 0;; pause_for(POLL_PAUSE)) {
        for (size_t i = 0; i < count; i++)
            if (!keep_running(directory, &daemons[i], error))
                return false;
        while (ready < nodes.count && ping(directory, nodes.items[ready], error))
            ready++;
        if (ready == nodes.count)
            return true;
        if ((error->kind != REFUSAL__TRY_AGAIN && error->kind != REFUSAL__NO_CLUSTER) ||
            steady_clock() > deadline)
            return false;
    }
}

bool daemon_stop(const char *directory, const char *node, Error *error)
{
    SCRATCH(scratch);
    static const int signals[] = {SIGTERM, SIGKILL};
    pid_t pid;
    for (size_t i = 0; i < LENGTH(signals) && (pid = holder(directory, node)) > 0; i++) {
        if (kill(pid, signals[i]) != 0 && errno != ESRCH)
            return fail(error, "cannot stop process %d: %m", pid);
        for (Millis deadline = steady_clock() + STOP_PATIENCE;
             daemon_is_running(directory, node) && steady_clock() < deadline;)
            pause_for(1);
    }
    if (daemon_is_running(directory, node))
        return fail(error, "%s does not stop", daemon_name(node));
    const char *leftovers[] = {format(&scratch, PID_PATH, directory, daemon_name(node)),
                               node ? format(&scratch, NODE_SOCKET_PATH, directory, node)
                                    : format(&scratch, ADDRESS_PATH, directory)};
    for (size_t i = 0; i < LENGTH(leftovers); i++)
        if (unlink(leftovers[i]) != 0 && errno != ENOENT)
            return fail(error, "cannot remove %s: %m", leftovers[i]);
    return true;
}

bool daemons_stop(const char *directory, const Setup *setup, Error *error)
{
    bool stopped = !setup->allocation || daemon_stop(directory, KEEPER, error);
    for (size_t i = 0; i < setup->n_nodes; i++)
        stopped &= daemon_stop(directory, setup->nodes[i], error);
    return daemon_stop(directory, NULL, error) && stopped;
}

int lock_directory(const char *directory, Error *error)
{
    SCRATCH(scratch);
    struct stat status;
    if (stat(directory, &status) != 0) {
        error_set(error, REFUSAL__INVALID, "cannot use %s: %m", directory);
    } else if (status.st_uid != geteuid()) {
        error_set(error, REFUSAL__DENIED,
                  "%s belongs to %s; run this as them, or name another directory with --dir", directory,
                  user_name(&scratch, status.st_uid));
    } else if (status.st_mode & (S_IWGRP | S_IWOTH)) {
        error_set(error, REFUSAL__INVALID,
                  "others can write in %s; run chmod go-w on it, or name another directory with --dir",
                  directory);
    } else {
        int lock = open(path_from(&scratch, directory, ".lock"), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (lock >= 0 && flock(lock, LOCK_EX) == 0)
            return lock;
        error_set(error, REFUSAL__INVALID, "cannot lock %s: %m", directory);
        close_descriptor(&lock);
    }
    return -1;
}
