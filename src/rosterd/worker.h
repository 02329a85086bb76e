/* A thread that does tasks in turn for the event loop, which must not wait for a disk or a database. */
#pragma once

#include <event2/event.h>

typedef struct Task {
    void (*run)(struct Task *task);    /* on the thread */
    void (*finish)(struct Task *task); /* then on the loop */
    struct Task *prev, *next;
} Task;

typedef struct Worker Worker;

Worker *worker_new(struct event_base *loop);
void worker_add(Worker *worker, Task *task);
/* First it runs and finishes every task that it has been given. It accepts NULL. */
void worker_free(Worker *worker);
