#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/protocol.h"
#include "base/socket.h"
#include "base/system.h"
#include "pmix/server.h"

/* Signals are for the tasks. Killed, the server would leave their shared memory behind. */
int main(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    allow_many_descriptors();
    Error error, runner_gone;
    bool served = pmix_serve(&error);
    if (!served &&
        !frame_send(PMIX_RUNNER_SOCKET, &NOTE(FAILURE, .failure = error.message)->base, &runner_gone))
        fputs("only a step's runner starts this program\n", stderr);
    _exit(!served); /* the library's threads are still about */
}
