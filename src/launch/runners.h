/* A shepherd's step runners. Each step is started at most once, and its ending is kept for as long as the
 * job. */
#pragma once

#include "base/usage.h"
#include "launch/confinement.h"

/* It is started as the job's owner, with its Commission on standard input. */
#define RUNNER_PROGRAM "roster-runner"

typedef struct {
    Arena arena;
    const Confinement *confinement;
    struct Slot *slots; /* by step id */
    size_t slot_count;
    uint32_t *open; /* the steps that have processes, or an ending to report */
    size_t open_count;
} Runners;

/* For a step that it has seen, this only has the ending reported again. Unless `obstacle` is NULL, a new
 * one ends at once for that reason. */
void runners_start(Runners *runners, Step *step, const char *obstacle);

/* For any child that has ended. Returns whether it was a runner. */
bool runners_reaped(Runners *runners, pid_t pid, int status, const Usage *usage);

/* Notes what the running ones have used so far. */
void runners_measure(Runners *runners);

/* Kills what ended runners left behind. False while some of it lives. */
bool runners_clear_up(Runners *runners);

/* `step` is as in a Signal. Returns whether any was running. */
bool runners_signal(const Runners *runners, uint32_t step, int number);

bool runners_have_news(const Runners *runners);

/* Adds the endings that have yet to be reported, and with `measures` the steps that run. */
void runners_add_news(Arena *arena, const Runners *runners, bool measures, News *news);

/* Those endings have been sent. */
void runners_reported(Runners *runners);

/* Adds the latest steps, once none runs. */
void runners_add_to_ending(Arena *arena, const Runners *runners, Ending *ending);
