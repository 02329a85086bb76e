#include "client/errand.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"

struct Errand {
    Arena arena;
    Route route;
    Call *call;
    Reply *reply;
    Error error;
    int answered;
};

static void *run(void *context)
{
    Errand *errand = context;
    errand->reply = call_via(&errand->arena, errand->route, errand->call, &errand->error);
    insist(eventfd_write(errand->answered, 1) == 0);
    return NULL;
}

Errand *errand_start(const Call *call)
{
    static Arena all;
    Errand *errand = arena_allocate(&all, sizeof *errand);
    errand->route = route_to(&errand->arena, NULL);
    errand->route.patience = NEVER;
    errand->route.quiet = true;
    errand->call = message_copy(&errand->arena, &call->base);
    errand->answered = eventfd(0, EFD_CLOEXEC);
    insist(errand->answered >= 0);
    pthread_detach(thread_start(run, errand));
    return errand;
}

int errand_descriptor(const Errand *errand)
{
    return errand->answered;
}

bool errand_await(const Errand *errand, Millis patience)
{
    int timeout = patience > INT_MAX ? -1 : (int)MAX(patience, 0);
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){errand->answered, POLLIN, 0}, 1, timeout)) == 1;
}

Reply *errand_reply(const Errand *errand, Error *error)
{
    insist(errand_await(errand, NEVER));
    if (!errand->reply)
        *error = errand->error;
    return errand->reply;
}
