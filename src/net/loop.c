#include "net/loop.h"

#include <signal.h>
#include <stdlib.h>

#include "base/system.h"

struct event_base *loop_new(void)
{
    struct event_base *loop = event_base_new();
    insist(loop != NULL && signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    return loop;
}

static void on_signal(int number, short what, void *loop)
{
    event_base_loopbreak(loop);
}

void loop_run(struct event_base *loop)
{
    struct event *stops[] = {evsignal_new(loop, SIGTERM, on_signal, loop),
                             evsignal_new(loop, SIGINT, on_signal, loop)};
    for (size_t i = 0; i < LENGTH(stops); i++)
        insist(stops[i] && evsignal_add(stops[i], NULL) == 0);
    insist(event_base_dispatch(loop) >= 0);
    for (size_t i = 0; i < LENGTH(stops); i++)
        event_free(stops[i]);
}

struct event *timer_new(struct event_base *loop, event_callback_fn callback, void *context)
{
    struct event *timer = evtimer_new(loop, callback, context);
    insist(timer != NULL);
    return timer;
}

void timer_set(struct event *timer, Millis delay)
{
    delay = MAX(delay, 0);
    insist(evtimer_add(timer, (&(struct timeval){delay / 1000, delay % 1000 * 1000})) == 0);
}

struct event *reader_new(struct event_base *loop, int descriptor, event_callback_fn callback, void *context)
{
    struct event *reader = event_new(loop, descriptor, EV_READ | EV_PERSIST, callback, context);
    insist(reader && event_add(reader, NULL) == 0);
    return reader;
}

/* Then those who are connected already have a turn, however many more are coming. */
#define ACCEPTS_AT_ONCE 32

struct Listener {
    struct evconnlistener *inner;
    struct event *resume;
    Acceptor *accept;
    void *context;
    unsigned accepted;
};

static void on_accept(struct evconnlistener *inner, int socket, struct sockaddr *from, int length,
                      void *context)
{
    Listener *listener = context;
    if (++listener->accepted % ACCEPTS_AT_ONCE == 0) {
        insist(evconnlistener_disable(inner) == 0);
        timer_set(listener->resume, 0);
    }
    listener->accept(listener->context, socket);
}

static void on_failure(struct evconnlistener *inner, void *context)
{
    const Listener *listener = context;
    log_line("cannot accept a connection: %m");
    insist(evconnlistener_disable(inner) == 0);
    timer_set(listener->resume, SECONDS(1));
}

static void on_resume(int unused, short what, void *context)
{
    const Listener *listener = context;
    insist(evconnlistener_enable(listener->inner) == 0);
}

Listener *listener_new(struct event_base *loop, int socket, Acceptor *accept, void *context)
{
    Listener *listener = allocate(sizeof *listener);
    *listener = (Listener){
        .inner = evconnlistener_new(loop, on_accept, listener, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC,
                                    0, socket),
        .resume = timer_new(loop, on_resume, listener),
        .accept = accept,
        .context = context,
    };
    insist(listener->inner != NULL);
    evconnlistener_set_error_cb(listener->inner, on_failure);
    return listener;
}

void listener_free(Listener *listener)
{
    if (!listener)
        return;
    evconnlistener_free(listener->inner);
    event_free(listener->resume);
    free(listener);
}
