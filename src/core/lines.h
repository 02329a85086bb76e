/* The waiting jobs. Those with the same shape, queue and owner stand in one line, so that one
 * failed fit answers for all of them. */
#pragma once

#include "base/message.h"
#include "core/cluster.h"
#include "core/demand.h"

typedef struct Line {
    Arena arena;
    const char *queue;
    Demand demand;
    LiveJob *jobs; /* oldest first */

    size_t heap_slot; /* in `untried`, or NOT_IN_HEAP while it is in `blocked` */
    struct Line *prev, *next;
    UT_hash_handle hh;
} Line;

typedef struct {
    Line *by_shape;
    Line **untried; /* a heap, with the line of the oldest job on top */
    size_t untried_count;
    Line *blocked;         /* their first jobs did not fit, and nothing has changed since */
    size_t reserved_count; /* of the blocked lines */
    bool reservations_stale;
    Arena arena;
} Lines;

/* The job's request must have passed admission. */
MUST_CHECK bool lines_join(Lines *lines, LiveJob *job, Error *error);
void lines_leave(Lines *lines, LiveJob *job);

Line *lines_oldest_untried(const Lines *lines);
void lines_block(Lines *lines, Line *line);

/* Something changed that may let a blocked job start. */
void lines_retry(Lines *lines);

void lines_destroy(Lines *lines);
