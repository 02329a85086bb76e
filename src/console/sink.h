/* The console's output. A thread does the writing, so that a slow reader holds up the tasks but not Ctrl-C.
 */
#pragma once

#include <event2/event.h>

#include "base/error.h"
#include "base/message.h"

typedef struct Sink Sink;

typedef struct {
    void (*has_room)(void *owner);
    void (*failed)(void *owner); /* the rest is dropped */
} SinkEvents;

MUST_CHECK Sink *sink_new(struct event_base *loop, const SinkEvents *events, void *owner, Error *error);

/* It takes all that it is given, and returns whether there is room for more. */
bool sink_write(Sink *sink, int descriptor, Bytes data);

/* Waits until all is written. Returns 0, or the errno of the write that failed. */
int sink_finish(Sink *sink);
