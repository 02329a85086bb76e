/* Queues and the server in PBS's words, as qstat shows them and qmgr changes them. */
#pragma once

#include "base/error.h"
#include "dialects/pbs/attributes.h"

/* Those that qmgr can set. */
Attributes queue_settings(Arena *arena, const QueueSettings *queue);
/* With NULL, it unsets it. */
MUST_CHECK bool queue_set(Arena *arena, QueueSettings *queue, const char *name, const char *value,
                          Error *error);

/* These two add the counts of the listed jobs. */
Attributes queue_attributes(Arena *arena, const QueueSettings *queue, const Reply *jobs);
Attributes server_attributes(Arena *arena, const Config *config, const Reply *jobs);

/* qstat -Q, -q and -B. */
void print_queue_status(QueueSettings *const *queues, size_t count, const Reply *jobs);
void print_queue_limits(QueueSettings *const *queues, size_t count, const Reply *jobs, const char *server);
void print_server_status(const char *server, const Reply *jobs);
