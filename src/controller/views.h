/* Jobs as users are shown them: without scripts, environments or the keys of steps. */
#pragma once

#include "controller/calls.h"

/* Adds it to the reply. Unless `tasks` is NULL, it shows only those of an array's. */
JobView *view_add(Visit *visit, const Job *job, const Indexes *tasks);

void view_add_step(Visit *visit, JobView *view, const Step *step);
void view_add_live_steps(Visit *visit, JobView *view, const LiveJob *job);

/* Says in words why a pending job waits. */
void view_explain(Visit *visit, JobView *view, const LiveJob *job);
/* These add a pending job's priority, and when and where it should start. */
void view_rank(Visit *visit, JobView *view, const LiveJob *job);
void view_forecast(Visit *visit, JobView *view, const LiveJob *job);
