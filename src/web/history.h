/* How many GPUs have been held and busy, over the last hour and the last day. */
#pragma once

#include "everyday/overview.h"

#define HISTORY_POINTS 360

/* Each is a sum of milliseconds. */
typedef struct {
    int64_t number; /* its start, in steps since 1970 */
    double covered, held, busy, watched;
} Point;

typedef struct {
    Millis step;
    Point ring[HISTORY_POINTS];
} Series;

typedef struct {
    Series hour, day;
    Millis known_until;
} History;

void history_init(History *history, Millis now);
/* Fills in the time before its start from the jobs that ran then. If they are too many, nothing changes. */
MUST_CHECK bool history_recall(History *history, Route route, Error *error);
/* The overview stands for the time since the one before. NULL leaves a gap. */
void history_record(History *history, const Overview *overview, Millis now);
json_t *history_json(const History *history);
