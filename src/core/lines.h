/* The jobs that are ready to start. Those that differ in nothing that could keep them waiting stand in one
 * line, so that one failed fit answers for all of them. */
#pragma once

#include <uthash.h>

#include "base/heap.h"
#include "base/units.h"
#include "core/cluster.h"
#include "core/demand.h"

/* A queue that the line's jobs may start in, and what they need there. */
typedef struct {
    const char *queue;
    Demand demand;
} Prospect;

typedef struct Line {
    Arena arena;
    Prospect *prospects;
    size_t prospect_count;
    LiveJob *jobs;   /* in the order in which they are to start */
    LiveJob *newest; /* the last to join, if it is still there; the next usually belongs right behind it */
    Millis expected_start; /* of the first, if it has a reservation */
    HeapEntry untried;     /* it is in that heap, or else in `blocked` */
    struct Line *prev, *next;
    UT_hash_handle hh;
} Line;

typedef struct {
    Line *by_shape;
    Heap untried;          /* with the line of the foremost job on top */
    Line *blocked;         /* their first jobs did not fit, and nothing has changed since; foremost first */
    size_t reserved_count; /* of the blocked lines */
    bool reservations_stale;
    uint64_t round; /* counts the retries */
} Lines;

void lines_init(Lines *lines);

/* The job's request must have passed admission. */
MUST_CHECK bool lines_join(Lines *lines, LiveJob *job, Error *error);

/* Does nothing if it stands in none. */
void lines_leave(Lines *lines, LiveJob *job);

Line *lines_foremost_untried(const Lines *lines);
void lines_block(Lines *lines, Line *line);

/* Something changed that may let a blocked job start. */
void lines_retry(Lines *lines);

void lines_destroy(Lines *lines);
