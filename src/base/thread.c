#include "base/thread.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"

#define BACKGROUND_PAUSE 200

pthread_t thread_start(void *(*run)(void *), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_t thread = 0;
    insist(pthread_sigmask(SIG_SETMASK, &all, &before) == 0 &&
           pthread_create(&thread, NULL, run, context) == 0 &&
           pthread_sigmask(SIG_SETMASK, &before, NULL) == 0);
    return thread;
}

static bool becomes_ready(int descriptor, short event)
{
    return errno == EAGAIN && poll(&(struct pollfd){descriptor, event, 0}, 1, -1) == 1;
}

bool write_patiently(int descriptor, const void *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(descriptor, (const char *)data + done, length - done);
        if (written < 0 && !becomes_ready(descriptor, POLLOUT))
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

typedef struct {
    int from, to;
} Pump;

/* A terminal refuses to be read from the background. */
static bool awaits_foreground(int descriptor)
{
    pid_t foreground = errno == EIO ? tcgetpgrp(descriptor) : -1;
    if (foreground < 0 || foreground == getpgrp())
        return false;
    pause_for(BACKGROUND_PAUSE);
    return true;
}

static void *pump(void *context)
{
    Pump *ends = context;
    char data[65536];
    for (ssize_t length; (length = read(ends->from, data, sizeof data));)
        if (length > 0 ? !write_patiently(ends->to, data, (size_t)length)
                       : !becomes_ready(ends->from, POLLIN) && !awaits_foreground(ends->from))
            break;
    shutdown(ends->to, SHUT_WR);
    close_descriptor(&ends->from);
    close_descriptor(&ends->to);
    free(ends);
    return NULL;
}

void pump_start(int from, int to)
{
    Pump *ends = allocate(sizeof *ends);
    *ends = (Pump){from, to};
    pthread_detach(thread_start(pump, ends));
}
