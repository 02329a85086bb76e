/* The event loop, its timers and its listeners. */
#pragma once

#include <event2/event.h>
#include <event2/listener.h>

#include "base/units.h"

struct event_base *loop_new(void);

/* Runs until the loop is broken off, or SIGTERM or SIGINT arrives. */
void loop_run(struct event_base *loop);

struct event *timer_new(struct event_base *loop, event_callback_fn callback, void *context);
void timer_set(struct event *timer, Millis delay);

/* Calls back whenever the descriptor is readable. It stays the caller's. */
struct event *reader_new(struct event_base *loop, int descriptor, event_callback_fn callback, void *context);

/* Takes ownership of a listening socket. Out of descriptors, it pauses rather than spins. */
typedef struct Listener Listener;
typedef void Acceptor(void *context, int socket);
Listener *listener_new(struct event_base *loop, int socket, Acceptor *accept, void *context);
void listener_free(Listener *listener);
