#include "cli/service.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/pid_file.h"
#include "base/system.h"
#include "cli/daemons.h"

/* As sd_notify(3) describes, without loading systemd's library into every `roster` command. */
static void announce_ready(void)
{
    static const char news[] = "READY=1";
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!path || strlen(path) >= sizeof address.sun_path)
        return;
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    address.sun_path[0] = (char)(*path == '@' ? '\0' : *path);
    DESCRIPTOR(manager) = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sendto(manager, news, strlen(news), 0, (struct sockaddr *)&address,
               (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path))) < 0)
        log_line("cannot tell the service manager: %m");
}

static bool all_are_running(const char *directory, const Setup *setup)
{
    bool running = *setup->join || daemon_is_running(directory, NULL);
    for (size_t i = 0; running && i < setup->n_nodes; i++)
        running = daemon_is_running(directory, setup->nodes[i]);
    return running;
}

/* The setup is read each time, since `roster up` may have changed it. An agent that runs but has yet to reach
 * its controller keeps trying, so that is no failure. */
static bool tend(const char *directory, bool afresh, Error *error)
{
    SCRATCH(scratch);
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    const Setup *setup = setup_read(&scratch, directory, error);
    if (!setup || (!afresh && all_are_running(directory, setup)))
        return setup != NULL;
    DESCRIPTOR(lock) = lock_directory(directory, error);
    setup = lock < 0 ? NULL : setup_read(&scratch, directory, error);
    if (!setup || (afresh && !daemons_stop(directory, setup, error)))
        return false;
    if (daemons_start(directory, setup, STRINGS_OF(setup, nodes), error))
        return true;
    if (all_are_running(directory, setup))
        log_line("%s", error->message);
    return all_are_running(directory, setup);
}

bool service_run(const char *directory, Error *error)
{
    SCRATCH(scratch);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    if (sigprocmask(SIG_BLOCK, &signals, NULL) != 0 || fflush(stdout) != 0)
        return fail(error, "cannot set up the process: %m");
    if (!pid_file_claim(format(&scratch, PID_PATH, directory, SERVICE), error) ||
        !tend(directory, true, error))
        return false;
    announce_ready();
    for (int number; (number = sigtimedwait(&signals, NULL, &(struct timespec){.tv_sec = 1})) != SIGTERM &&
                     number != SIGINT;)
        if (!tend(directory, number == SIGHUP, error))
            log_line("%s", error->message);
    const Setup *setup = setup_read(&scratch, directory, error);
    return setup && daemons_stop(directory, setup, error);
}
